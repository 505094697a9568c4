"""What the library costs the thread that owns the game."""

from __future__ import annotations

import io
import os
import timeit
from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from types import ModuleType, SimpleNamespace

from measuring import Row, at_most, each_of, interleaved, row

import crafter_debug as debug
from crafter_debug.testing import Inbox


def statement(source: str, **names: object) -> Callable[[], float]:
    return lambda: timeit.timeit(source, number=100_000, globals=names) / 100_000


def send(session: debug.Session, op: str, **params: object) -> Inbox:
    session.handle({"token": session.token, "op": op, "params": params}, inbox := Inbox())
    return inbox


@row
def without_a_session() -> Iterator[Row]:
    def empty() -> None:
        pass

    (module := ModuleType("module")).empty = empty
    calls = {"pump": debug.pump, "advance": debug.advance}
    times = interleaved(statement("pump(); advance()", **calls), statement("f(); f()", f=empty))
    yield at_most(2, "`pump()` + `advance()`, no session", "two empty function calls", times)
    ours = statement("debug.pump(); debug.advance()", debug=debug)
    times = interleaved(ours, statement("module.empty(); module.empty()", module=module))
    yield at_most(2, "the same, written `debug.pump()`", "the same, through a module", times)


@row
def idle() -> Iterator[Row]:
    state = SimpleNamespace(frame=0, at=0.0, queue=deque())

    def bare() -> None:
        state.frame += 1
        state.at = perf_counter()
        if state.queue:
            state.queue.popleft()

    with debug.Session():
        ours = statement("pump(); advance()", pump=debug.pump, advance=debug.advance)
        times = interleaved(ours, statement("bare()", bare=bare))
    yield at_most(
        2.5,
        "`pump()` + `advance()`, listening, idle",
        "a bare counter, clock read and queue check",
        times,
    )


@row
def traced() -> Iterator[Row]:
    bodies = [SimpleNamespace(x=1.5, y=2.5) for _ in range(100)]
    texts = [f"bodies[{n}].x + bodies[{n}].y" for n in range(100)]
    lambdas = [eval(f"lambda: {text}", {"bodies": bodies}) for text in texts]
    rows: deque[list[float]] = deque(maxlen=10_000)

    def frame() -> None:
        debug.pump()
        debug.advance()

    with debug.Session(listen=False) as session:
        inbox = send(session, "trace", exprs=texts, ticks=10**9)
        plain = each_of(2_000, lambda: rows.append([each() for each in lambdas]))
        times = interleaved(each_of(2_000, frame), plain)
        assert not inbox.replies
    yield at_most(2, "100 traced expressions a tick", "100 plain lambdas", times)


@row
def screenshot() -> Iterator[Row]:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    import pygame

    screen = pygame.display.set_mode((1920, 1080))
    scene = pygame.image.load(os.path.join(os.path.dirname(__file__), "../docs/session.png"))  # noqa: PTH118, PTH120
    screen.blit(pygame.transform.smoothscale(scene, screen.get_size()), (0, 0))

    def longest_stall() -> float:
        """Between two turns of a loop that wants the GIL all the time, until the reply is in."""
        inbox, longest, last = send(session, "screenshot"), 0.0, perf_counter()
        while not inbox.replies:
            debug.pump()
            longest, last = max(longest, (now := perf_counter()) - last), now
        assert inbox.replies[0]["ok"]
        return longest

    with debug.Session(listen=False) as session:
        save = each_of(1, lambda: pygame.image.save(screen, io.BytesIO(), "png"))
        ours, saving, copying = interleaved(longest_stall, save, each_of(1, screen.copy), rounds=9)
    pygame.quit()
    work = "longest stall for a 1080p screenshot"
    yield at_most(0.04, work, "`pygame.image.save` in the loop", [ours, saving])
    yield at_most(3, "the same", "`Surface.copy`, for a thread to save", [ours, copying])
