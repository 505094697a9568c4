"""The cap on the logs that detached games leave."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import PROBE, cli, strict_json

from crafter_debug._run.parent import logs


@pytest.fixture
def old_log(tmp_path, monkeypatch):
    """Makes the log of a process that has ended. A higher number is a later one."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        model = logs.path_for("0" * 8, process.pid)

    def make(number, size=0):
        path = model.with_name(model.name.replace("0" * 8, f"{number:08x}", 1))
        path.touch()
        os.truncate(path, size)
        os.utime(path, (number, number))
        return path

    return make


def test_detach_removes_the_oldest_logs_and_never_a_live_games(old_log):
    made = [old_log(number) for number in range(1, logs.MAX_LOGS + 3)]
    started = cli("run", "--json", "--detach", "--headless", "--paused", PROBE)
    live = Path(strict_json(started.stdout)["result"]["log"])
    try:
        assert [path for path in made if not path.exists()] == made[:2]
        os.utime(live, (0, 0))
        logs.prune()
        assert live.exists() and live.stat().st_mode & 0o077 == 0
    finally:
        cli("quit")


def test_only_files_that_are_certainly_ours_and_unused_count_towards_the_size(old_log, tmp_path):
    half = logs.MAX_LOG_BYTES // 2
    renamed = old_log(1, half).rename(tmp_path / "crafter-debug-kept.log")
    elsewhere = (path := old_log(2, half)).rename(path.with_name(path.name[:-12] + "00000000.log"))
    (link := old_log(3)).unlink()
    link.symlink_to(renamed)
    # Our own pid, but with the start of an earlier process.
    parts = logs.path_for("f" * 8, os.getpid()).name.split("-")
    reused = old_log(4, 1).rename(tmp_path / "-".join([*parts[:4], "1", parts[5]]))
    newest = [old_log(5, half), old_log(6, half)]
    assert reused.exists()
    logs.prune()
    assert set(tmp_path.glob("*.log")) == {renamed, elsewhere, link, *newest}
