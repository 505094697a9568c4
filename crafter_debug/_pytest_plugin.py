"""The pytest plugin. Every test run loads this file, so it imports only pytest."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .testing._games import Game, Launcher

_LAUNCHER: pytest.StashKey[Launcher] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("crafter-debug").addoption(
        "--update-screenshots",
        action="store_true",
        help="store what expect_screenshot() sees, instead of comparing it",
    )


@pytest.fixture
def launch_game(request: pytest.FixtureRequest) -> Iterator[Callable[..., Game]]:
    """A pytest fixture: a function that takes the arguments of `launch`, and returns a `Game`.

    Each game that it starts ends with the test.
    """
    from .testing._games import Launcher

    launcher = request.node.stash[_LAUNCHER] = Launcher(
        stored=request.path.parent / "screenshots",
        scratch=request.getfixturevalue("tmp_path_factory").mktemp("crafter-debug"),
        update=request.config.getoption("--update-screenshots"),
    )
    with launcher.cleanup:
        yield launcher.launch


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed:
        launcher = item.stash.get(_LAUNCHER, None) if report.when != "teardown" else None
        _show_tracebacks(report, call.excinfo.value if call.excinfo else None, launcher)
        if launcher is not None:
            report.sections.append(("crafter-debug", launcher.save_evidence()))
    return report


def _show_tracebacks(
    report: pytest.TestReport, error: BaseException | None, launcher: Launcher | None
) -> None:
    if f"{__package__}._protocol.errors" not in sys.modules:  # The test has used no client.
        return
    from ._format.rendering import escape_control_chars
    from .testing._tracebacks import tracebacks_in

    for text in dict.fromkeys(
        [*tracebacks_in(error), *(launcher.tracebacks() if launcher else ())]
    ):
        # As a part of the failure it is also in JUnit's file, and shown without captured output.
        if add_section := getattr(report.longrepr, "addsection", None):
            add_section("in the game", escape_control_chars(text))
        else:
            report.sections.append(("in the game", escape_control_chars(text)))
