"""A replay agrees with its tape about the game's threads and worker processes.

In these games a worker goes on when `go` lets it. In the recording that is at a chosen tick. In a
replay it is at once, or only after a wait, so the workers are never in step with the tape.
"""

import os
import textwrap

from support import OFTEN, cli, edit, eventually, refusal, replay, write_game

GO = """
    import threading
    __pace, seen = os.environ.pop("PACE"), []
    def go(tick, *, order=0):
        if __pace == "taped":
            while n < tick: time.sleep(0.001)
        elif __pace == "late": time.sleep(0.05 + 0.04 * order)
    def thread(work, *args):
        (made := threading.Thread(target=work, args=args, daemon=True)).start()
        return made
    def attempt(work, *args, **named):
        try: return work(*args, **named)
        except Exception as error: return type(error).__name__
"""


def replays_at_any_pace(tmp_path, setup, turn, *flags, ticks=12):
    """Returns what the game has seen on each tick."""
    setup = textwrap.dedent(GO) + textwrap.dedent(setup)
    turn = (
        f"{textwrap.dedent(turn)}\nprint(seen[-1])\n__import__('select').select([], [], [], 0.005)"
    )
    script, tape = write_game(tmp_path / "game.py", turn, setup, ticks), tmp_path / "run.tape"
    taped = cli("run", "--headless", "--record", tape, script, env=os.environ | {"PACE": "taped"})
    for pace in ("early", "late"):
        again = replay(tape, *flags, script, env=os.environ | {"PACE": pace})
        assert again.stdout == taped.stdout
    return taped.stdout.splitlines()


def test_threads_events_semaphores_and_futures(tmp_path):
    setup = """
        from concurrent import futures
        loader, ready, pulse = thread(go, 3), threading.Event(), threading.Event()
        thread(lambda: (go(4), ready.set()))
        thread(lambda: [(go(tick), pulse.set()) for tick in (2, 6)])
        tickets = threading.Semaphore(0); thread(lambda: (go(5), tickets.release()))
        pool = futures.ThreadPoolExecutor(6)
        def job(tick): go(tick, order=9 - tick); return tick
        one, jobs = pool.submit(job, 3), {pool.submit(job, tick) for tick in (2, 5, 7)}
        narrow = futures.ThreadPoolExecutor(1); narrow.submit(job, 4); spare = narrow.submit(job, 0)
        rest = futures.as_completed([pool.submit(job, tick) for tick in (8, 6)])
    """
    turn = """
        loader.join(0)
        if has_pulsed := pulse.wait(0): pulse.clear()
        done, jobs = futures.wait(jobs, timeout=0)
        seen.append([
            loader.is_alive(), ready.is_set(), has_pulsed, tickets.acquire(timeout=0), one.done(),
            attempt(one.result, 0), [x.result() for x in done], [x.running() for x in jobs],
            n == 2 and spare.cancel(), spare.cancelled(), attempt(spare.result, 0),
            n in (9, 10) and next(rest).result(),
        ])
    """
    seen = replays_at_any_pace(tmp_path, setup, turn)
    assert seen[0].startswith("[True, False, False, False, False, 'TimeoutError', []")


def test_queues_give_their_items_in_the_taped_order(tmp_path):
    setup = """
        import dataclasses, queue
        results, simple, best = queue.Queue(), queue.SimpleQueue(), queue.PriorityQueue()
        Result = dataclasses.make_dataclass("Result", ["tick", "at"], slots=True)
        def job(tick):
            go(tick, order=9 - tick)
            results.put(Result(tick, time.time())); simple.put({"id": tick}); best.put(-tick)
        for tick in (2, 4, 6): thread(job, tick)
        narrow = queue.Queue(1); thread(lambda: (go(5), narrow.get()))
    """
    turn = """
        seen.append([
            results.qsize(), results.empty() or results.get().tick, attempt(simple.get_nowait),
            attempt(best.get, timeout=0), narrow.full(), attempt(narrow.put_nowait, n),
            narrow.qsize(), narrow.empty(),
        ])
    """
    seen = replays_at_any_pace(tmp_path, setup, turn)
    assert seen[0] == "[0, True, 'Empty', 'Empty', False, None, 1, False]"


def test_worker_processes(tmp_path):
    setup = """
        import multiprocessing
        from multiprocessing.pool import ThreadPool
        context = multiprocessing.get_context("fork")
        started, ready, results = context.Event(), context.Event(), context.Queue()
        ours, theirs = context.Pipe()
        def job():
            started.wait() if __pace == "taped" else go(0)
            results.put("chunk"); theirs.send(1); ready.set()
        (worker := context.Process(target=job)).start()
        pooled = ThreadPool(1).apply_async(go, [3])
    """
    turn = """
        if n == 3: started.set()
        if n == 9: worker.join()
        seen.append([
            worker.is_alive(), worker.exitcode, ready.is_set(), attempt(results.get, timeout=0),
            ours.poll() and ours.recv(), pooled.ready(), attempt(pooled.get, 0),
        ])
    """
    seen = replays_at_any_pace(tmp_path, setup, turn, "--allow-side-effects")
    assert seen[0] == "[True, None, False, 'Empty', False, False, 'TimeoutError']"
    assert seen[-1].startswith("[False, 0, True,") and "chunk" in "".join(seen)


