"""Running a game again changes none of the user's files."""

import dbm.dumb
import shelve
import socket
import textwrap
import zipfile

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, edit, eventually, python, refusal, replay, write_game


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    return home


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file()
        and (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }


BUSY = """
    import bz2, glob, json, pathlib, shelve, shutil, tempfile, zipfile
    best = int(open("best.txt").read())
    print(best, os.listdir("levels"), os.path.exists("saves"), glob.glob("levels/*.map"))
"""
CHORES = """
    if n == 2:
        with open("best.txt", "w") as file: file.write(str(best + 1))
        with open("play.log", "a") as file: file.write("played\\n")
        os.makedirs("saves/slot")
        with tempfile.NamedTemporaryFile("w", dir="saves", delete=False) as file: file.write("save")
        os.replace(file.name, "saves/slot/one")
        pygame.image.save(screen, "saves/shot.png")
        with tempfile.NamedTemporaryFile() as file, bz2.open("saves/z", "w") as packed: pass
    if n == 4:
        os.rename("levels", "old")
        pathlib.Path("old/b.map").unlink()
        shutil.copytree("old", "copy")
        shutil.rmtree("junk")
    if n == 6:
        print([(root, sorted(files)) for root, _, files in sorted(os.walk("."))])
        print(open("best.txt").read(), open("play.log").read(), open("copy/a.map").read())
        print(pygame.image.load("saves/shot.png").get_size(), os.path.getsize("saves/slot/one"))
"""


