"""Plans in real games of each engine, and the way back from their tapes to the same plans."""

import pytest
from support import ROOT, cli, cli_here, cli_json_here, need_module, refusal

from crafter_debug._engines.registry import ENGINES
from crafter_debug._explore.taped_plan import plan_of
from crafter_debug._plans.keys import KEYS
from crafter_debug._plans.text import parse
from crafter_debug._timetravel.tape.reader import TapeReader

EVERYTHING = "".join(f"hold {key} 1\n" for key in KEYS if key != "f12")  # raylib's screenshot
EVERYTHING += "click 3 4\nclick 5 6 middle\ndrag 10 10 90 50 right\ntype Hi\n"


@pytest.mark.parametrize(
    "engine",
    [
        pytest.param(
            x.package, marks=[] if x.package == "pygame" else getattr(pytest.mark, x.package)
        )
        for x in ENGINES
    ],
)
def test_a_plan_in_a_game(engine, launch_game, tmp_path, screen):
    need_module(engine)
    script, tape = ROOT / f"tests/engines/games/{engine}_game.py", tmp_path / "run.tape"
    game = launch_game(script, record=tape, cwd=tmp_path)
    ticks = game.play(EVERYTHING).ticks
    assert game.get("clicks[0], clicks[-1], typed[-2:]") == [[3, 4, False], [10, 10, True], "Hi"]

    game.exec("held, keys = 0, []")
    step = game.play("hold right 3\nhold a+right 2 at 5 5\nhold right 4\nwait 2", get="held, keys")
    held, pressed = step.values["held, keys"]
    assert (step.ticks, held, len(pressed)) == (11, 9, 2)

    game.add_break("held == 12")
    step = game.play("hold right 50\ntap b")
    assert (step.reason, step.ticks) == ("break", 3)
    assert game.step(60, get="held, len(keys)").values == {"held, len(keys)": [12, 3]}
    assert game.play("hold right 50", until="held == 14").ticks == 2
    assert game.step(5, get="held").values == {"held": 14}

    tick = game.status()["tick"]
    assert refusal("bad_request", game.play, "hold right 5\ntap spcae").data["near"][0] == "space"
    assert "outside" in game.play("move 500 5").notice
    (file := tmp_path / "a.plan").write_bytes(b"\xef\xbb\xbfHOLD Right for 6 ticks\r\n")
    reply = cli_json_here("play", file, "--get", "held")
    assert (reply["tick"], reply["result"]["values"]) == (tick + 7, {"held": 20})
    file.write_text("wait 1", "utf-16")
    assert "not UTF-8" in cli_here("play", file, status=2).output

    game.close()
    taped = plan_of(tape, TapeReader(tape).summarize(), ticks)
    assert (taped.moves, taped.left_out) == (parse(EVERYTHING), {})


def test_play_reads_a_file_or_standard_input(launch_game, tmp_path):
    game = launch_game(ROOT / "tests/engines/games/pygame_game.py")
    text = "\ufeff# Walk\r\n\r\nHOLD Right 6  # to the door\r\ntype Hi\r\n"
    (file := tmp_path / "my walk.plan").write_bytes(text.encode())
    assert "held = 6" in cli("play", file, "--get", "held").stdout
    with file.open("rb") as stdin:
        assert "held = 12" in cli("play", "-", "--get", "held", stdin=stdin).stdout
    said = cli("play", "-", input="hold right 5\n\nhlod left 2\n", status=1).stderr
    assert "Line 3 " in said and "Did you mean hold?" in said
    assert (game.status()["tick"], game.get("held, typed")) == (20, [12, "HiHi"])


def test_a_tap_lasts_one_tick_in_a_loop_that_runs_many_a_frame(launch_game):
    game = launch_game(ROOT / "examples/cave.py", seed=1)
    start = game.step(5, get="player.pos.x").values["player.pos.x"]
    stride = game.step(1, hold="right", get="player.pos.x").values["player.pos.x"] - start
    game.step(10, tap="right")
    game.press("right", ticks=3)
    game.step(10)
    assert stride > 0 and game.get("player.pos.x") == pytest.approx(start + 5 * stride)


def test_a_loop_that_runs_many_ticks_a_frame_gets_each_move_on_time(launch_game, tmp_path):
    cave, tape = ROOT / "examples/cave.py", tmp_path / "run.tape"
    stepped, played = launch_game(cave, seed=1), launch_game(cave, seed=1, record=tape)
    stepped.step(60)
    stepped.step(10, hold="right")
    in_the_air = stepped.step(10, tap="space", get="player.pos").values
    step = played.play("wait 60\nhold right 10\ntap space\nwait 8", get="player.pos", film=4)
    assert step.values == in_the_air
    assert [shot.tick for shot in step.film] == [20, 40, 60, 80]
    assert played.play("wait 5\nhold left 5\nwait 5", until="world.age == 87").ticks == 7

    played.close()
    moves = plan_of(tape, TapeReader(tape).summarize(), 87).moves
    assert moves == parse("wait 60\nhold right 10\ntap space\nwait 13\nhold left 2")
