"""What a game pays for being shown live in the inspector, in Chromium on the same cores."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from measuring import HERE, Row, interleaved, row

import crafter_debug as debug

SECONDS = 3
COUNT_PICTURES = """() => {
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    window.pictures = 0;
    document.querySelector(".frame canvas").getContext("2d").drawImage = function (...all) {
        window.pictures++;
        draw.apply(this, all);
    };
}"""


@contextlib.contextmanager
def inspector() -> Iterator[str]:
    command = [sys.executable, "-m", "crafter_debug", "ui", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def shown_live(sprites: int, browser: object) -> Row:
    with (
        debug.launch(HERE / "busy.py", args=[str(sprites)], seed=1) as game,
        inspector() as address,
    ):
        page, pictures = browser.new_page(viewport={"width": 1280, "height": 720}), []
        game.speed(1)
        game.resume()

        def frame_rate() -> float:
            tick, began = game.status()["tick"], time.perf_counter()
            time.sleep(SECONDS)
            return (game.status()["tick"] - tick) / (time.perf_counter() - began)

        def with_the_page() -> float:
            page.goto(address)
            page.get_by_text("Live", exact=True).wait_for()
            time.sleep(2 * SECONDS)  # A page that has just opened fills its film strip.
            page.evaluate(COUNT_PICTURES)
            rate = frame_rate()
            pictures.append(page.evaluate("pictures") / SECONDS)
            page.goto("about:blank")
            return rate

        ours, alone = interleaved(with_the_page, frame_rate, rounds=5)
        page.close()
    work = f"a 1280x720 game with {sprites:,} sprites, live in the inspector"
    measured = f"{ours:.1f} fps; the page shows {sorted(pictures)[len(pictures) // 2]:.0f}"
    figures = measured, "with no page", f"{alone:.1f} fps", f"{ours / alone:.0%}"
    return Row(work, *figures, "at least 95%", ours / alone >= 0.95)


@row
def live_in_the_inspector() -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield from (shown_live(sprites, browser) for sprites in (650, 10_000))
