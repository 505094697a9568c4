"""A game may be launched with a home folder of its own, so that its saves go there."""

from support import write_game


def test_the_launcher_finds_a_game_that_has_another_home(launch_game, tmp_path, monkeypatch):
    monkeypatch.delenv("CRAFTER_DEBUG_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    game = launch_game(write_game(tmp_path / "game.py"), env={"HOME": str(tmp_path / "other")})
    assert game.get("os.path.expanduser('~')") == str(tmp_path / "other")