def test_jobs_that_an_asyncio_loop_awaits(tmp_path):
    (script := tmp_path / "game.py").write_text(
        "import asyncio, os, time, pygame\npygame.init(); pygame.display.set_mode((8, 8)); n = 0\n"
        + textwrap.dedent(GO)
        + textwrap.dedent("""
        async def load(tick):
            await asyncio.to_thread(go, tick, order=9 - tick)
            print("loaded", tick, "at", n)
        async def main():
            global n
            await asyncio.to_thread(go, 0)
            loads = asyncio.gather(load(3), load(6))
            while not loads.done():
                n += 1; pygame.event.get(); pygame.display.flip(); await asyncio.sleep(0.005)
        asyncio.run(main())
        """)
    )
    tape = tmp_path / "run.tape"
    taped = cli("run", "--headless", "--record", tape, script, env=os.environ | {"PACE": "taped"})
    assert taped.stdout.count("loaded") == 2
    for pace in ("early", "late"):
        assert replay(tape, script, env=os.environ | {"PACE": pace}).stdout == taped.stdout


def test_a_game_goes_back_into_its_loading_screen_and_plays_on(launch_game, tmp_path):
    setup = """
        import queue, threading
        chunks, got = queue.Queue(), []
        def load(number):
            while not os.path.exists(f"go-{number}"): time.sleep(0.002)
            chunks.put(number)
        loaders = [threading.Thread(target=load, args=[x]) for x in (1, 2, 3)]
        for each in loaders: each.start()
    """
    turn = "if not chunks.empty(): got.append(chunks.get())"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path, env=OFTEN)
    ticks = []
    for count, number in enumerate((3, 1, 2), 1):
        game.step(2)
        (tmp_path / f"go-{number}").touch()
        eventually(lambda: game.get("chunks.qsize()"))
        ticks.append(game.step(1).tick)
        assert len(game.get("got")) == count
    assert game.why("got", before=ticks[2]).tick == ticks[1]
    game.seek(ticks[0])
    assert game.get("got") == [3]
    game.set("n", 100)  # It leaves the tape, and no item is lost.
    eventually(lambda: game.step(1) and sorted(game.get("got")) == [1, 2, 3])


def test_a_worker_that_never_does_its_part_is_a_divergence(tmp_path):
    setup = """
        import threading
        ready = threading.Event()
        worker = threading.Thread(target=lambda: "LAZY" in os.environ or ready.set(), name="loader")
        worker.start(); worker.join()
    """
    script, tape = write_game(tmp_path / "game.py", "ready.is_set()", setup, 3), tmp_path / "t"
    cli("run", "--headless", "--record", tape, script)
    failed = replay(tape, script, status=1, env=os.environ | {"LAZY": "1"})
    assert "at tick 1: no worker did what Event.is_set() had shown on the tape" in failed.stderr


def test_a_loading_bar_may_differ_until_somebody_looks(launch_game, tmp_path):
    setup = """
        import threading
        loaded = played = 0
        def load():
            global loaded
            while not os.path.exists("go"): time.sleep(0.002)
            loaded = 100
        (loader := threading.Thread(target=load, name="loader")).start()
        if os.path.exists("go"): loader.join()
    """
    turn = "played += not loader.is_alive(); screen.fill((loaded, 0, 0))"
    script, tape = write_game(tmp_path / "game.py", turn, setup), tmp_path / "run.tape"
    game = launch_game(script, cwd=tmp_path, record=tape, checkpoints=False)
    game.step(5)
    (tmp_path / "go").touch()
    game.get("loader.join()")
    game.step(5)
    assert game.why("played").new == 5
    assert game.get("loaded", tick=8) == 100
    assert refusal("diverged", game.get, "played", tick=3).data["tick"] == 0
    assert refusal("diverged", game.history, "loaded").data["tick"] == 0
    game.seek(7)
    assert game.get("played") == 2
    assert "loaded is 100, not 0" in refusal("diverged", game.seek, 3).message
    game.quit()
    said = replay(tape, script, cwd=tmp_path).stderr
    assert "differed from the tape on 6 ticks, first at tick 0: loaded is 100, not 0" in said
    edit(script, "loaded = 100", "loaded = 50")
    assert (
        "first differs from the tape at tick 1"
        in replay(tape, script, cwd=tmp_path, status=1).stderr
    )


def test_a_divergence_names_the_thread_that_was_alive(tmp_path):
    setup = """
        import threading
        def spawn():
            global enemy
            enemy = os.getpid() + 0.5
        enemy = 0
    """
    turn = (
        "if n == 3: (made := threading.Thread(target=spawn, name='spawner')).start(); made.join()"
    )
    script, tape = write_game(tmp_path / "game.py", turn, setup, 6), tmp_path / "t"
    cli("run", "--headless", "--record", tape, script)
    said = replay(tape, script, status=1).stderr
    assert "at tick 3: enemy is" in said and "The game's thread 'spawner' was alive then" in said


def test_an_unchecked_value_is_refused_for_the_ticks_of_a_loader(launch_game, tmp_path):
    setup = """
        import threading
        deep = [[0] for _ in range(900)]
        def load():
            while not os.path.exists("go"): time.sleep(0.002)
            deep[800][0] = 7
        (loader := threading.Thread(target=load)).start()
    """
    game = launch_game(write_game(tmp_path / "game.py", "loader.is_alive()", setup), cwd=tmp_path)
    game.step(4)
    (tmp_path / "go").touch()
    game.get("loader.join()")
    game.step(4)
    assert "from tick 0 to 5" in refusal("diverged", game.get, "deep[800][0]", tick=4).message
    refusal("diverged", game.why, "deep[800][0]")
    assert game.history("deep[800][0]", from_tick=5).values == {"deep[800][0]": [7] * 4}
