"""Breakpoints, and steps by lines."""

import sys
import textwrap

import pytest
from support import (
    GAMES,
    RULES,
    cli,
    cli_here,
    edit,
    eventually,
    line,
    python,
    refusal,
    write_game,
)

import crafter_debug as debug
from crafter_debug.testing import Harness


def at(mark):
    return f"rules.py:{line(mark)}"


def where(stop):
    return stop["at"]["function"], stop["at"]["line"]


def owners_frames(game):
    return [x for x in game.stack()["threads"][0]["frames"] if x["file"] == str(RULES)]


@pytest.fixture
def game(launch_game):
    return launch_game(RULES)


def test_a_step_ends_at_a_breakpoint_in_the_loop_that_is_already_running(game):
    game.step(2)
    added = game.add_break(at("update"))
    step = game.step(10, get=["n", "first.y"], screenshot=True)
    assert (step.ticks, step.reason, step.values) == (1, "break", {"n": 3, "first.y": 4})
    assert (step.stop["id"], where(step.stop)) == (added["id"], ("main", line("update")))
    assert [line("update"), "        balls.update()  # update"] in step.stop["lines"]
    status = game.status()
    assert (status["state"], status["at"]["line"]) == ("paused", line("update"))
    assert game._channel.exchange("get", {"expr": "n"})["at"] == step.stop["at"]
    assert not any(frame["debugger"] for frame in game.stack()["threads"][0]["frames"])
    game.remove_break(added)
    assert game.step(2, get="first.y").values == {"first.y": 10}
    assert "at" not in game._channel.exchange("status")


def test_next_into_and_out(game):
    game.add_break(at=at("call"), hits="==1")
    assert where(game.resume(wait=True)) == ("Ball.update", line("call"))
    assert where(game.into()) == ("drop", line("speed"))
    assert where(game.next()) == ("drop", line("return"))
    back = game.out()
    assert (where(back), back["returned"]) == (("Ball.update", line("call")), 2)
    assert where(game.next()) == ("Ball.update", line("move"))
    assert where(game.next()) == ("Ball.update", line("call"))  # pygame calls the next ball
    assert game.get("self.name") == "second"
    assert where(game.out()) == ("main", line("check"))
    while (stop := game.next())["at"]["line"] != line("flip"):
        assert stop["at"]["function"] == "main"
    assert where(game.into()) == ("main", line("wait"))  # Nothing of ours or the engine's.
    assert game.status()["tick"] == 2


def test_line_steps_begin_from_a_pause_between_ticks_too(game):
    game.step(2)
    assert game.locals()["n"] == 2
    assert where(game.next()) == ("main", line("wait"))
    game.resume()
    assert "running" in refusal("bad_request", game.next).message


def test_expressions_see_the_chosen_frame(game):
    game.add_break(at=at("return"), condition="height == 2")
    game.resume(wait=True)
    assert game.locals() == {"height": 2, "speed": 2}
    assert (game.get("self.name", stack_frame=1), game.locals(2)["n"]) == ("first", 2)
    game.set("speed", 50)
    game.exec("n = 40", stack_frame=2)
    refusal("not_found", game.get, "speed", stack_frame=1)
    assert "0 to 3" in refusal("not_found", game.locals, 9).message
    game.remove_break("all")
    expected = {"first.y": 54, "n": 41}
    assert game.step(get=list(expected)).values == expected
    game.rewind(0)
    assert game.get(list(expected)) == expected
    assert game.why("first.y", became="> 50").writes[-1]["new"] == 52


def test_a_call_at_a_stop_is_not_undone(launch_game, tmp_path):
    setup = """
        def play():
            count = 0
            def bump():
                nonlocal count
                count += 1
            pygame.display.flip()
            print(count)  # here
            seen.append(count)
        seen = []
    """
    game = launch_game(script := write_game(tmp_path / "game.py", "play()", setup))
    game.add_break(at=f"{script}:{line('here', script)}", hits="==1")
    game.resume(wait=True)
    game.exec("bump()")
    assert game.step(2, get="seen[0]").values == {"seen[0]": 1}


