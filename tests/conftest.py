import gc
import math
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, Local, Process, Threaded, cli, compile_host, need, need_module

import crafter_debug as debug
from crafter_debug._core.loop import pump
from crafter_debug._core.registry import Registry
from crafter_debug._session import calls

os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads spin for a while once numpy is imported.

# A run in the background starts with Ctrl-C ignored, and would pass that on to its hosts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-processes", action="store_true", help="skip tests that start a process")


def pytest_configure(config):
    def skip(event, args):
        if event == "subprocess.Popen" and "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip("it starts a process")

    if config.getoption("--no-processes"):
        sys.addaudithook(skip)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here lasts to the end, so no garbage collection needs to look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--no-processes"):  # These would be skipped, but only after their setup.
        items[:] = [x for x in items if not {"launch_game", "start"} & {*x.fixturenames}]


def pytest_xdist_auto_num_workers():
    """More than there are cores, since many tests wait on a game's real time."""
    return min(2 * psutil.cpu_count(), 16)


def pytest_runtest_setup(item):
    if item.get_closest_marker("pyglet"):
        need_module("arcade")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has its own descriptors, tapes and module-level registrations."""
    monkeypatch.setenv("CRAFTER_DEBUG_DIR", str(tmp_path / "instances"))
    monkeypatch.setenv("CRAFTER_DEBUG_TAPES", str(tmp_path / "tapes"))
    monkeypatch.delenv("CRAFTER_DEBUG_INSTANCE", raising=False)
    monkeypatch.setattr(calls, "registry", Registry())
    return tmp_path / "instances"


@pytest.fixture
def budgeted_host():
    """A running session with no socket, pumped by the test."""
    with debug.Session("test", listen=False) as session:
        yield Local(session)


@pytest.fixture
def host(budgeted_host, monkeypatch):
    """Its pump empties the queue, so a request's frame does not depend on the machine's speed."""
    monkeypatch.setattr(pump, "_SECONDS_WHEN_RUNNING", math.inf)
    monkeypatch.setattr(pump, "_SECONDS_WHEN_PAUSED", math.inf)
    return budgeted_host


@pytest.fixture
def live():
    """A listening session, pumped by a thread."""
    with debug.Session("live") as session, Threaded(session) as threaded:
        yield threaded


@pytest.fixture
def start():
    """Starts hosts as processes, and ends them with the test."""
    started = []

    def start(*args, **options):
        started.append(Process(*args, **options))
        return started[-1].await_session()

    yield start
    for process in started:
        process.end()


@pytest.fixture(scope="session")
def xvfb():
    """The name of a display of our own."""
    need(shutil.which("Xvfb"), "Xvfb is not installed")
    ours, theirs = os.pipe()
    command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1400x900x24", "-noreset"]
    with subprocess.Popen(command, pass_fds=[theirs], stderr=subprocess.DEVNULL) as server:
        os.close(theirs)
        with os.fdopen(ours) as announcement:
            yield f":{announcement.readline().strip()}"
        server.terminate()


@pytest.fixture
def screen(xvfb, monkeypatch):
    """Games that the test starts can open real windows."""
    monkeypatch.setenv("DISPLAY", xvfb)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The folder of a C library that has just been built."""
    need(shutil.which("cc"), "there is no C compiler")
    cli("native", "build", "--folder", folder := tmp_path_factory.mktemp("library"))
    return folder


@pytest.fixture(scope="session")
def bounce(library, tmp_path_factory):
    return compile_host(ROOT / "examples/bounce.cpp", library, tmp_path_factory.mktemp("bounce"))
