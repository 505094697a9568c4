"""An old checkpoint gives up the memory of its picture, and a copy of it has the picture again."""

import psutil
from support import OFTEN, eventually, write_game


def test_old_checkpoints_are_packed_before_any_is_given_up(launch_game, tmp_path):
    setup = "screen = pygame.display.set_mode((1600, 1200)); screen.fill('blue')"
    turn = "n % 5 == 3 and screen.fill((n, 0, 0))"
    script = write_game(tmp_path / "game.py", turn, setup)
    game = launch_game(script, env=OFTEN, checkpoint_memory=100)
    game.step(130)

    def sizes():
        copies = psutil.Process(game.status()["pid"]).children()
        return [copy.memory_info().rss for copy in copies if copy.status() != "zombie"]

    def is_one_packed():
        try:
            return max(found := sizes()) - min(found) > 6 * 2**20
        except psutil.Error:  # One has just been thinned out.
            return False

    eventually(is_one_packed)
    eventually(lambda: game.status()["checkpoints"]["bytes"] < 100 * 2**20)
    assert game.get("screen.get_at((800, 600))[:3]", tick=0) == [0, 0, 255]
    assert game.seek(2)["checkpoint"] == 0
    assert game.get("screen.get_at((800, 600))[:3]") == [0, 0, 255]
