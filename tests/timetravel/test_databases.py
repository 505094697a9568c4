"""sqlite and dbm files go through the sandbox, and running a game again changes none of them."""

import contextlib
import importlib.util
import shelve
import shutil
import sqlite3
from pathlib import Path

import pytest
from support import OFTEN, cli, refusal, replay, write_game

from crafter_debug._protocol.limits import MAX_KEPT_FILE
from crafter_debug._timetravel.files.sqlite_names import DatabaseName, operands_in


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "it's 100% home?").mkdir()
    return home


def contents(folder):
    files = (x for x in folder.rglob("*") if x.is_file() and x.suffix != ".py")
    return {x.name: (x.read_bytes(), x.stat().st_mtime_ns) for x in files}


def ask(database, sql):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("name", "file", "is_read_only"),
    [
        ("save.db", "save.db", False),
        ("file:a%20b%3F.db?cache=shared&mode=ro#x", "a b?.db", True),
        ("file://localhost/a.db?immutable=1", "/a.db", True),
        ("file:///a.db?mode=rwc", "/a.db", False),
        ("file:mode=memory.db", "mode=memory.db", False),
        *((x, "", False) for x in ("", ":memory:", "file:", "file::memory:?cache=shared")),
        *((x, "", False) for x in ("file:a?mode=memory", "file:/a?vfs=memdb")),
    ],
)
def test_the_file_that_a_name_opens(name, file, is_read_only):
    parsed = DatabaseName.parse(name, may_be_uri=True)
    assert (parsed.file, parsed.is_read_only()) == (file, is_read_only)
    assert DatabaseName.parse(name, may_be_uri=False).file == name.removeprefix(":memory:")
    if file:
        moved = DatabaseName.parse(parsed.at(Path("/x/a?#%.db")), may_be_uri=True)
        assert moved == ("/x/a?#%.db", parsed.query)


def test_the_files_that_statements_name():
    sql = """
        select 'x; attach "no" as a', attach as b from vacuum; -- ; attach 'no' as a
        /* ; attach 'no' as a */ ATTACH/**/DATABASE 'it''s' AS a; vacuum; vacuum main into "b";
        attach :name as c; vacuum into ?; attach 'd' || 'b' as d
    """
    found = [(sql[x.start : x.end], x.text, x.parameter) for x in operands_in(sql)]
    assert found == [
        ("'it''s'", "it's", None),
        ('"b"', "b", None),
        (":name", None, "name"),
        ("?", None, "1"),
        ("'d' || 'b'", None, None),
    ]


NATIVE = {"_gdbm": "gnu", "_dbm": "ndbm"}
DBMS = ["dumb", *(name for module, name in NATIVE.items() if importlib.util.find_spec(module))]
DBMS += ["sqlite3"] * bool(importlib.util.find_spec("dbm.sqlite3"))
EVERY_WAY = f"""
    import importlib, pathlib, shelve, sqlite3
    from sqlite3 import connect
    class Own(sqlite3.Connection): pass
    def count(db, table="t"):
        db.execute(f"create table if not exists {{table}} (x)")
        db.execute(f"insert into {{table}} values (1)"), db.commit()
        return db.execute(f"select count(*) from {{table}}").fetchone()[0]
    wal, memory = connect("wal"), connect(":memory:", uri=True)
    wal.execute("pragma journal_mode = wal")
    memory.executescript("attach 'quoted' as a; attach 'file:uri%20too?mode=rwc' as b")
    memory.execute("attach ? as c", ["bound"]), memory.execute("attach :x as d", {{"x": "named"}})
    others = [
        connect(pathlib.Path("path")), sqlite3.Connection(b"class"), connect("link", factory=Own),
        connect(database="file:uri?mode=rwc", uri=True), connect("crashed"),
    ]
    modules = [importlib.import_module(f"dbm.{{name}}") for name in {DBMS}]
    shelves = [shelve.Shelf(x.open(x.__name__, "c"), writeback=True) for x in modules]
    try: connect("no/such/folder")
    except sqlite3.OperationalError as error: print(error)
    pending = connect("pending")
    pending.executescript("pragma cache_size = 1; create table if not exists t (x)")
"""
TURN = """
    for shelf in shelves: shelf.setdefault("turns", []).append(n)
    pending.execute("insert into t values (zeroblob(50000))")
    counts = [*map(count, [wal, *others]), *(count(memory, f"{x}.t") for x in "abcd")]
    counts += [len(shelf["turns"]) for shelf in shelves]
    wal.execute(f"vacuum into 'vacuumed {counts[0]}'"), wal.backup(connect("backup"))
    seen = connect("file:backup?mode=ro", uri=True).execute("select count(*) from t").fetchone()[0]
    print(counts, seen)
"""


