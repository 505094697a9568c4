"""A handle, or a local variable at a crash or a line stop, means one object in all of the past."""

import pytest
from support import OFTEN, eventually, refusal, write_game

ENEMIES = """
    class Enemy(pygame.sprite.Sprite):
        def __init__(self, k):
            super().__init__(enemies)
            self.k, self.hp, self.path = k, 10, []  # made
        def update(self):
            if n == 3 * self.k: self.hp -= self.k  # hurt
            if n == 4: self.path.append(n)
            if n == 20 and self.k == 1: self.kill()
            if n == 24 and self.k == 1: self.hp = 0
            done = self.k  # done
            if n == 30 and self.k == 4: 1 / 0
    enemies = pygame.sprite.Group()
    [Enemy(k) for k in range(1, 4)]
"""
TURN = "if n in (7, 8, 22): Enemy({7: 4, 8: 5, 22: 20}[n])\nenemies.update()"


@pytest.fixture(params=[True, False], ids=["checkpoints", "first line"])
def game(request, launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", TURN, ENEMIES)
    return launch_game(script, env=OFTEN, checkpoints=request.param)


def test_self_at_a_crash_is_that_object(game):
    refusal("failed", game.step, 40)
    change = game.why("self.hp")
    assert (change.tick, change.old, change.new, change.source[-4:]) == (12, 10, 6, "hurt")
    made = game.why("self.hp", before=12)
    assert (made.tick, made.initial, made.source[-4:]) == (7, True, "made")
    values = game.history("self.hp", changes=True)
    assert (values.ticks, values.values["self.hp"][1:]) == ([1, 7, 12], [10, 6])


def test_an_edit_is_made_again_with_its_own_names_and_not_the_questions(launch_game, tmp_path):
    setup = ENEMIES + "    import types; self = types.SimpleNamespace(score=0)"
    game = launch_game(write_game(tmp_path / "game.py", TURN, setup))
    game.step(8)
    game.set("self.score", 5)
    refusal("failed", game.step, 40)
    assert game.why("self.hp").tick == 12


def test_a_handle_is_refused_as_busy_while_the_game_hangs(launch_game, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", "while n == 3: time.sleep(0.1)", ENEMIES))
    game.step(2)
    handle = game.find("Enemy")["instances"][0]["handle"]
    game.resume()
    eventually(lambda: game.status()["tick"] == 3)
    assert "cannot say which object" in refusal("busy", game.history, f"{handle}.hp").message
    assert game.history("n").values == {"n": [1, 2]}


def test_handles_and_line_stops(launch_game, tmp_path):
    script = write_game(tmp_path / "game.py", TURN, ENEMIES)
    game = launch_game(script, env=OFTEN)
    game.step(26)
    found = {game.get(f"{x['handle']}.k"): x["handle"] for x in game.find("Enemy")["instances"]}
    assert [game.why(f"{found[k]}.hp").tick for k in (2, 5, 20)] == [6, 15, 22]
    assert (game.get(f"{found[3]}.hp", tick=8), game.why(f"{found[5]}.hp", became="< 9").tick) == (
        10,
        15,
    )
    assert "not been made" in refusal("not_found", game.get, found[20], tick=21).message
    assert (
        game.why(
            game.request("inspect", {"expr": f"{found[2]}.path", "handle": True})["handle"]
        ).tick
        == 4
    )

    then = [x["handle"] for x in game.find("Enemy", tick=11)["instances"]]
    assert [game.get(f"{x}.k", tick=13) for x in then] == [1, 2, 3, 4, 5]
    assert game.why(f"{then[0]}.hp", before=19).tick == 3
    assert "gone by then" in refusal("not_found", game.get, then[0], tick=25).message
    assert "--tick 11" in refusal("not_found", game.get, then[0]).message

    line = next(at for at, x in enumerate(script.read_text().splitlines(), 1) if "# done" in x)
    game.add_break(at=f"{script}:{line}", condition="self.k == 3")
    game.step()
    change = game.why("self.hp")
    assert (change.tick, change.new, change.unfinished) == (9, 7, 27)


def test_a_dict_whose_making_is_not_seen_gets_no_answer_from_before_its_first_sight(
    launch_game, tmp_path
):
    setup = """
        def hit(enemy):
            if n in (8, 17): enemy["hp"] -= 5
            assert n < 22 or enemy is not enemies[0]
        enemies = [{"hp": 99}]
    """
    turn = "if n == 6: enemies.append({'hp': 20})\nif n == 9: del enemies[0]\nhit(enemies[-1])"
    game = launch_game(write_game(tmp_path / "game.py", turn, setup), env=OFTEN)
    refusal("failed", game.step, 30)
    assert game.why("enemy['hp']").tick == 17
    refusal("unsupported", game.why, "enemy['hp']", became="< 20")
    refusal("unsupported", game.why, "enemy['hp']", before=17)