def test_hit_counts_log_points_and_conditions_that_raise(game):
    game.add_break(
        at=at("move"), log="{self.name} {{at}} {self.y} {nope}", condition="fall", hits="%3"
    )
    third = game.add_break(at=at("tick"), hits=3)
    assert (game.step(9).ticks, game.step(9).ticks) == (3, 1)
    game.remove_break(third)
    logged = [x["message"] for x in game.log()["entries"] if x["kind"] == "logpoint"]
    assert [text.partition(" <There is no name")[0] for text in logged] == [
        "first {at} 2",
        "second {at} 4",
    ]
    game.add_break(at=at("check"), condition="1 / 0")
    assert "ZeroDivisionError" in game.step(3).stop["message"]
    assert game.step(3).reason == "count" and game.breaks()[-1]["error_count"] == 4


def test_a_file_that_is_not_yet_imported_and_a_line_without_code(game):
    assert game.add_break(at=f"late.py:{line('loaded', GAMES / 'late.py') - 1}")["line"] == 3
    assert game.resume(wait=True)["at"]["file"] == str(GAMES / "late.py")
    assert game.add_break(at=f"{RULES}:{line('speed') - 1}")["line"] == line("speed")
    assert "rules.py" in refusal("not_found", game.add_break, at="ruls.py:3").message
    assert "its last is on line" in refusal("not_found", game.add_break, at="rules.py:999").message
    for bad in ({"at": "rules.py"}, {"at": at("tick"), "hits": 0}, {"when": "1", "log": "x"}):
        refusal("bad_request", game.add_break, **bad)
    refusal("unsupported", game.add_break, at=f"{debug.__file__}:30")


def test_function_breakpoints(game):
    game.add_break(function="Ball.update", condition="self.name == 'second'")
    assert where(game.resume(wait=True)) == ("Ball.update", line("call"))
    assert game.get("self.name") == "second"
    game.remove_break("all")
    game.add_break(function="countdown", log="called")
    game.add_break(function="date")  # Not `update`.
    game.add_break(function="__new__")  # Only we call one.
    assert game.step(3).reason == "count"
    assert [each["hit_count"] for each in game.breaks()] == [4, 0, 0]


def test_exceptions_stop_where_they_are_raised_and_once(game):
    game.add_break(exception="OSError, LookupError")
    stop = game.resume(wait=True)
    assert (where(stop), stop["type"], game.status()["tick"]) == (
        ("Ball.check", line("raise")),
        "KeyError",
        1,
    )
    game.remove_break("all")
    game.step()
    game.exec("second.check = lambda: 0; first.y = None")
    game.add_break(exception="any")
    assert where(game.resume(wait=True)) == ("drop", line("return"))
    assert game.resume(wait=True)["reason"] == "crash"


def test_game_time_stands_still_at_a_stop(launch_game):
    game = launch_game(RULES, headless=False, paused=False)
    game.pause()  # Or it could reach the break before `resume`, which would leave it.
    game.add_break(at=at("update"), hits="==3")
    game.resume(wait=True)
    now, stopped_at = game.get("time.time()"), game.status()["uptime"]
    eventually(lambda: game.status()["uptime"] > stopped_at + 1.2)
    assert (game.get("time.time()"), game.status()["state"]) == (now, "paused")
    turns = game.get("len(dts)")
    assert game.resume(wait=True, timeout=0.2) is None
    game.wait(f"len(dts) > {turns}")
    assert game.get(f"dts[{turns}]") < 1_000


def test_tick_conditions_keep_their_meaning_at_a_stop(launch_game, tmp_path):
    setup = "x = 0\ndef work(x):\n    return x  # here"
    game = launch_game(script := write_game(tmp_path / "game.py", "work(n)", setup))
    game.add_break(on_change="x")
    game.add_break(at=f"{script}:{line('here', script)}")
    game.resume(wait=True)
    game.set("x", 7)
    assert game.status()["stop"]["reason"] == "breakpoint"
    assert game.get("x", stack_frame=1) == 0


