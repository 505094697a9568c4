"""`history` and `why`."""

import os
import signal
from pathlib import Path

from support import UNTAPED, WALKER, edit, eventually, refusal, write_game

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


def test_why_names_the_line_at_which_a_generator_goes_on(launch_game, tmp_path):
    setup = """
        hp = 100
        def script():
            global hp
            while True:
                hp -= yield
        next(actor := script())
    """
    game = launch_game(write_game(tmp_path / "game.py", "actor.send(1)", setup))
    game.step(3)
    assert game.why("hp").source == "hp -= yield"


def test_why_reports_no_change_of_a_value_that_is_gone(launch_game, tmp_path):
    setup = "from types import SimpleNamespace as Boss\nboss = Boss(hp=9)"
    turn = "if n == 2: boss.hp = 5\nif n == 4: boss = None\nif n == 6: boss = Boss(hp=5)"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    game.step(5)
    error = refusal("failed", game.why, "boss.hp")
    assert "NoneType" in error.message and error.data["last_seen"] == 3
    game.step(3)
    change = game.why("boss.hp")
    assert (change.tick, change.initial, "n == 6" in change.source) == (6, True, True)


def test_an_unchecked_value_is_right_or_diverged_for_any_span(launch_game, tmp_path):
    setup = "deep = [0] * 999\ndeep[500] = int(open('data').read())"
    turn = f"deep[600] = int.from_bytes({UNTAPED}(4)) * (n < 4); deep[700] = n % 5"
    (data := tmp_path / "data").write_text("1")
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), cwd=tmp_path)
    game.step(9)
    assert game.history("deep[700]", to_tick=3).values == {"deep[700]": [1, 2, 3]}
    assert refusal("diverged", game.history, "deep[600]").data["tick"] == 1  # It agrees by now.
    refusal("diverged", game.why, "deep[600]")
    data.write_text("2")
    game.resume()
    assert game.history("deep[500]", to_tick=3).values == {"deep[500]": [1, 1, 1]}
    assert "data has changed" in refusal("diverged", game.why, "deep[500]").message


def test_a_checked_value_can_be_had_up_to_a_divergence(launch_game, tmp_path):
    turn = f"box.x = n\nif n > 5: box.y = int.from_bytes({UNTAPED}(3))"
    game = launch_game(write_game(tmp_path / "game.py", turn, "box = pygame.Rect(0, 0, 1, 1)"))
    game.step(9)
    assert game.history(["box.x", "n > 1"], to_tick=2).values == {"box.x": [1, 2], "n > 1": [0, 1]}
    assert refusal("diverged", game.history, "box.x").data["tick"] == 6


SCENES = """
import pygame, sys
class World:
    age = 0
    def update(self):
        if pygame.event.get(pygame.QUIT): sys.exit()
        self.age += 1
        assert self.age < 99
        return self.age < 4
class Flash:
    def show(self): pygame.display.flip()
class Game:
    def main(self):
        self.world, clock = World(), pygame.time.Clock()
        while True:
            clock.tick(50)
            if self.world.update(): Flash().show() if self.world.age == 2 else pygame.display.flip()
pygame.init(); pygame.display.set_mode((64, 64)); Game().main()
"""


def test_self_keeps_its_meaning_whichever_function_ends_the_tick(launch_game, tmp_path):
    (script := tmp_path / "game.py").write_text(SCENES)
    game, age = launch_game(script), "self.world.age"
    watching = game.add_break(f"{age} < 0")
    trace = game.trace(age, ticks=6)
    assert trace.values[age][:2] == [2, 3] and trace.values[age][-1] == game.get(age)
    assert game.history(age).values == trace.values
    assert game.why(age).new == game.get(age)
    assert game.breaks() == [{key: watching[key] for key in watching if key != "value"}]
    refusal("failed", game.step, 200)
    assert game.why("self.age").new == game.get("self.age") == 99


def test_why_sees_a_picture_change_and_refuses_what_it_cannot_see(launch_game, tmp_path):
    setup = """
        import types
        plain, red = pygame.Surface((8, 8)), pygame.Surface((8, 8)); red.fill("red")
        screen = pygame.display.set_mode((300, 300))
        hero = types.SimpleNamespace(image=plain, screen=screen)
        mask = pygame.mask.from_surface(red)
    """
    turn = "screen.fill((n, 0, 0))\nif n == 3: hero.image = red"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup))
    game.step(6)
    for expr in ("hero.image", "hero"):
        change = game.why(expr)
        assert (change.tick, change.source) == (3, "if n == 3: hero.image = red")
    assert "Mask holds cannot be seen" in refusal("unsupported", game.why, "mask").message


def test_self_stays_one_scene_where_scenes_share_their_loop(launch_game, tmp_path):
    setup = """
        class Scene:
            def run(self, ticks):
                for tick in range(ticks):
                    pygame.event.get(), pygame.display.flip(), self.update(tick)
        class Dialog(Scene):
            hp = 0
            def update(self, tick): pass
        class Level(Scene):
            hp = 100
            def update(self, tick): tick == 2 and Dialog().run(3)
        Level().run(99)
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup))
    refusal("unmet", game.step, 8, until="self.hp <= 0")
    assert game.history("self.hp").values == {"self.hp": [100] * 8}


def test_a_past_that_hangs_on_a_changed_data_file_is_refused(launch_game, tmp_path):
    (data := tmp_path / "hp").write_text("20")
    setup = "deep = [0] * 999 + [int(open('hp').read())]"
    script = write_game(tmp_path / "game.py", "deep[-1] = max(0, deep[-1] - 10)", setup)
    game = launch_game(script, cwd=tmp_path, checkpoints=False)
    game.step(5)
    assert game.history("deep[-1]").values == {"deep[-1]": [10, 0, 0, 0, 0]}
    data.write_text("30")
    assert f"{data} has changed" in refusal("diverged", game.history, "deep[-1]").message
    assert game.history("n").values == {"n": [1, 2, 3, 4, 5]}


def test_seven_digits_on_the_tape_do_not_vouch_for_a_large_float(launch_game, tmp_path):
    turn = "if n == 2: stamp = 1.7e9 + os.getpid() / 1e6"
    game = launch_game(write_game(tmp_path / "game.py", turn, "stamp = 0.0"))
    game.step(3)
    assert "in the replay" in refusal("diverged", game.history, "stamp").message


def test_the_recording_goes_on_after_an_interrupt_that_the_game_catches(launch_game, tmp_path):
    setup = """
        import crafter_debug as debug
        session = debug.Session()
        while True:
            try:
                debug.pump(wait=60)
            except KeyboardInterrupt:
                open("caught", "w").close()
            n += debug.advance()
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), cwd=tmp_path)
    for n in range(1, 11):  # Each comes just as the pump goes back to sleep.
        game.step()
        assert game.get("n") == n
        os.kill(game.status()["pid"], signal.SIGINT)
        eventually((tmp_path / "caught").exists)
        (tmp_path / "caught").unlink()
    game.step(2)
    assert game.history("n").values == {"n": [*range(1, 13)]}


def test_a_replay_whose_calls_are_out_of_step_has_diverged(launch_game, tmp_path):
    setup = """
        import crafter_debug as debug
        session = debug.Session()
        while True:
            debug.pump(wait=60)
            if n == 2 and os.path.exists("more") and debug.pump() is None: n += debug.advance()
            n += debug.advance()
    """
    game = launch_game(write_game(tmp_path / "game.py", setup=setup), cwd=tmp_path)
    game.step(9)
    (tmp_path / "more").touch()
    assert "out of step" in refusal("diverged", game.seek, 6).message
