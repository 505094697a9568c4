"""`explore`, which starts the game again for each trial."""

from pathlib import Path

from support import eventually, write_game

import crafter_debug as debug


def test_it_finds_a_crash_and_changes_no_file(pythons):
    tick = "assert not pygame.key.get_pressed()[pygame.K_x]"
    script = write_game(Path("game.py"), tick, "open('save.txt', 'w').close()")
    how = {"seconds": 600, "jobs": 1, "seed": 1, "hang_after": 120, "most_findings": 1}
    found = debug.explore(script, **how)
    [crash] = found
    assert crash.kind == "crash" and crash.gif is not None and crash.test.exists()
    assert "slower" in found.notices[0]
    assert sorted(path.name for path in Path().iterdir()) == ["findings", "game.py"]
    eventually(lambda: not pythons())