def test_a_function_that_no_file_defines_gets_a_note(game):
    assert "defines this function" in game.add_break(function="dorp")["note"]
    assert game.add_break(function="drop")["note"] is None


def test_an_endless_loop_can_be_stopped_and_ended(game):
    game.exec("fault = 'hang'")
    game.resume()
    eventually(lambda: game.status()["tick"] == 1 and game.status()["since_pump"] > 0.1)
    eventually(lambda: line("hang") in [x["line"] for x in owners_frames(game)])
    game.pause()
    assert "already paused" not in cli_here("pause", "--at-line").stdout
    assert game.get("n") == 1 and game.status()["at"]["line"] == line("hang")
    game.exec("fault = None")
    assert game.step(2).ticks == 2


def test_breakpoints_stay_through_a_seek_and_catch_the_start(game):
    game.step(4)
    game.add_break(at=at("tick"))
    game.add_break(at=at("balls"))
    game.seek(2)
    assert (where(game.step(5).stop), game.get("n")) == (("main", line("tick")), 2)
    game.restart()
    assert where(game.status()["stop"]) == ("main", line("balls"))
    assert where(game.resume(wait=True)) == ("main", line("tick"))


def test_a_client_that_owns_a_stop_frees_the_game_by_leaving(game):
    with debug.connect() as other:
        other.add_break(at=at("move"), owned=True)
        other.resume(wait=True)
    game.wait("n > 3 and sys.gettrace() is None")
    assert game.breaks() == []
    if sys.version_info >= (3, 12):
        assert game.get("sys.monitoring.get_tool(0)") is None


def test_a_step_ends_with_the_client_that_owns_it(launch_game, tmp_path):
    setup = "go = False\ndef level():\n    while not go: pygame.display.flip(); clock.tick(200)"
    game = launch_game(write_game(tmp_path / "game.py", "level()", setup))
    with debug.connect() as other:
        while other.request("next", {"owned": True})["stop"]["at"]["source"] != "level()":
            pass
        other.request("next", {"owned": True, "wait": False})
    game.wait("not (sys.monitoring.get_tool(0) if hasattr(sys, 'monitoring') else sys.gettrace())")
    game.set("go", True)
    game.wait("n > 5")


def test_generated_code_is_not_stepped_into(launch_game, tmp_path):
    setup = "import collections, dataclasses\nPoint = collections.namedtuple('Point', 'x')\n"
    setup += "Box = dataclasses.make_dataclass('Box', ['x'])"
    game = launch_game(script := write_game(tmp_path / "game.py", "Point(1), Box(2)", setup))
    assert {game.into()["at"]["file"] for _ in range(14)} == {str(script)}


def test_a_typo_in_passing_loses_neither_the_tape_nor_the_breakpoints(launch_game, tmp_path):
    game = launch_game(script := write_game(tmp_path / "game.py", "x = n  # here"))
    game.step(3)
    game.add_break(at=f"{script}:{line('here', script)}")
    edit(script, "x = n", "x = = n")
    assert refusal("failed", game.restart).data["type"] == "SyntaxError"
    edit(script, "x = = n", "x = n")
    game.seek(2)
    assert game.step().stop["at"]["source"] == "x = n  # here"


def test_quit_works_at_a_stop(game):
    game.add_break(at=at("move"))
    game.resume(wait=True)
    game.quit()
    eventually(lambda: not debug.instances())


