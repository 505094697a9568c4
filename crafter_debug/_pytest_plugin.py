"""The pytest plugin. Every test run loads this file, so it imports only pytest."""

from __future__ import annotations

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
    """`crafter_debug.launch`, for games that end with the test and have `expect_screenshot`."""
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
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown" and _LAUNCHER in item.stash:
        report.sections.append(("crafter-debug", item.stash[_LAUNCHER].save_evidence()))
    return report
