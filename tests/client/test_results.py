"""What a live host answers is what the operations declare, and what both clients' methods say."""

import ast
import collections.abc
import contextlib
import inspect
import subprocess
import sys
import typing

import generate
import pytest
from shapes import mismatches
from support import GAMES, ROOT, RULES, UNTAPED, edit, line, need_module, write_game

import crafter_debug as debug
from crafter_debug import results
from crafter_debug._client.call import result_of
from crafter_debug._protocol.escapes import from_wire
from crafter_debug._protocol.operations import OPERATIONS

PICTURE = {"png": b"", "width": 1, "height": 1, "frame": 1, "tick": 1}


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"extra": 1}, "result.extra is not declared"),
        ({"ticks": True}, "result.ticks is True, not int"),
        ({"reason": "bored"}, "result.reason is 'bored', not Literal"),
        ({"stop": {"reason": "step"}}, "result.stop.message is missing"),
        ({"stop": 1}, "result.stop is 1, not Stop"),
        ({"film": [PICTURE]}, "result.film[0].time is missing"),
        ({"values": {1: 1}}, "a key of result.values is 1, not str"),
    ],
)
def test_the_check_finds_each_kind_of_mismatch(changes, problem):
    step = {"ticks": 1, "reason": "count", "values": {}, "stop": None, "film": []}
    step["screenshot"] = PICTURE
    assert mismatches(step, results.StepResult) == []
    assert mismatches(step | changes, results.StepResult) == [problem]


class Tour:
    """Makes requests, and holds each result and item to its operation's declaration."""

    def __init__(self):
        self.operations, self.keys = set(), set()

    @contextlib.contextmanager
    def of(self, *args, **options):
        with debug.launch(*args, timeout=60, **options) as self.game:
            yield self

    def check(self, op, value, hint):
        assert mismatches(value, hint, op, self.keys) == []
        self.operations.add(op)
        return value

    def __call__(self, op, /, **params):
        kind, items = OPERATIONS[op], []
        reply = self.game._channel.exchange(op, params, None, items.append)
        self.check(op, items, list[kind.items])
        return self.check(op, result_of(reply), kind.result)

    def first_item(self, op, /, **params):
        with contextlib.closing(self.game._channel.stream(op, params, None)) as messages:
            return self.check(op, from_wire(next(messages)["item"]), OPERATIONS[op].items)


def visit_a_game_with_commands(ask):
    ask("step", count=3, get=["world.age"], screenshot=True, film=2)
    for op in ("status", "describe", "metrics", "stack", "log", "changes", "modules", "screenshot"):
        ask(op)
    ask.first_item("log", follow=True)
    ask.first_item("observe", exprs=["world.age"])
    ask("get", expr="world.age")
    ask("call", name="jump")
    ask("inspect", expr="world", handle=True)
    ask("find", type="Enemy")
    ask("search", text="enemy")
    ask("read", requests=[{"op": "locals"}, {"op": "get", "params": {"expr": "nothing"}}])
    ask("tick_times")
    ask("wait", until="1")
    ask("exec", code="kept = []")
    ask("add_break", when="kept.append(bytes(2000))")  # It never holds, and it leaks.
    assert ask("memory", ticks=1, progress=True)["growth"]
    ask("remove_break", id="all")
    ask("cancel", id=0)
    ask("pause")
    ask("quit")


def visit_lines(ask):
    ask("step")
    ask("source", file=RULES.name)
    ask("add_break", at=f"{RULES}:{line('call')}", hits=1)
    ask("add_break", on_change="n")
    ask("breaks")
    assert ask("resume", wait=True)["stop"]["reason"] == "breakpoint"
    for op in ("status", "stack", "changes", "locals", "into", "next", "out"):
        ask(op)
    ask("remove_break", id=1)
    assert ask("step", count=5)["stop"]["reason"] == "break"
    ask("remove_break", id="all")
    ask("add_break", slow=1e-6)
    assert ask("step", count=5)["stop"]["ms"]
    ask("remove_break", id="all")
    ask("add_break", exception="KeyError")
    assert ask("resume", wait=True)["stop"]["reason"] == "exception"
    ask("remove_break", id="all")
    ask("set", target="fault", value="crash")
    assert ask("resume", wait=True)["stop"]["reason"] == "crash"
    ask("status")
    ask("quit", force=True)


def visit_a_drawing(ask):
    ask("overlay", exprs=["coins"])
    ask("play", plan="wait 2\ntap a", get=["turn"], film=1, progress=True)
    assert ask("screenshot")["outlines"]
    assert ask("pick", x=41, y=23)["draws"][0]["through"]
    ask("quit")


