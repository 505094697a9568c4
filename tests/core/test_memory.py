"""`memory` finds planted leaks, names what holds them, and leaves the game as it was."""

import collections
import gc
import io
import queue
import threading
import weakref
from types import SimpleNamespace

import pytest
from support import GAMES, cli_here, cli_json_here, eventually, result

import crafter_debug as debug
from crafter_debug._core.evaluation.name_resolver import NameResolver
from crafter_debug._core.memory import roots, survey
from crafter_debug._core.registry import Registry
from crafter_debug._format.memory import memory_text

TICKS = 40
# By holder: the type that leaks, how many a tick, and the bytes of data that a tick adds.
PLANTED = {
    "shots": ("Surface", 1, 40_000),
    "tiles": ("Surface", 1, 0),
    "crops": ("Surface", 2, 10_000),
    "views": ("ndarray", 1, 0),
    "cache": ("ndarray", 2, 8_000),
    "sounds": ("Sound", 1, 4_000),
    "path": ("float", 2, 0),
    "samples": ("array", 0, 800),
    "transcript": ("str", 0, 100),
    "log.__closure__[0].cell_contents": ("str", 1, 0),
    "label": ("bytes", 1, 2_000),
    "sparks": ("Spark", 1, 0),
    "Enemy.every": ("Enemy", 1, 0),
}


def test_a_game_with_every_kind_of_leak(launch_game):
    game = launch_game(GAMES / "leaky.py", seed=1)
    game.step(20)
    clean = game.memory(TICKS)
    assert (clean["growth"], clean["ticks"], clean["reason"]) == ([], TICKS, "count")
    assert (game.status()["paused"], game.status()["tick"]) == (True, 20 + TICKS)

    # From a line stop, whose frame goes on with its locals.
    game.add_break(function="Bullet.update")
    game.resume(wait=True)
    game.remove_break("all")
    assert game.memory(1)["ticks"] == 1

    game.set("leaking", True)
    game.step()
    growth = game.memory(TICKS)["growth"]
    assert [x["bytes"] for x in growth] == sorted((x["bytes"] for x in growth), reverse=True)
    rows = {(x["holder"], x["type"]): x for x in growth}
    assert {holder for holder, _ in rows} == PLANTED.keys()
    for holder, (kind, each, data) in PLANTED.items():
        row = rows[holder, kind]
        assert row["count"] == each * TICKS, row
        assert 0.9 * data <= row["bytes"] / TICKS <= data + 400, row
        length = f"{holder}.cache_info().currsize" if holder == "label" else f"len({holder})"
        assert game.get(length) == (TICKS + 1) * (1 if each else 100)
    assert game.get("ran") == []

    # A running game runs on, and the verb gives the same as text and as JSON.
    game.resume()
    text = cli_here("memory", "--ticks", 8).stdout.splitlines()
    assert text[0] == "Growth over 8 ticks:"
    assert (text[1].split()[-1], text[2].split()[-3:]) == ("shots", ["8", "more", "Surface"])
    assert cli_json_here("memory", "--ticks", 1)["result"]["growth"][0]["holder"] == "shots"
    eventually(lambda: game.status()["state"] == "running")  # A slow count shows as a stall.

    game.pause()
    end = game.status()["tick"]
    game.restart()
    game.step(end)
    tape = game.status()["tape"]
    assert (game.status()["tick"], tape["diverged"]) == (end, None)


def test_a_break_ends_it_early_in_a_loop_with_no_engine(tmp_path):
    (script := tmp_path / "loop.py").write_text(
        "import crafter_debug as debug\n"
        "def loop(history):\n"
        "    n = 0\n"
        "    while True:\n"
        "        debug.pump(wait=0.05)\n"
        "        for _ in range(debug.take_steps()):\n"
        "            n += 1\n"
        "            history.append(bytes(1000))\n"
        "with debug.Session('loop'):\n"
        "    loop([])\n"
    )
    with debug.launch(script, record=False) as game:
        game.add_break(when="n == 12")
        found = game.memory(100)
        assert (found["reason"], found["ticks"]) == ("break", 12)
        top = found["growth"][0]
        assert (top["holder"], top["type"], top["count"]) == ("history", "bytes", 12)
        assert "ended early by a break" in memory_text(found)
        with pytest.raises(debug.DebugError, match="ticks"):
            game.memory(0)


