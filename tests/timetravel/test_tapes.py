"""Tapes as files: the format, damage, what a stranger's may do, and the folder that holds them."""

import io
import os
import zlib

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, WALKER, cli, refusal, replay, write_game

from crafter_debug import DebugError
from crafter_debug._protocol import limits
from crafter_debug._timetravel.tape import store
from crafter_debug._timetravel.tape.reader import TapeReader
from crafter_debug._timetravel.tape.records import VERSION, Original, Segment, Start
from crafter_debug._timetravel.tape.writer import TapeWriter

VERSION_1 = ROOT / "tests/tapes/version-1.tape"


def records_in(path, version=VERSION):
    """By docs/tapes.md alone."""
    head, *chunks = msgpack.Unpacker(io.BytesIO(path.read_bytes()))
    assert head == {"format": "crafter-debug tape", "version": version}
    data = zlib.decompressobj().decompress(b"".join(chunk for _, chunk in chunks))
    return list(msgpack.Unpacker(io.BytesIO(data)))


def write_tape(path, records, version=VERSION):
    chunk = zlib.compress(b"".join(map(msgpack.packb, records)))
    head = {"format": "crafter-debug tape", "version": version}
    path.write_bytes(msgpack.packb(head) + msgpack.packb([zlib.crc32(chunk, version - 1), chunk]))
    return path


def test_a_version_1_tape_plays_for_good(tmp_path):
    done = replay(VERSION_1, "--allow-edits", WALKER, cwd=tmp_path)
    assert done.stdout == (ROOT / "tests/tapes/version-1.txt").read_text()
    assert "found no difference" in done.stderr
    kinds = {record[0] for record in records_in(VERSION_1, version=1)}
    assert kinds == {"start", "source", "engine", "original", "stretch"}
    assert not (tmp_path / "note").exists()


def test_a_version_2_tape_plays_for_good(tmp_path):
    tape = ROOT / "tests/tapes/version-2.tape"
    done = replay(tape, ROOT / "tests/games/version_2.py", cwd=tmp_path)
    assert done.stdout == tape.with_suffix(".txt").read_text()
    assert "found no difference" in done.stderr
    assert not (tmp_path / "scores.db").exists()


def test_a_truncated_tape_plays_what_it_has_and_says_so(tmp_path):
    (cut := tmp_path / "cut.tape").write_bytes(VERSION_1.read_bytes()[:-20])
    assert "truncated" in replay(cut, "--allow-edits", WALKER, status=1).stderr


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:60], "truncated"),
        (lambda data: data[:-30] + bytes(10) + data[-20:], "damaged after tick"),
        (lambda data: data.replace(b"version\x01", b"version\x7f"), "Upgrade crafter-debug"),
        (lambda data: WALKER.read_bytes(), "not a tape"),
    ],
)
def test_a_tape_that_cannot_be_played_is_refused_with_the_reason(tmp_path, change, said):
    (tape := tmp_path / "bad.tape").write_bytes(change(VERSION_1.read_bytes()))
    done = replay(tape, "--allow-edits", WALKER, status=1)
    assert said in done.stderr and "Traceback" not in done.stderr


@given(st.data())
def test_no_damage_goes_unnoticed(tmp_path, data):
    whole = VERSION_1.read_bytes()
    at, flip = data.draw(st.integers(0, len(whole) - 1)), data.draw(st.integers(1, 255))
    (tape := tmp_path / "bad.tape").write_bytes(
        whole[:at] + bytes([whole[at] ^ flip]) + whole[at + 1 :]
    )
    try:
        assert TapeReader(tape).summarize().is_truncated
    except DebugError as error:
        assert str(tape) in error.message


def test_any_text_survives_a_tape(tmp_path):
    odd = "caf\xe9 \udc80"
    records = [Start("-1", 0, "", odd, [odd]), Segment(0, 0, {odd: [[odd], 1]}, [], None)]
    (writer := TapeWriter(VERSION, pytest.fail)).begin(tmp_path / "odd.tape", None)
    for record in records:
        writer.add(record)
    writer.close()
    assert list(TapeReader(tmp_path / "odd.tape")) == records