def visit_the_past(ask, script):
    ask("speed", factor="max")
    ask("speed", factor=2)
    ask("step", count=3, progress=True)
    slow = "__import__('select').select([], [], [], 0.06)"  # So that there is progress to tell of.
    ask("trace", exprs=[slow], ticks=3, progress=True)
    ask("history", exprs=["x"], changes=True, progress=True)
    ask("profile", progress=True)
    ask("mark", text="here")
    ask("pick", x=1, y=1, tick=1, progress=True)
    ask("film", ticks=[1, 2], progress=True)
    ask("get", expr="x", tick=-1, progress=True)
    ask("screenshot", tick=1, progress=True)
    ask("add_break", at=f"{script}:{line('add', script)}")
    ask("resume", wait=True)
    ask("exec", code="x = 100")
    ask("remove_break", id="all")
    ask("step", count=2)
    assert "edit" in ask("why", expr="x", became=">= 100")["writes"][0]
    ask("restart")
    # Each of these branches from the tape, and says so.
    branches = {
        "set": {"target": "x", "value": 0},
        "exec": {"code": "x = 0"},
        "press": {"keys": ["a"]},
        "hold": {"move": [1, 1]},
        "step": {"tap": ["a"]},
        "trace": {"exprs": ["x"], "ticks": 1, "tap": ["a"]},
    }
    for op, params in branches.items():
        ask("step", count=2)
        ask("rewind")
        assert ask(op, **params)["notice"]
    ask("step", count=2)
    ask("rewind")
    edit(script, "return 1", "return 2")
    assert ask("reload")["notice"]
    ask("type", text="a")
    ask("move", x=1, y=1)
    ask("click", x=1, y=1)
    ask("drag", x1=1, y1=1, x2=2, y2=2)
    edit(script, "x += 1", "x += 2")
    assert ask("rewind", hot=True)["refused"]
    assert ask("seek", tick=3, force=True)["diverged"]
    assert ask("status")["tape"]["diverged"]
    assert mismatches(debug.tapes(), list[results.StoredTape], "tapes", ask.keys) == []


SETUP = f"x, token = 0, {UNTAPED}(8)\ndef one(): return 1"  # A seek has a notice about the token.


def test_every_operation_answers_as_declared_and_every_declared_key_occurs(tmp_path):
    tour, script = Tour(), write_game(tmp_path / "game.py", "x += 1  # add", SETUP)
    with tour.of(ROOT / "examples/cave.py"):
        visit_a_game_with_commands(tour)
    with tour.of(RULES):
        visit_lines(tour)
    with tour.of(GAMES / "painter.py"):
        visit_a_drawing(tour)
    with tour.of(script):
        visit_the_past(tour, script)
    assert tour.operations == set(OPERATIONS)
    kinds = [getattr(results, name) for name in results.__all__]
    declared = {(kind, key) for kind in kinds for key in kind.__annotations__}
    assert sorted(f"{kind.__name__}.{key}" for kind, key in declared - tour.keys) == []


def test_a_host_with_no_engine_and_no_socket_answers_as_declared(host):
    for op in ("status", "metrics", "changes", "locals", "stack", "step", "profile", "quit"):
        assert mismatches(host.ask(op), OPERATIONS[op].result, op) == []


def test_the_status_of_a_suspended_host_is_as_declared(start):
    host = start()
    with debug.connect() as game:
        game.wait("ticks > 0")
        host.suspend()
        status = game.status()
    assert not status["responding"] and mismatches(status, results.StatusResult) == []


def test_every_result_type_is_exported():
    declared = vars(generate.declared).items()
    public = [name for name, kind in declared if typing.is_typeddict(kind) and name[0] != "_"]
    assert sorted(public) == results.__all__


def methods_of(cls):
    found = inspect.getmembers(cls, inspect.isfunction)
    return {name: method for name, method in found if name[0] != "_"}


def test_the_async_methods_are_generated_from_the_blocking_ones():
    stored, fresh = generate.ASYNC_METHODS.read_text(), generate.async_methods()
    assert ast.dump(ast.parse(stored).body[-1]) == ast.dump(ast.parse(fresh).body[-1]), (
        generate.ADVICE
    )
    blocking, awaited = methods_of(debug.Client), methods_of(debug.AsyncClient)
    assert blocking.keys() ^ awaited.keys() == {"close", "stream"}
    for name in blocking.keys() & awaited.keys():
        ours, theirs = inspect.signature(blocking[name]), inspect.signature(awaited[name])
        assert ours.parameters == theirs.parameters


class Caller:
    """Awaits the methods of either client, and holds what they return to their annotations.

    Of a stream it gives the first item.
    """

    def __init__(self, client):
        self._client, self.called = client, set()

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            method = getattr(self._client, name)
            value, hint = method(*args, **kwargs), typing.get_type_hints(method)["return"]
            if typing.get_origin(hint) is collections.abc.Iterator:
                with contextlib.closing(value):
                    value, hint = next(value), typing.get_args(hint)[0]
            elif typing.get_origin(hint) is collections.abc.AsyncGenerator:
                async with contextlib.aclosing(value):
                    value, hint = await anext(value), typing.get_args(hint)[0]
            elif isinstance(self._client, debug.AsyncClient):
                value = await value
            assert mismatches(value, hint, name) == []
            self.called.add(name)
            return value

        return call