@pytest.fixture
def embedded(start, tmp_path):
    def begin(before="pass"):
        source = f"""
            import sys, threading, time, crafter_debug as debug
            {before}
            def work():
                return 1  # work
            def helper():
                while True: work(); time.sleep(0.001)
            threading.Thread(target=helper, daemon=True).start()
            n, divisor = 0, 1
            with debug.Session(start_paused=True):
                while True:
                    debug.pump(0.01)
                    if debug.advance():
                        n += work() // divisor  # tick
        """
        (script := tmp_path / "host.py").write_text(textwrap.dedent(source))
        return script, start(script, stderr=-3)

    return begin


def test_an_embedded_host_stops_on_its_own_thread_alone_and_at_an_uncaught_error(embedded):
    script, host = embedded()
    with debug.connect() as game:
        game.add_break(at=f"host.py:{line('work', script)}")
        assert game.get("work()") == 1  # A request's code does not stop.
        game.resume(wait=True)
        assert [x["function"] for x in game.request("locals")["stack"]] == ["work", "<module>"]
        game.remove_break("all")
        game.add_break(exception="uncaught")
        game.set("divisor", 0)
        stop = game.resume(wait=True)
        assert (stop["type"], stop["at"]["line"]) == ("ZeroDivisionError", line("tick", script))
        assert game.get("n") == 0
        game.resume()
    assert host.popen.wait(30) == 1


def test_another_tool_that_holds_the_hook_is_named_and_left_alone(embedded):
    if sys.version_info >= (3, 12):
        take, held = "sys.monitoring.use_tool_id(0, 'bdb')", "sys.monitoring.get_tool(0) == 'bdb'"
    else:
        take = "import bdb; tool = bdb.Bdb(); tool.reset(); tool.stop_here = lambda f: False"
        take, held = f"{take}; sys.settrace(tool.trace_dispatch)", "sys.gettrace().__self__ is tool"
    script, _ = embedded(take)
    with debug.connect() as game:
        assert "(bdb)" in refusal("busy", game.add_break, at=f"{script}:5").message
        refusal("busy", game.next)
        assert game.step(2, get=held).values == {held: True}


def test_a_harness_takes_log_points_but_cannot_stop():
    def tick():
        return None

    here = f"{__file__}:{tick.__code__.co_firstlineno + 1}"
    with Harness(tick=tick) as game:
        refusal("unsupported", game.add_break, at=here)
        game.add_break(at=here, log="tick")
        game.add_break(at=here, log="never", condition="missing")
        game.step(3)
        assert game.breaks()[0]["hit_count"] == 3
        assert sum("cannot evaluate" in x["message"] for x in game.log()["entries"]) == 1
    assert sys.gettrace() is None


def test_nothing_is_hooked_until_it_is_needed():
    source = """
        import sys, crafter_debug as debug
        with debug.Session():
            debug.pump()
            tools = [sys.monitoring.get_tool(0)] if hasattr(sys, "monitoring") else []
            print(sys.gettrace(), *filter(None, tools), sys.excepthook is sys.__excepthook__)
    """
    assert python(textwrap.dedent(source)).stdout == "None True\n"


def test_the_verbs_in_a_shell(game):
    added = cli("break", at("move"), "--if", "self.y > 2", "--hits", 2, cwd=GAMES).stdout
    assert added == f"break 1: at {at('move')} if self.y > 2 hits 2\n"
    said = cli_here("step", 9).stdout
    assert (
        f"stepped 3 ticks to tick 3: ended early by break 1 at {at('move')} in Ball.update" in said
    )
    assert f"-> {line('move')}          self.y += fall  # move" in said
    assert "fall  int" in cli_here("locals").stdout and "#1 " in cli_here("stack").stdout
    assert cli_here("get", "n", "--stack-frame", 1).stdout == "3\n"
    assert f"stepped to {at('check')} in main" in cli("out").stdout
    assert "in Ball.check" in cli("into").stdout and "->" in cli_here("next").stdout
    assert "tick 4: break 1 at" in cli_here("resume", "--wait").stdout
    cli_here("break", "--remove", "all")
    assert "still running" in cli_here("resume", "--wait", "--timeout", 0.2).stdout