@pytest.fixture
def measure(monkeypatch):
    """Measures only these objects, and not the whole of pytest."""
    monkeypatch.setattr(roots, "loaded_modules", dict)
    monkeypatch.setattr(roots, "all_classes", list)
    monkeypatch.setattr(roots.Roots, "_frames", lambda self: [])

    def measure(tick, ticks=40, **exposed):
        monkeypatch.setattr(roots, "variables", lambda names: exposed)
        taken = survey.Survey(NameResolver(Registry()), ticks)
        taken.begin()
        for number in range(1_000, 1_000 + ticks):
            tick(number)
            taken(None)
        return taken.result() | {"reason": "count"}

    return measure


def counts(rows):
    return {(x["holder"], x["type"]): x["count"] for x in rows if x["count"]}


class Node:
    def __init__(self, following=None):
        self.following, self.children = following, []


def test_the_holder_is_the_container_that_grew(measure):
    state = {"log": [], "shots": [], "idle": [bytes(500)]}
    enemies = [SimpleNamespace(trail=[]) for _ in range(20)]
    tree, world = Node(), SimpleNamespace(head=Node(Node(Node())), events=queue.Queue())
    twig = tree
    for _ in range(3):
        twig.children += [Node(), twig := Node()]

    def tick(number):
        state["log"].append(f"tick {number}")
        state["shots"].append(bytearray(100))
        for enemy in enemies:
            enemy.trail.append(number / 2)
        twig.children.append(bytes(100))
        world.head = Node(world.head)
        world.events.put(number / 3)

    found = measure(tick, state=state, enemies=enemies, tree=tree, world=world)
    assert counts(found["growth"]) == {
        ("state['log']", "str"): 40,
        ("state['shots']", "bytearray"): 40,
        ("enemies[0].trail", "float"): 800,
        ("tree.children[1].children[1].children[1].children", "bytes"): 40,
        ("world.head.following", "Node"): 40,
        ("world.head.following", "list"): 40,
        ("world.events.queue", "float"): 40,
    }
    assert "enemies[0].trail  (with 19 more like it)" in memory_text(found)


def test_what_turns_over_or_only_moves_is_no_growth(measure):
    recent, things = collections.deque(maxlen=15), []
    pool, used = [bytes(1_000 + number) for number in range(40)], []

    def tick(number):
        recent.append(bytes(1_000))
        used.append(pool.pop())
        # A coin is left behind on every tick, among sparks that come in bursts.
        things[:] = [x for x in things if type(x) is Node] + [Node()]
        things.extend(bytearray(1_000) for _ in range({1_009: 90, 1_039: 5}.get(number, 0)))

    found = measure(tick, recent=recent, pool=pool, used=used, things=things)
    assert counts(found["growth"]) == {("things", "Node"): 40, ("things", "list"): 40}
    assert counts(found["turnover"]) == {("recent", "bytes"): 15, ("things", "bytearray"): 5}
    assert "turning over: recent (+15" in memory_text(found)


def test_holders_past_the_limit_are_counted_and_names_stay_text(measure):
    texts = {f"text\x1b{number}": io.StringIO() for number in range(survey.MOST_HOLDERS + 2)}
    found = measure(lambda number: [x.write("x" * 100) for x in texts.values()], **texts)
    assert (len(found["growth"]), found["omitted"]) == (survey.MOST_HOLDERS, 2)
    assert "\x1b" not in memory_text(found)


def test_it_reaches_another_thread_and_keeps_nothing_alive(host, monkeypatch):
    monkeypatch.setattr(roots, "loaded_modules", dict)  # Those of all other tests.
    jobs = queue.Queue()

    def work():
        kept = []
        while job := jobs.get():
            kept.append(job)
            jobs.task_done()

    (worker := threading.Thread(target=work)).start()
    gc.disable()
    try:
        jobs.put(bytes(100_000))
        jobs.join()
        local, shared = Node(), Node()
        (lambda: shared)()  # That makes it a cell.
        host.world.node = Node()
        watched = [*map(weakref.ref, (local, shared, host.world.node))]
        inbox = host.begin("memory", ticks=4)
        local = shared = host.world.node = None
        assert [each() for each in watched] == [None] * 3
        while not inbox.replies:
            jobs.put(bytes(100_000))
            jobs.join()
            host.frame()
        assert not gc.isenabled()
    finally:
        gc.enable()
        jobs.put(None)
    top = result(inbox)["growth"][0]
    assert (top["type"], top["under"]) == (
        "bytes",
        f"the local variable kept of {work.__qualname__}",
    )
    assert host.ask("get", expr=f"len({top['holder']})") > top["count"] == 4
    worker.join()
