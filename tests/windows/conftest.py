"""These tests run on a Windows CPython only. `.ci/windows` runs them under Wine."""

import contextlib
import ctypes
import os
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

collect_ignore_glob = [] if sys.platform == "win32" else ["*"]


@pytest.fixture(scope="session", autouse=True)
def desktop():
    """Wine starts its desktop for the first program that needs one, and gives it that one's pipes.

    Whoever read a game's output to its end would then wait for ever.
    """
    ctypes.WinDLL("user32").GetDesktopWindow()


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test has its own descriptors, tapes, temporary files and working folder."""
    for name in ("instances", "tapes", "temp", "My Game"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("CRAFTER_DEBUG_DIR", str(tmp_path / "instances"))
    monkeypatch.setenv("CRAFTER_DEBUG_TAPES", str(tmp_path / "tapes"))
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setenv("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if not hasattr(ctypes.WinDLL("kernel32"), "CopyFile2"):
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("wine")), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path / "My Game")


@pytest.fixture
def pythons():
    """Lists the Python processes that have begun during the test, and still run."""

    def running():
        found = set()
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if "python.exe" in (command := " ".join(psutil.Process(pid).cmdline())):
                    found.add((pid, command))
        return found

    before = running()
    return lambda: running() - before
