import concurrent.futures
import contextlib
import json
import signal
import time

import pytest
import trio
from support import eventually, late_refusal, picture, refusal

import crafter_debug as debug
from crafter_debug.testing import Harness


def test_the_blocking_client_drives_a_real_process(start, tmp_path):
    host = start("arena.py", "cave", "paused")
    with debug.connect("cave") as game:
        assert game.call("spawn", kind="bat", at=(1, 2)) == ["BAT", [1, 2.0], False, ""]
        assert game.set("world.speed", 0) == {"old": 1.5, "new": 0}
        step = game.step(600, until="ticks == 9", get=["world.speed"], screenshot=True)
        assert (step.ticks, step.reason, step.values) == (9, "until", {"world.speed": 0})
        saved = step.screenshot.save(tmp_path / "a.png")
        assert picture(saved.read_bytes()).getpixel((0, 0)) == (9, 0, 0)
        assert game.get(["ticks", "label"]) == game.get() == {"ticks": 9, "label": "cave"}
        game.remove_break(game.add_break("ticks > 99"))
        assert game.breaks() == []
        assert game.trace("ticks", ticks=2).values == {"ticks": [10, 11]}
        game.resume()
        assert game.wait("ticks > 20")["value"] is True
        game.quit()
        assert host.popen.wait(30) == 0
        refusal("no_reply", game.status)
        refusal("closed", game.status)


def test_a_large_first_request_gets_through(live):
    debug.command(len, name="length")
    with debug.connect() as game:
        assert game.call("length", b"x" * 5_000_000) == 5_000_000
        refusal("too_large", game.call, "length", b"x" * (65 << 20))
        refusal("bad_request", game.call, "length", object())
        assert game.call("length", "ab") == 2


def test_threads_may_share_a_client(live):
    with debug.connect() as game, concurrent.futures.ThreadPoolExecutor(5) as pool:
        waiting = pool.submit(game.wait, "hasattr(world, 'go')")
        assert list(pool.map(lambda n: game.get(f"{n} + 1"), range(100))) == list(range(1, 101))
        game.exec("world.go = True")
        assert waiting.result()["value"]


def test_a_step_may_outlast_the_default_timeout_but_not_an_explicit_one(start):
    start()
    with debug.connect(timeout=1) as game:
        game.set("world.rate", 60)
        assert game.step(150).ticks == 150
        assert 0 < late_refusal("overrun", game.step, 150, timeout=0.5).data["ticks"] < 150


def test_a_frozen_host_gives_no_reply_and_does_not_run_the_request_when_it_wakes(start):
    host = start()
    with debug.connect() as game:
        game.status()
        host.suspend()
        refusal(
            "no_reply", game.request, "set", {"target": "world.label", "value": "x"}, timeout=0.1
        )
        refusal("no_reply", game.request, "pause", timeout=0.1)
        host.popen.send_signal(signal.SIGCONT)
        assert (game.get("label"), game.status()["paused"]) == ("cave", False)


def test_a_stale_token_is_reported(live):
    path = live.session.descriptor_path
    path.write_text(json.dumps(json.loads(path.read_text()) | {"token": "stale"}))
    with debug.connect() as game:
        refusal("unauthorized", game.status)


def test_a_slow_observer_gets_the_latest_and_its_leaving_ends_the_stream(live):
    with debug.connect() as game:
        values = game.observe("world.ticks")
        first = next(values)["values"]["world.ticks"]
        eventually(lambda: live.world.ticks > first + 50)
        game.status()  # Its reply comes after the items so far.
        assert next(values)["values"]["world.ticks"] >= first + 50
        values.close()
        assert game.status()["pending"] == 0


async def test_the_async_client_has_many_requests_in_flight(live):
    async def get(n):
        results[n] = await game.request("get", {"expr": f"{n} * 2"})

    results = {}
    async with debug.AsyncClient() as game, trio.open_nursery() as nursery:
        nursery.start_soon(game.request, "wait", {"until": "hasattr(world, 'go')"})
        async with trio.open_nursery() as gets:
            for n in range(200):
                gets.start_soon(get, n)
        await game.request("exec", {"code": "world.go = True"})
    assert results == {n: 2 * n for n in range(200)}


async def test_cancelling_an_async_call_cancels_the_hosts_request(live):
    async with debug.AsyncClient("live") as game:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(game.request, "step", {"count": 10**9})
            await trio.to_thread.run_sync(eventually, debug.stepping)
            nursery.cancel_scope.cancel()
        assert (await game.request("status"))["pending"] == 0


async def test_an_async_stream_gives_the_latest_and_errors_come_unwrapped(live):
    with pytest.raises(debug.DebugError, match="no name 'nope'"):
        async with debug.AsyncClient() as game:
            async with contextlib.aclosing(
                game.stream("observe", {"exprs": ["world.ticks"]})
            ) as items:
                first = (await anext(items))["tick"]
                await game.request("wait", {"until": f"world.ticks > {first + 50}"})
                assert (await anext(items))["tick"] >= first + 49
            await game.request("get", {"expr": "nope"})


async def test_an_async_client_learns_how_its_host_ended(start):
    closing, dying, frozen = start(), start(), start()
    async with debug.AsyncClient(closing.pid) as game:
        with pytest.raises(debug.DebugError, match=r"^closed"):
            async for _ in game.stream("observe", {"exprs": ["label"]}):
                await game.request("quit")
    async with debug.AsyncClient(dying.pid) as game:
        with pytest.raises(debug.DebugError, match=r"^no_reply"):
            await game.request("call", {"name": "die"})
    async with debug.AsyncClient(frozen.pid, timeout=0.2) as game:
        frozen.suspend()
        with pytest.raises(debug.DebugError, match=r"^no_reply"):
            await game.request("step", {"count": 10**9})


class TestHarness:
    def test_it_turns_the_loop_the_same_number_of_times_however_slow_the_encoder(self):
        def play(side):
            debug.set_capture(lambda: debug.Pixels(bytes(3 * side * side), (side, side)))
            with Harness(tick=lambda: None) as game:
                game.step(5, screenshot=True)
                game.screenshot()
                game.trace("1", ticks=3)
                return game.status()["frame"], game.status()["tick"]

        assert play(1) == play(1500) == (11, 8)

    def test_what_the_game_raises_comes_out_of_the_request(self):
        with Harness(tick=lambda: 1 / 0) as game:
            with pytest.raises(ZeroDivisionError):
                game.step(5)
            assert game.get("1") == 1 and game.status()["tick"] == 1

    def test_a_frame_that_never_pumps_is_told_so(self):
        with Harness(frame=lambda: time.sleep(0.001), timeout=0.1) as game:
            assert "never called pump()" in refusal("timeout", game.get, "1").message

    def test_it_takes_exactly_one_keyword(self):
        for wrong in (Harness, lambda: Harness(print), lambda: Harness(frame=print, tick=print)):
            with pytest.raises(TypeError):
                wrong()