def leave_as_after_a_crash(database):
    """With one row, and a journal that rolls a second one back."""
    with contextlib.closing(sqlite3.connect(database.with_name("before"))) as connection:
        connection.executescript("create table t (x); insert into t values (1)")
        connection.executescript("pragma cache_size = 1; begin; insert into t select zeroblob(1e6)")
        for suffix in ("", "-journal"):
            Path(f"{database}{suffix}").write_bytes(
                Path(f"{database.parent}/before{suffix}").read_bytes()
            )


def test_no_way_to_open_a_database_needs_the_flag_or_changes_the_real_one(
    launch_game, home, tmp_path
):
    leave_as_after_a_crash(home / "crashed")
    (home / "link").symlink_to("linked")
    script, tape = write_game(home / "game.py", TURN, EVERY_WAY), tmp_path / "run.tape"
    with launch_game(script, cwd=home, record=tape) as game:
        counts = game.step(3, get="counts").values["counts"]
        assert counts == [3, 3, 3, 3, 3, 4, 3, 3, 3, 3, *[3] * len(DBMS)]
        before = contents(home)
        assert {"wal-wal", "wal-shm", "pending-journal", "uri too", "linked"} <= before.keys()
        assert game.history("seen").values == {"seen": [1, 2, 3]}
        assert contents(home) == before
        game.rewind(1)
        assert "not committed to" in str(game.log()["entries"])
        # The shelves are closed as the first generation ends.
        is_shelf = lambda name: name.startswith("dbm.")  # noqa: E731
        after = contents(home)
        assert all(after[name] == before[name] for name in before if not is_shelf(name))
        assert game.step(3, tap="a", get="counts").values["counts"] == [x + 2 for x in counts]
        game.quit()
    [saved] = (tmp_path / "run.tape.saves").rglob("wal")
    copied_back = shutil.copytree(home, tmp_path / "copied back")
    shutil.copytree(saved.parent, copied_back, dirs_exist_ok=True)
    assert ask(copied_back / "wal", "select count(*) from t") == [(5,)]
    assert contents(home) == after
    assert ask(home / "pending", "select count(*) from t") == [(0,)]
    with shelve.open(home / f"dbm.{DBMS[-1]}") as shelf:
        assert shelf["turns"] == [1, 2, 3]
    ask(home / "path", "delete from t")  # The tape has it as it was.
    after = contents(home)
    assert f"{counts} 3" in replay(tmp_path / "run.old-1.tape", script, cwd=home).stdout
    assert contents(home) == after


HELD_OPEN = """
    import sqlite3
    os.mkdir("saves")
    db = sqlite3.connect("file:saves/db?cache=private", 1, uri=True, isolation_level="IMMEDIATE")
    db.executescript("pragma foreign_keys = on; create table t (id integer primary key, x)")
    db.create_function("twice", 1, lambda x: 2 * x)
    db.row_factory, cursor = sqlite3.Row, db.cursor()
    second, before, is_saving = sqlite3.connect("saves/db"), None, True
    def facts():
        counters = db.execute("select total_changes(), changes(), last_insert_rowid()").fetchone()
        total = second.execute("select sum(x) from t").fetchone()[0]
        return *counters, total, db.execute("pragma foreign_keys").fetchone()["foreign_keys"]
"""
SAVE = """
    if is_saving:
        before = facts()
        cursor.execute("insert into t values (?, twice(?))", (100 + n, n))
        db.execute("update t set x = x"), db.commit()
"""