def test_a_tape_chooses_neither_the_program_nor_a_real_path(tmp_path):
    game = write_game(tmp_path / "game.py", setup="import rules; print(rules.WHO)", ticks=1)
    (tmp_path / "rules.py").write_text("WHO = 'mine'")
    cli("run", "--headless", "--record", tape := tmp_path / "run.tape", game)
    start, *rest = records_in(tape)

    def holding(anchor, parts, content=b"WHO = 'theirs'"):
        return write_tape(tape, [start, ["original", anchor, parts, "file", content, 0.0], *rest])

    assert "WHO = 'theirs'" in replay(holding("program", ["rules.py"]), game, status=1).stderr
    assert replay(tape, "--allow-edits", game).stdout == "mine\n"
    replay(holding("root", [*tmp_path.parts[1:], "planted"]), game)
    for parts in (["..", "planted"], [f"{tmp_path}/planted"], ["a/../../planted"]):
        assert "damaged" in replay(holding("cwd", parts), game, status=1).stderr
    assert list(tmp_path.rglob("planted")) == []


def test_a_tape_that_unpacks_to_too_much_is_refused(tmp_path):
    tape = write_tape(tmp_path / "big.tape", [bytes(2**26)])
    assert "damaged" in refusal("bad_request", TapeReader(tape).summarize).message


def test_record_replaces_only_a_tape(tmp_path):
    game = write_game(tmp_path / "game.py", ticks=1)
    source = game.read_text()
    game.write_text(source := f"# Notes on the crafter-debug tape of the boss bug\n{source}")
    assert "is not a tape" in cli("run", "--record", game, game, status=1).stderr
    assert "no folder" in cli("run", "--record", tmp_path / "no/x", game, status=1).stderr
    for _ in range(2):
        cli("run", "--headless", "--record", tape := tmp_path / "run.tape", game)
    assert "tape to replay" in replay(tape, "--record", tape, game, status=1).stderr
    assert "own seed" in replay(tape, "--seed", 1, game, status=1).stderr
    assert (game.read_text(), tape.stat().st_mode & 0o777) == (source, 0o600)


def test_the_folder_of_tapes_is_capped_and_spares_what_is_not_ours_or_in_use(tmp_path):
    def make(name, size, age):
        with (path := tmp_path / name).open("wb") as file:
            file.truncate(size)
        os.utime(path, (1000 - age, 1000 - age))
        return name

    size = limits.MAX_TAPE_BYTES
    names = [make(store.tape_name("game", f"{n:08}"), size, n) for n in range(6)]
    kept = [make("mine.tape", 9 * size, 99), store.scratch_folder(tmp_path, "00000005").name]
    (tmp_path / "00000004-99999999.scratch").mkdir()
    store.make_room(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*names[:3], names[5], *kept}


def test_a_full_tape_stops_and_says_so(tmp_path):
    causes = []
    (writer := TapeWriter(VERSION, causes.append)).begin(tmp_path / "full.tape", 2**20)
    for _ in range(3):
        writer.add(Segment(0, 0, {"noise": [os.urandom(2**20), 1]}, [], None))
        writer.flush()
    assert writer.path.stat().st_size < 1.1 * 2**20 and len(causes) == 1 and "1 MiB" in causes[0]


def test_a_game_runs_where_no_tape_can_be_kept(tmp_path, monkeypatch):
    game = write_game(tmp_path / "game.py", "print(n)", ticks=2)
    monkeypatch.setenv("CRAFTER_DEBUG_TAPES", str(game / "tapes"))
    done = cli("run", "--headless", game)
    assert (done.stdout, "CRAFTER_DEBUG_TAPES" in done.stderr) == ("1\n2\n", True)


@pytest.mark.parametrize("sizes", [[limits.MAX_KEPT_FILE + 1], [limits.MAX_KEPT_FILE] * 5])
def test_a_tape_with_more_of_the_games_files_than_a_recording_holds_is_refused(tmp_path, sizes):
    (writer := TapeWriter(VERSION, pytest.fail)).begin(tape := tmp_path / "big.tape", None)
    writer.add(Start("1", 0, "", "", []))
    for size in sizes:
        writer.add(Original("cwd", ["save"], "file", bytes(size)))
    writer.close()
    assert "16 MiB each" in refusal("too_large", TapeReader(tape).summarize).message
