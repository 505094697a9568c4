"""`history` and `why`."""

from pathlib import Path

from support import WALKER, edit, refusal, write_game

import crafter_debug as debug


def line_of(change):
    return Path(change.file).read_text().splitlines()[change.line - 1].strip()


def test_why_on_aliens(launch_game):
    game = launch_game(module="pygame.examples.aliens", seed=3)
    game.step(30, hold="right")
    game.add_break(on_change="SCORE")
    while (step := game.step(20, tap="space")).reason != "break":
        pass
    scored = step.tick
    game.step(3, hold="left")
    change = game.why("SCORE")
    assert (change.tick, change.old, change.new) == (scored, 0, 1)
    assert line_of(change) == change.source == "SCORE = SCORE + 1"
    assert [frame["function"] for frame in change.stack] == ["main", "<module>"]
    moved = game.why("player.rect")
    assert [write["source"].partition("(")[0] for write in moved.writes] == [
        "self.rect.move_ip",
        "self.rect.top = self.origtop - ",
    ]
    assert (moved.writes[0]["old"], moved.writes[-1]["new"]) == (moved.old, moved.new)
    counted = game.why("len(aliens)")
    assert Path(counted.file).name == "aliens.py" and "groupcollide" in line_of(counted)


def test_history_is_what_a_trace_saw_and_leaves_the_game_alone(launch_game):
    exprs = ["walker.x", "luck", "pygame.time.get_ticks()", "seen"]
    game = launch_game(WALKER)
    game.press("right", ticks=12)
    trace = game.trace(exprs, ticks=30)
    before = game.status()
    history = game.history(exprs)
    assert (history.ticks, history.values) == (trace.ticks, trace.values)
    assert game.history("luck", from_tick=7, to_tick=9).values == {
        "luck": trace.values["luck"][6:9]
    }
    assert game.history("luck", from_tick=0, to_tick=0).ticks == [0]
    assert [game.status()[key] for key in ("tick", "generation")] == [before["tick"], 0]
    assert len(debug.instances()) == 1
    assert "walker" in refusal("not_found", game.history, "wlaker").message
    for bad in ({"to_tick": 31}, {"from_tick": 9, "to_tick": 8}):
        refusal("bad_request", game.history, "luck", **bad)
    refusal("bad_request", game.history, "luck =")
    game.resume()
    assert game.history("luck", to_tick=30).values["luck"] == trace.values["luck"]
    assert not game.status()["paused"]


def test_why_finds_the_line_in_every_kind_of_place(launch_game, tmp_path):
    setup = """
        import heapq
        class Box: hp = 10
        box, heap, total, steady = Box(), [], 0, "calm"
        def hurt(hp):
            box.hp -= hp  # hurt
        def heal():
            box.hp += 1  # heal
        def double(total):
            return total * 2
        def script():
            while True:
                yield
                heapq.heappush(heap, n)  # push
        actor = script()
    """
    turn = """
        if n in (3, 6, 9):
            hurt(4); heal()
        if n == 4:
            total = double(  # assign
                n)
        if n < 6: next(actor)
    """
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    game.step(12)

    def found(expr, **how):
        change = game.why(expr, **how)
        return change.tick, change.old, change.new, line_of(change).partition("# ")[2]

    assert found("box.hp") == (9, 4, 1, "heal")
    assert found("box.hp", became="<= 4") == (6, 7, 4, "hurt")
    assert found("box.hp", became="box.hp == 4") == (6, 7, 4, "heal")
    assert found("box.hp", became="7") == (3, 10, 7, "heal")
    assert found("total") == (4, 0, 8, "assign")
    assert found("len(heap)") == (5, 3, 4, "push")
    steady = game.why("steady")
    assert (steady.tick, steady.initial, '"calm"' in steady.source) == (0, True, True)
    assert "12 ticks" in refusal("unmet", game.why, "box.hp", became="< 0").message
    refusal("not_found", game.why, "bx.hp")

    game.set("total", 1)
    assert (game.why("total").edit, game.why("total").tick) == ("set total = 1", 12)
    game.step(2)
    change = game.why("total")
    assert (change.tick, change.old, change.new, change.file) == (12, 8, 1, None)


def test_the_past_is_that_of_the_code_that_ran(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", "x = 2 * n\nif n == 5: x = -1; 1 / 0")
    game = launch_game(script)
    refusal("failed", game.step, 9)
    edit(script, "x = 2 * n", "\n\n    x = 3 * n")
    assert game.history("x").values == {"x": [2, 4, 6, 8, -1]}
    change = game.why("x")
    assert (change.tick, change.source) == (5, "if n == 5: x = -1; 1 / 0")