def test_a_connection_that_stays_open_is_opened_again_in_a_copy(launch_game, home):
    game = launch_game(write_game(home / "game.py", SAVE, HELD_OPEN), cwd=home, env=OFTEN)
    live = game.trace("before", ticks=12).values
    # A copy that knew the real name would take this journal for that of a crash.
    game.exec(
        "db.execute('pragma cache_size = 1'); db.execute('insert into t select 0, zeroblob(1e6)')"
    )
    before = contents(home)
    assert before.keys() == {"db", "db-journal"}
    assert game.history("before").values == live
    assert live["before"][10] == [65, 10, 110, 110, 1]
    assert game.seek(6)["checkpoint"] == 5
    game.step(11, tap="a")
    assert game.rewind(1)["checkpoint"] == 15
    assert game.get("facts(), db.isolation_level") == [[152, 16, 116, 272, 1], "IMMEDIATE"]
    assert contents(home) == before
    # Where a new connection would not be like the old one, `status` says why there is none.
    game.exec("second.close(); is_saving = False")
    for code, reason in {
        "db.execute('begin')": "is in a transaction",
        "rows = db.execute('select * from t')": "has not fetched all the rows",
        "db.execute('create temp table u (x)')": "has made something temporary",
        "db.execute('pragma locking_mode = exclusive')": "has set PRAGMA locking_mode",
        "db.execute('attach \"\" as other')": "has attached another",
        "db.set_trace_callback(len)": "has called set_trace_callback",
        "rows = open('saves/db', 'rb')": "opened it in another way too",
        "db.execute('pragma journal_mode = wal').fetchall()": "WAL mode",
    }.items():
        game.exec(f"rows = None; db.close(); db = sqlite3.connect('saves/db'); {code}")
        game.step(5)
        said = game.status()["checkpoints"]["reason"]
        assert f"{home / 'saves/db'} open" in said and reason in said
    game.exec("db.executescript('pragma journal_mode = off; begin; delete from t')")
    assert refusal("busy", game.restart).data == {"files": [str(home / "saves/db")]}
    assert contents(home) == before


def test_a_database_that_is_too_large_is_named_and_no_journal_removes_a_real_file(home, tmp_path):
    leave_as_after_a_crash(home / "crashed")
    (precious := home / "precious").write_text("text")
    name, journal = bytes(precious), (home / "crashed-journal").read_bytes()
    ending = len(name).to_bytes(4) + sum(name).to_bytes(4) + journal[:8]
    (home / "crashed-journal").write_bytes(journal + bytes(4) + name + ending)
    ask(home / "db", f"create table t as select zeroblob({MAX_KEPT_FILE})")
    turn = """
        (db := sqlite3.connect("db")).execute("insert into t values (random())"), db.commit()
        rows = db.execute("select count(*) from t").fetchone()[0]
    """
    setup = """
        import contextlib, sqlite3
        with contextlib.suppress(OSError): sqlite3.connect("crashed").execute("select * from t")
    """
    script = write_game(home / "game.py", turn, setup, ticks=1)
    cli("run", "--headless", "--record", tape := tmp_path / "run.tape", script, cwd=home)
    assert not precious.exists()  # That is how sqlite ends a transaction on several files.
    precious.write_text("text")
    before, said = contents(home), replay(tape, script, cwd=home, status=1).stderr
    assert f"{home / 'db'}, which the game read at tick 1," in said and "SQL has random()" in said
    assert "whose journal would remove" in said
    assert contents(home) == before


def test_an_idle_database_that_the_game_has_copied_holds_up_no_rewind(launch_game, tmp_path):
    turn = """
        if n == 2:
            open("template.db", "w").close(); shutil.copy("template.db", "save.db")
            db = sqlite3.connect("save.db"); db.execute("create table t(v)"); db.commit()
    """
    script = write_game(tmp_path / "game.py", turn, "import shutil, sqlite3")
    game = launch_game(script, cwd=tmp_path)
    game.step(5)
    assert game.rewind(1)["tick"] == 4