def test_a_replay_sees_the_files_as_they_were_and_changes_none(home, tmp_path):
    for name in ("levels/a.map", "levels/b.map", "junk/deep/x", "play.log"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(name)
    (home / "best.txt").write_text("7")
    game, tape = write_game(home / "game.py", CHORES, BUSY, ticks=8), tmp_path / "run.tape"
    first = cli("run", "--headless", "--record", tape, game, cwd=home).stdout
    after = contents(home)
    assert (after["best.txt"][0], "junk" in after, "copy/a.map" in after) == (b"8", False, True)
    assert replay(tape, game, cwd=home).stdout == first
    assert contents(home) == after
    moved = home.rename(tmp_path / "elsewhere")
    assert replay(tape, "game.py", cwd=moved).stdout == first
    assert list((tmp_path / "tapes").iterdir()) == []


def test_going_back_and_asking_change_no_file(launch_game, home):
    (score := home / "score").write_text("0")
    turn = "best = int(open('score').read()) + 1\nwith open('score', 'w') as f: f.write(str(best))"
    game = launch_game(write_game(home / "game.py", turn), cwd=home)
    game.step(5)
    assert game.history("best").values == {"best": [1, 2, 3, 4, 5]}
    game.step()
    before = contents(home)
    game.seek(2)
    assert game.step(9, tap="a", get="best").values == {"best": 11}
    assert game.why("best").old == 10
    assert (contents(home), score.read_text()) == (before, "6")


def test_what_the_game_had_yet_to_flush_is_not_lost_to_a_rewind(launch_game, home):
    script = write_game(home / "game.py", "log.write(f'{n} ')", "log = open('log', 'w')")
    game = launch_game(script, cwd=home)
    game.step(3)
    game.restart()
    assert (home / "log").read_text() == "1 2 3 "


def test_a_listing_keeps_its_order_and_its_names(home, tmp_path):
    setup = "import pathlib\nprint(os.listdir(), [x.name for x in pathlib.Path().glob('*')])"
    for name in "qwerty":
        (home / name).touch()
    game, tape = write_game(home / "game.py", setup=setup, ticks=1), tmp_path / "run.tape"
    first = cli("run", "--headless", "--record", tape, game, cwd=home).stdout
    (home / "added").touch()
    assert replay(tape, game, cwd=home).stdout == first


@pytest.mark.parametrize(
    ("effect", "named"),
    [
        ("import sqlite3; sqlite3.connect('/proc/self/cwd/db').close()", "sqlite database /proc"),
        ("import subprocess; subprocess.run(['touch', 'db'])", "subprocess touch db"),
        ("import socket; socket.create_connection(('127.0.0.1', {port})).close()", "socket"),
    ],
)
def test_what_cannot_be_contained_needs_a_flag(launch_game, home, tmp_path, effect, named):
    with socket.create_server(("127.0.0.1", 0)) as server:
        turn = f"if n == 3: {effect.format(port=server.getsockname()[1])}"
        script, tape = write_game(home / "game.py", turn), tmp_path / "run.tape"
        with launch_game(script, cwd=home, record=tape) as game:
            game.step(5)
            assert (game.why("n").tick, game.history("n", to_tick=2).ticks) == (5, [1, 2])
            for verb in (lambda: game.why("n", before=4), lambda: game.history("n")):
                message = refusal("unsupported", verb).message
                assert (
                    named in message and "tick 3" in message and "--allow-side-effects" in message
                )
            assert game.why("n", before=4, allow_side_effects=True).tick == 3
            assert "At tick 3 the game" in game.restart()["notice"]
            assert game.seek(4)["checkpoint"] == 3
            edit(script, "n += 1", "n += 1  # So that it runs from its first line.")
            assert named in refusal("unsupported", game.rewind, 1).message
            assert game.rewind(1, allow_side_effects=True)["tick"] == 3
        assert named in replay(tape, script, cwd=home, status=1).stderr
        replay(tape, "--allow-side-effects", script, cwd=home)


def test_an_effect_that_is_not_on_the_tape_is_stopped(launch_game, home):
    turn = "if n == 5: os.system('touch db')\nif n == 7: posix.open('db', os.O_CREAT)"
    game = launch_game(write_game(home / "game.py", turn, "import posix"), cwd=home)
    game.step(2)
    game.restart()
    assert "--allow-side-effects" in refusal("failed", game.step, 9).message
    game.restart()
    game.set("n", 5)
    assert "sandbox" in refusal("failed", game.step, 9).message
    assert not (home / "db").exists()


def test_harmless_things_need_no_flag(launch_game, home):
    setup = """
        import asyncio, ctypes.util, platform, sqlite3, warnings
        warnings.simplefilter("ignore")
        pygame.font.SysFont("arial", 9), ctypes.util.find_library("c"), platform.processor()
        sqlite3.connect(":memory:"), asyncio.run(asyncio.sleep(0)), open(os.devnull, "w")
    """
    assert launch_game(write_game(home / "game.py", setup=setup)).restart()["tick"] == 0


PLAYER = """
    import ast, os, shutil, sys
    from pathlib import Path
    from crafter_debug._platform.patches import Patches
    from crafter_debug._timetravel.files import listings, sandbox, paths, redirect

    class NoTape:
        following = False
        def is_games(self): return False

    def see():
        return sorted(
            (root, sorted(folders), [(x, Path(root, x).read_text()) for x in sorted(files)])
            for root, folders, files in os.walk(".")
        )

    def play(steps):
        for step, a, b in steps:
            try:
                match step:
                    case "w" | "a" | "x" | "r+":
                        with open(a, step) as file: file.write(b)
                    case "rename": os.rename(a, b)
                    case "rmtree": shutil.rmtree(a)
                    case _: getattr(os, step)(a)
                yield "done", see()
            except OSError as error:
                yield type(error).__name__, see()

    for number, steps in enumerate(ast.literal_eval(sys.stdin.read())):
        outcomes = []
        for side in ("real", "overlaid"):
            (folder := Path(sys.argv[1], f"{number}-{side}", "d")).mkdir(parents=True)
            os.chdir(folder.parent)
            Path("f").write_text("f"), Path("d/f").write_text("df")
            before, patches = see(), Patches()
            if side == "overlaid":
                scratch = sandbox.Sandbox(Path(sys.argv[1], f"{number}-scratch"))
                redirect.Redirect(scratch, patches)
                listings.Listings(NoTape(), patches, paths.Anchors(folder), bool, scratch)
            outcomes.append(list(play(steps)))
            patches.undo()
        assert see() == before, steps
        for step, real, overlaid in zip(steps, *outcomes):
            assert real == overlaid, (steps, step, real, overlaid)
"""


def test_the_sandbox_behaves_as_a_disk_does(tmp_path):
    paths = st.sampled_from(["f", "g", "d", "e", "d/f", "d/g", "d/e", "e/f", "d/e/f", "./g"])
    verbs = st.sampled_from(["w", "a", "x", "r+", "rename", "remove", "mkdir", "rmdir", "rmtree"])
    cases = []

    @settings(max_examples=150)
    @given(st.lists(st.tuples(verbs, paths, paths), min_size=3, max_size=8))
    def gather(steps):
        cases.append(steps)

    gather()
    python(textwrap.dedent(PLAYER), str(tmp_path), input=repr(cases))


def test_a_shelf_and_an_archive_that_were_open_are_whole_after_a_rewind(launch_game, home):
    with shelve.Shelf(dbm.dumb.open(home / "save")) as save:
        save["scores"] = [0]
    setup = """
        import dbm.dumb, shelve, zipfile
        save, log = shelve.Shelf(dbm.dumb.open("save")), zipfile.ZipFile("log", "w")
    """
    turn = "save['scores'] += [n] * 300; log.writestr(str(n), '')"
    game = launch_game(write_game(home / "game.py", turn, setup), cwd=home)
    game.step(3)
    game.rewind(1)
    with shelve.Shelf(dbm.dumb.open(home / "save")) as save, zipfile.ZipFile(home / "log") as log:
        assert (len(save["scores"]), log.namelist()) == (901, ["1", "2", "3"])


def test_what_the_game_makes_for_itself_can_be_loaded_again(launch_game, home):
    setup = """
        import shutil, tempfile, wave
        os.chdir(folder := tempfile.mkdtemp(dir="."))
        with wave.open("beep.wav", "w") as file:
            file.setparams((1, 2, 8000, 0, "NONE", "")), file.writeframes(bytes(800))
        shutil.copy(os.path.join(pygame.__path__[0], "freesansbold.ttf"), "font.ttf")
        sound, font = pygame.mixer.Sound("beep.wav"), pygame.font.Font("font.ttf", 9)
        pygame.mixer.music.load("beep.wav"), sound.play()
        seen = os.getcwd(), sorted(os.listdir("..")), len(open("../game.py").read())
        os.chdir(".."), shutil.rmtree(folder)
    """
    game = launch_game(write_game(home / "game.py", setup=setup), cwd=home)
    seen = game.get("seen")
    game.restart()
    assert game.get("seen") == seen
    assert "only in the sandbox" in game.exec("open('dump', 'w').close()")["notice"]
    assert game.status()["tape"]["overlaid"] == [str(home / "dump")]


def test_running_again_leaves_no_subprocess_behind(launch_game, home):
    nap = f"import time; time.sleep(600) # {home}"
    setup = f"import subprocess; child = subprocess.Popen([sys.executable, '-c', {nap!r}])"
    game = launch_game(write_game(home / "game.py", setup=setup), allow_side_effects=True)
    game.step(2)
    game.why("n")
    game.rewind(1)
    eventually(
        lambda: sum(nap in (x.info["cmdline"] or ()) for x in psutil.process_iter(["cmdline"])) == 1
    )


def test_no_way_of_writing_gets_past_the_sandbox(launch_game, home):
    setup = """
        import crafter_debug, gc, io, pathlib, py_compile, weakref
        from pygame.imageext import save_extended
        crafter_debug.command(pathlib.Path("by_command").write_text, name="write")
        def cycle():
            ring = type("Ring", (), {})(); ring.me = ring
            weakref.finalize(ring, pathlib.Path("by_collector").write_text, "x")
        def write_all():
            with io.FileIO("by_fileio", "w") as file: file.write(b"x")
            assert type(file) is io.FileIO and file.name == "by_fileio"
            py_compile.compile("game.py", "by_compiler", doraise=True)
            save_extended(screen, "by_imageext.png")
            os.mkfifo("by_mkfifo")
            with open("kept") as file:
                os.fchmod(file.fileno(), 0o400), os.utime(file.fileno(), (1, 1))
            return sorted(x for x in os.listdir() if x.startswith("by_")), os.stat("kept")[::8]
        gc.disable()
        held = type("Held", (), {})()
        weakref.finalize(held, pathlib.Path("by_set").write_text, "x").atexit = False
    """
    (kept := home / "kept").touch(0o644)
    game = launch_game(write_game(home / "game.py", setup=setup), cwd=home)
    game.restart()
    before = contents(home)
    game.call("write", "x")
    game.exec("cycle(); held = None")
    game.find("Ring")  # It collects garbage, under our own frames.
    names, (mode, modified) = game.exec("write_all()")["value"]
    ways = ["collector", "command", "compiler", "fileio", "imageext.png", "mkfifo", "set"]
    assert (names, mode & 0o777, modified) == ([f"by_{way}" for way in ways], 0o400, 1)
    game.close()
    assert (contents(home), kept.stat().st_mode & 0o777) == (before, 0o644)


def test_a_database_whose_name_a_statement_works_out_needs_the_flag(launch_game, home):
    setup = """
        import sqlite3
        (db := sqlite3.connect(":memory:")).set_authorizer(lambda *what: 0)
        def attach(): db.execute("attach 'd' || 'b' as save")
    """
    script = write_game(home / "game.py", "if n == 2: attach()", setup)
    game = launch_game(script, cwd=home)
    game.restart()
    assert "--allow-side-effects" in refusal("failed", game.step, 3).message
    unseen = "sqlite3.Cursor.execute.__wrapped__(db.cursor(), 'vacuum into ?', ['db'])"
    assert "authoriz" in refusal("failed", game.exec, unseen).message
    assert not (home / "db").exists()
    (game := launch_game(script, cwd=home)).step(3)
    assert "opened the sqlite database" in refusal("unsupported", game.history, "n").message


def test_the_classes_that_load_files_are_the_same_classes_in_a_replay(launch_game, home):
    setup = """
        import abc
        class Label(pygame.font.Font, abc.ABC): pass
        facts = type(pygame.font.SysFont(None, 9)) is pygame.font.Font, Label(None, 9).size("")[0]
    """
    game = launch_game(
        write_game(
            home / "game.py",
            setup="import warnings; warnings.simplefilter('ignore')\n" + textwrap.dedent(setup),
        )
    )
    game.restart()
    assert game.get("facts") == [True, 0]
