import concurrent.futures
import io
import threading

import numpy
import pygame
import pytest
from PIL import Image
from support import error, picture, refusal, result

import crafter_debug as debug
from crafter_debug._core import pictures
from crafter_debug.testing import Harness

WIDTH, HEIGHT = SIZE = 101, 57
CORNERS = {
    (0, 0): (255, 0, 0),
    (100, 0): (0, 255, 0),
    (0, 56): (0, 0, 255),
    (100, 56): (255, 255, 0),
}


def raw(format, padding=0, bottom_up=False):
    def pixel(x, y):
        channels = dict(zip("RGB", CORNERS.get((x, y), (9, 9, 9)), strict=True))
        return bytes(channels.get(letter, 0) for letter in format)

    rows = [b"".join(pixel(x, y) for x in range(WIDTH)) + b"\xee" * padding for y in range(HEIGHT)]
    data = b"".join(reversed(rows) if bottom_up else rows)
    return debug.Pixels(data, SIZE, format, len(rows[0]) if padding else 0, bottom_up)


def pillow():
    return Image.frombytes("RGBA", SIZE, raw("RGBA").data)


def png():
    pillow().save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def paint(surface):
    for place, colour in CORNERS.items():
        surface.set_at(place, (*colour, 0))
    return surface


CAPTURES = {
    "RGB": lambda: raw("RGB"),
    "padded rows": lambda: raw("RGB", padding=1),
    "no padding after the last row": lambda: (p := raw("RGB", 5))._replace(data=p.data[:-5]),
    "bottom-up": lambda: raw("BGR", padding=1, bottom_up=True),
    "BGRA with zero alpha": lambda: raw("BGRA"),
    "ARGB": lambda: raw("ARGB"),
    "numpy": lambda: debug.Pixels(numpy.asarray(pillow())[:, :, :3], SIZE),
    "Pillow": pillow,
    "PNG": png,
    "surface with alpha": lambda: paint(pygame.Surface(SIZE, pygame.SRCALPHA)),
    "24-bit surface": lambda: paint(pygame.Surface(SIZE, depth=24)),
    "16-bit surface": lambda: paint(pygame.Surface(SIZE, depth=16)),
    "subsurface": lambda: paint(pygame.Surface((200, 200)).subsurface((5, 5, *SIZE))),
}


@pytest.fixture
def game():
    with Harness(tick=lambda: None) as harness:
        yield harness


def assert_corners(shot):
    image = picture(shot.png)
    assert (image.mode, image.size) == ("RGB", SIZE)
    assert {place: image.getpixel(place) for place in CORNERS} == CORNERS


@pytest.mark.parametrize("kind", CAPTURES)
def test_a_capture_comes_out_upright_opaque_and_in_the_right_colours(game, kind):
    debug.set_capture(CAPTURES[kind])
    assert_corners(game.screenshot())


def test_a_pygame_display_needs_no_capture_function(game):
    assert "set_capture" in refusal("unsupported", game.screenshot).message
    assert refusal("unsupported", game.step, screenshot=True) and game.status()["tick"] == 0
    try:
        paint(pygame.display.set_mode(SIZE))
        assert_corners(game.screenshot())
        assert not pygame.display.get_surface().get_locked()
    finally:
        pygame.display.quit()


def test_the_region_is_taken_before_the_scale(game):
    debug.set_capture(pillow)
    image = picture(game.screenshot(region=(99, 55, 2, 2), scale=3).png)
    assert (image.size, image.getpixel((3, 3)), image.getpixel((2, 2))) == (
        (6, 6),
        (255, 255, 0),
        (9, 9, 9),
    )
    speck = game.screenshot(scale=0.001)
    assert (speck.width, speck.height) == (1, 1)
    assert "101x57" in refusal("bad_request", game.screenshot, region=(100, 0, 2, 2)).message


@pytest.mark.parametrize(
    ("captured", "said"),
    [
        (None, "NoneType"),
        (b"raw", "Pixels"),
        (debug.Pixels(b"1234", (1, 1)), "takes 3"),
        (debug.Pixels(b"123", (1, 1), "YUV"), "format 'YUV'"),
        (debug.Pixels(b"123456", (2, 1), stride=3), "stride"),
    ],
)
def test_a_bad_capture_says_what_is_wrong(game, captured, said):
    debug.set_capture(lambda: captured)
    assert said in refusal("failed", game.screenshot).message


@pytest.mark.parametrize("slow", [False, True])
def test_the_tick_on_the_reply_is_the_tick_in_the_pixels(host, slow):
    screen = bytearray(3)

    def later():
        yield
        yield
        return debug.Pixels(screen, (1, 1))

    debug.set_capture(later if slow else lambda: debug.Pixels(screen, (1, 1)))
    sent = [host.send("screenshot")]
    sent += [host.send("step", count=count, screenshot=True) for count in (3, 4)]
    while not all(inbox.replies for inbox in sent):
        host.frame()
        screen[0] = host.world.ticks
    for inbox in sent:
        shot = result(inbox).get("screenshot", result(inbox))
        assert picture(shot["png"]).getpixel((0, 0))[0] == shot["tick"] == inbox.replies[0]["tick"]
    assert [inbox.replies[0]["tick"] for inbox in sent[1:]] == [3, 7]


def test_a_picture_after_an_edit_waits_until_the_edit_is_drawn(host):
    host.ask("pause")
    screen = bytearray(3)
    debug.set_capture(lambda: debug.Pixels(screen, (1, 1)))
    host.send("set", target="world.ticks", value=77)
    inbox, _ = host.send("screenshot"), host.send("step")
    while not inbox.replies:
        host.frame()
        screen[0] = host.world.ticks
    assert picture(result(inbox)["png"]).getpixel((0, 0))[0] == 77


def test_encoding_is_off_the_owning_thread_and_works_on_a_copy(host, monkeypatch):
    screen, go, encode = bytearray(b"\1\1\1"), threading.Event(), pictures.encode
    monkeypatch.setattr(pictures, "encode", lambda *args: go.wait(30) and encode(*args))
    debug.set_capture(lambda: debug.Pixels(screen, (1, 1)))
    inbox = host.send("screenshot")
    debug.pump()
    screen[:] = b"\2\2\2"
    assert not inbox.replies
    go.set()
    assert picture(result(inbox)["png"]).getpixel((0, 0)) == (1, 1, 1)


def test_a_capture_that_never_finishes_ends_at_its_deadline(host):
    debug.set_capture(concurrent.futures.Future)
    error(host.finish(host.begin("step", screenshot=True, envelope={"timeout": 0.3})), "overrun")
    error(host.finish(host.begin("screenshot", envelope={"timeout": 0.3})), "overrun")
    assert host.ask("step")["ticks"] == 1
