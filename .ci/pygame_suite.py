"""Runs pygame-ce's own tests under `python` and under `crafter-debug run`.

It fails if a test passes under `python` and not under `run`, unless it is listed in `DIFFERENT`;
and if one that is listed passes under both. Arguments name other modules to compare.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

MODULES = [f"pygame.tests.{x}_test" for x in ("event", "time", "key", "mouse", "display", "font")]
DIFFERENT = {
    "pygame.tests.time_test.TimeModuleTest.test_multiple_timers": (
        "It wants events within 4 ms of their time from a loop that never draws. Each turn of "
        "such a loop is a tick, which lasts 1/60 s."
    ),
}
#: A test that measures real time can fail by chance, so a difference must show this often.
ATTEMPTS = 3
PATIENCE = 300
PYTHON = [sys.executable]
RUN = [sys.executable, "-m", "crafter_debug", "run", "--headless"]


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for part in suite:
        if isinstance(part, unittest.TestSuite):
            yield from cases_in(part)
        elif "interactive" not in getattr(part, "__tags__", ()):  # Those ask a person.
            yield part


class Passes(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.passed: list[str] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed.append(test.id())


def run_here(module: str, report: str) -> None:
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(module))
    unittest.TestSuite(cases_in(suite)).run(result := Passes())
    # A subtest's id is its test's, then its parameters.
    failures = {test.id().split()[0]: text for test, text in result.failures + result.errors}
    Path(report).write_text(json.dumps([result.passed, failures]))


def run_under(command: list[str], module: str) -> tuple[set[str], dict[str, str]]:
    """The tests that passed, and the tracebacks of those that failed."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        environment = os.environ | {
            "SDL_VIDEODRIVER": "offscreen",  # as `--headless` has them
            "SDL_AUDIODRIVER": "dummy",
            "CRAFTER_DEBUG_DIR": str(Path(folder, "instances")),
            "CRAFTER_DEBUG_TAPES": str(Path(folder, "tapes")),
        }
        done = subprocess.run(
            [*command, Path(__file__).resolve(), "--here", module, report],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
        )
        if done.returncode or not report.exists():
            sys.exit(f"{module} ended with {done.returncode}:\n{done.stderr.decode()[-3000:]}")
        passed, failures = json.loads(report.read_text())
    return set(passed), failures


def compare(module: str) -> list[str]:
    """What is wrong."""
    expected, _ = run_under(PYTHON, module)
    if not expected:
        return [f"No test of {module} passes under python."]
    missing, listed = expected - DIFFERENT.keys(), expected & DIFFERENT.keys()
    for _ in range(ATTEMPTS):
        passed, failures = run_under(RUN, module)
        missing -= passed
        listed &= passed
        if not missing and not listed:
            break
    print(
        f"{module}: {len(expected)} pass under python, {len(expected & passed)} of them under run"
    )
    return [
        *(f"{x} fails only under run.\n{failures.get(x, '')}" for x in sorted(missing)),
        *(f"{x} now passes. Take it out of DIFFERENT." for x in sorted(listed)),
    ]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        run_here(*sys.argv[2:])
    else:
        sys.exit("\n".join(x for each in sys.argv[1:] or MODULES for x in compare(each)) or None)
