"""A game that is run again leaves the user's files alone."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support import ROOT, replay, write_game

from crafter_debug._timetravel.files.paths import Anchors, locate, open_files

WRITES = """
    if n == 1:
        shutil.copy2("save.txt", "Backup.txt")
        shutil.copy2("new.txt", "SAVE.TXT")
        with open("Slots/../save.txt. ", "a") as file: file.write("+")
        with open("\\\\\\\\?\\\\" + os.path.abspath("save.txt"), "a") as file: file.write("+")
        with open(os.devnull, "w") as file: file.write("nothing")
        with open(sys.argv[1], "a") as file: file.write("+")
        pygame.image.save(screen, "slots\\\\Shot.png")
        os.makedirs("SLOTS/Made")
        os.chdir("slots/made")
        Path("deep.txt").write_text("deep")
        names = [os.path.abspath("deep.txt"), str(Path("DEEP.txt").resolve(strict=True))]
        os.chdir("../..")
        seen = [Path(x).read_text() for x in ("Save.txt", "backup.txt", sys.argv[1])]
        seen += [sorted(os.listdir()), os.path.isfile("BACKUP.TXT"), Path("a?b").exists(), *names]
        print(seen)
"""


def contents(*folders):
    files = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.is_file() and path.read_bytes() for path in files}


@pytest.fixture
def elsewhere(tmp_path):
    """A folder on a drive that the game is not on."""
    if ROOT.drive == tmp_path.drive:
        pytest.skip("it needs the checkout and the temporary folder on two drives")
    (ROOT / "build").mkdir(exist_ok=True)
    yield (folder := Path(tempfile.mkdtemp(dir=ROOT / "build")))
    shutil.rmtree(folder)


def test_replays_see_what_the_game_saw_and_change_nothing(launch_game, tmp_path, elsewhere):
    Path("Slots").mkdir()
    for path in (Path("save.txt"), Path("new.txt"), score := elsewhere / "score.txt"):
        path.write_text(path.stem)
    script = write_game(Path("game.py"), WRITES, "import shutil; from pathlib import Path")
    with launch_game(script, args=[score], record=tmp_path / "run.tape") as game:
        game.step(2)
        seen, before = game.get("seen"), contents(Path.cwd(), elsewhere)
        assert seen[:3] == ["new++", "save", "score+"]
        assert game.history(["seen"], from_tick=2).values == {"seen": [seen]}
    assert replay(tmp_path / "run.tape", script, score).stdout.strip() == str(seen)
    assert contents(Path.cwd(), elsewhere) == before
    assert list((tmp_path / "tapes").iterdir()) == []


@pytest.mark.parametrize("name", ["nul", "Slots\\NUL", "CONOUT$", "\\\\.\\pipe\\game"])
def test_a_device_is_no_file(name):
    assert locate(name) is locate(name, follow=False) is None


def test_a_folder_named_like_one_of_linuxs_is_no_device():
    assert locate("C:/dev/game/save.txt") == Path("C:/dev/game/save.txt")


@pytest.mark.parametrize("name", ["Q:/saves/1.txt", "//server/share/saves/1.txt"])
def test_a_tape_keeps_the_drive_of_a_path(name):
    anchors = Anchors(Path.cwd())
    assert anchors.join(*anchors.split(Path(name))) == Path(name)


def test_open_files_have_their_descriptors_and_modes():
    with Path("Written").open("w") as written, Path("Written").open() as read:
        path = Path("Written").resolve()
        assert [x for x in open_files(for_writing=True) if x[0] == path] == [
            (path, written.fileno())
        ]
        assert (path, read.fileno()) in open_files(for_writing=False)