async def call_every_method(game):
    step = await game.step(3, get="n", screenshot=True, film=2)
    assert (step.tick, step.values, step.screenshot.width, len(step.film)) == (3, {"n": 3}, 32, 2)
    assert (await game.status())["tick"] == await game.request("get", {"expr": "n"}) == 3
    assert await game.get("n", "first.y") == {"n": 3, "first.y": 6}
    assert (await game.history("n")).values == {"n": [1, 2, 3]}
    assert (await game.why("first.y")).line == line("move")
    assert (await game.why("n", before=3)).tick == 2
    assert (await game.history("n > 1", changes=True)).ticks == [1, 2]
    assert await game.get("n", tick=-1, allow_side_effects=True) == 2
    assert (await game.inspect("n", tick=1))["value"] == 1
    assert (await game.find("Ball", tick=1))["total"] == 2
    assert (await game.locals(tick=1))["n"] == 1
    assert (await game.screenshot(tick=1)).tick == 1
    assert await game.mark() == {"tick": 3, "text": ""}
    assert (await game.reload())["reloaded"] == []
    assert (await game.rewind(force=True, hot=True))["tick"] == 2
    assert (await game.restart())["tick"] == 0
    assert (await game.seek(3))["generation"] == 3
    assert (await game.trace("n", ticks=2)).values == {"n": [4, 5]}
    assert (await game.profile(tick=4))["tick"] == 4
    assert (await game.observe("n"))["values"] == {"n": 5}
    assert (await game.wait("n"))["value"] == 5
    assert (await game.screenshot(scale=2)).width == 64
    assert (await game.pick(1, 1))["tick"] == 5
    assert [each.tick for each in await game.film([1, 2])] == [1, 2]
    assert (await game.tick_times(2))["from_tick"] == 2
    assert (await game.search("first"))["matches"][0]["type"] == "Ball"
    assert (await game.read([{"op": "get", "params": {"expr": "n"}}]))["replies"][0]["result"] == 5
    await game.hold()
    assert (await game.overlay())["exprs"] == []
    assert await game.speed("max") == "max"

    assert (await game.set("fault", None))["new"] is None
    done = await game.exec("import crafter_debug; crafter_debug.command(max); print(n)")
    assert done["output"] == "5\n"
    assert await game.call("max", 1, 2) == 2
    assert [each["name"] for each in (await game.describe())["commands"]] == ["max"]
    assert len((await game.inspect("first.trail", limit=2))["children"]) == 2
    assert (await game.find("Ball"))["total"] == 2
    assert (await game.metrics())["memory_bytes"] > 0
    assert (await game.stack())["threads"][0]["owner"]
    assert (await game.changes())["generation"] == 3
    assert str(RULES) in [each["file"] for each in await game.modules()]
    assert await game.source(str(RULES)) == RULES.read_text()

    added = await game.add_break(f"{RULES}:{line('call')}")
    assert await game.breaks() == [added]
    assert (await game.resume(wait=True))["at"]["line"] == line("call")
    await game.remove_break(added)
    assert (await game.into())["at"]["line"] == line("speed")
    assert (await game.next())["at"]["line"] == line("return")
    assert await game.locals() == {"height": 10, "speed": 2}
    assert (await game.out())["returned"] == 2
    await game.step()
    assert (await game.memory(1))["ticks"] == 1

    assert (await game.play("tap x")).ticks == 2
    await game.press("a", "b")
    await game.type("c")
    await game.move(1, 2)
    await game.click(3, 4)
    await game.drag(1, 2, 3, 4)
    inputs = [x["message"].split()[0] for x in (await game.log(last=5))["entries"]]
    assert inputs == ["press", "type", "move", "click", "drag"]
    assert await game.resume() is None
    await game.pause("to see")
    assert (await game.follow_log(last=1))["message"] == "paused: to see"
    await game.quit(force=True)
    assert game.called == methods_of(debug.Client).keys() - {"close"}


async def test_every_blocking_method_returns_what_it_says():
    with debug.launch(RULES, timeout=60) as game:
        await call_every_method(Caller(game))


async def test_every_async_method_returns_what_it_says():
    with debug.launch(RULES):
        async with debug.AsyncClient(timeout=60) as game:
            await call_every_method(Caller(game))


USERS_CODE = """
import crafter_debug
from crafter_debug.results import StatusResult

def blocking(game: crafter_debug.Client) -> int:
    status: StatusResult = game.status()
    game.remove_break(game.add_break("hp < 1"))
    status["tikc"]  # wrong
    return status["tick"]

async def awaited(game: crafter_debug.AsyncClient) -> int:
    await game.step("3")  # wrong
    async for entry in game.follow_log():
        return entry["message"]  # wrong
    return (await game.status())["tick"] + (await game.step(3)).ticks
"""


def test_a_type_checker_sees_the_signatures_and_the_keys(tmp_path):
    need_module("mypy")
    (path := tmp_path / "user.py").write_text(USERS_CODE)
    # With the options of `make lint`, so that its cache spares checking the whole package again.
    command = [sys.executable, "-m", "mypy", path]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = [at for at, text in enumerate(USERS_CODE.splitlines(), 1) if "# wrong" in text]
    assert [int(x.split(":")[1]) for x in report.splitlines() if ": error:" in x] == wrong, report
