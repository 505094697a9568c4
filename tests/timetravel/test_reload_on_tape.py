"""Reloads in a real game: on its tape, in its past, and without a tape."""

import pytest
from support import edit, line, refusal, replay, write_game

RULES = """\
def move(player):
    player["x"] += 1  # move
"""
TICK = """
    pygame.event.pump()
    if pygame.key.get_pressed()[pygame.K_RIGHT]:
        move(player)  # call
    score = bonus()
"""
SETUP = """
    from rules import move
    player = {"x": 0}
    def bonus():
        return 1
"""
X = "player['x']"


@pytest.fixture
def rules(tmp_path):
    (path := tmp_path / "rules.py").write_text(RULES)
    return path


@pytest.fixture
def script(tmp_path, rules):
    return write_game(tmp_path / "game.py", TICK, SETUP)


def test_a_run_with_a_reload_can_be_questioned_and_replayed(launch_game, script, rules):
    game = launch_game(script)
    game.step(5, hold="right")
    edit(rules, "def", "# faster\n\ndef")
    edit(rules, "+= 1", "+= 10")
    edit(script, "    return 1", "    # doubled\n    return 2")
    assert game.reload() == {"reloaded": ["bonus", "rules.move"], "refused": []}
    game.step(5, hold="right")

    assert game.history(X, from_tick=4, to_tick=7).values[X] == [4, 5, 15, 25]
    early, late = game.why(X, became="== 3"), game.why(X)
    assert (early.tick, early.line, early.source) == (3, 2, 'player["x"] += 1  # move')
    assert (late.tick, late.line, late.source) == (10, 4, 'player["x"] += 10  # move')
    call = line("call", script)
    assert [x.stack[1]["line"] for x in (early, late)] == [call - 1, call]
    assert late.stack[1]["source"] == "move(player)  # call"

    sought = game.seek(8)
    assert (sought["edited"], sought["diverged"], game.get(X)) == ([], None, 35)

    # On the tape's input, with other code.
    edit(rules, "+= 10", "+= 100")
    assert "A new branch begins here" in game.reload()["notice"]
    assert game.step(2, get=X).values[X] == 235
    assert (game.seek(9)["edited"], game.get(X)) == ([], 135)

    edit(rules, "+= 100", "+= 7")
    assert (game.seek(10)["edited"], game.get([X, "score"])) == (["rules"], {X: 70, "score": 2})

    edit(rules, "+= 7", "+= 100")
    tape = game.status()["tape"]["path"]
    shown = replay(tape, script, status=1).stderr
    assert '+    player["x"] += 100  # move' in shown
    assert (
        "replayed 10 ticks, and found no difference" in replay(tape, "--allow-edits", script).stderr
    )


def test_a_reload_at_a_line_stop_is_played_there_and_not_on_another_branch(
    launch_game, script, rules
):
    game = launch_game(script)
    game.step(2, hold="right")
    stop = game.add_break(at=f"rules.py:{line('move', rules)}")
    game.step(hold="right")
    edit(script, "return 1", "return 2")
    assert game.reload() == {"reloaded": ["bonus"], "refused": []}
    game.remove_break(stop["id"])
    game.step(2)
    assert game.history("score", to_tick=4).values["score"] == [1, 1, 2, 2]

    game.seek(1)
    assert game.step(3, tap="space", get="score").values["score"] == 1
    assert any("runs game.py as it was" in x["message"] for x in game.log()["entries"])


def test_without_a_tape_and_into_a_crash(launch_game, script, rules):
    game = launch_game(script, record=False)
    game.step()
    stop = game.add_break(at=f"rules.py:{line('move', rules)}")
    edit(rules, "def", "\n\ndef")
    edit(rules, "+= 1", "+= None")
    edit(script, "def bonus", "\n\n\ndef bonus")
    assert game.reload() == {"reloaded": ["rules.move"], "refused": []}
    assert game.step(hold="right").stop["at"]["line"] == game.breaks()[0]["line"] == 4
    game.remove_break(stop["id"])
    text = refusal("failed", game.step).data["traceback"]
    assert f'game.py", line {line("call", script)}, in <module>\n    move(player)' in text
    assert 'rules.py", line 4, in move\n    player["x"] += None' in text


def test_breakpoints_find_the_lines_of_a_loop_that_keeps_its_code(launch_game, script):
    game = launch_game(script)
    game.step()
    game.add_break(at=f"game.py:{line('call', script)}")
    edit(script, "    return 1", "    one = 1\n" * 8 + "    return one  # bonus")
    assert game.reload() == {"reloaded": ["bonus"], "refused": []}
    assert game.add_break(at=f"game.py:{line('bonus', script)}")["note"] is None
    places = [game.step(hold="right").stop["at"] for _ in range(2)]
    assert [(x["line"], x["source"]) for x in places] == [
        (line("call", script), "move(player)  # call"),
        (line("bonus", script), "return one  # bonus"),
    ]
