"""The tools that find faults, and turn them into tests."""

from __future__ import annotations

from typing import Any

import msgspec
import trio

from ..._explore import export as exporting
from ..._explore.explore import explore_showing, unreadable_error
from ..._format.exploring import as_data, summary
from ..._protocol.limits import DEFAULT_FINDINGS, DEFAULT_HANG_SECONDS
from ..results import Outcome
from ..tool import ServerState, optional, tool

# Less than elsewhere, since many clients give up on a call after a minute.
_SECONDS = 20


@tool(
    optional("script", str),
    optional("module", str),
    ("args", list[str], []),
    ("seconds", float, _SECONDS),
    ("asserts", list[str], []),
    optional("goal", str),
    optional("from_tape", str),
    optional("keys", str),
    optional("jobs", int),
    optional("seed", int),
    optional("cwd", str),
    ("out", str, DEFAULT_FINDINGS),
    ("hang_after", float, DEFAULT_HANG_SECONDS),
    optional("most_findings", int),
    ("checkpoints", bool, True),
    ("allow_edits", bool, False),
    ("allow_side_effects", bool, False),
    on_game=False,
)
async def explore(server: ServerState, args: Any) -> Outcome:
    """Let a game play itself, to find crashes, hangs, false `asserts`, or input that reaches
    `goal`. `keys`, as "up,space", speeds it. Each finding leaves a pytest file and a tape."""

    def search() -> Any:
        # That raises once the call is cancelled, and so ends the games.
        return explore_showing(lambda _: trio.from_thread.check_cancelled(), **asked)

    asked = msgspec.structs.asdict(args)
    found = await trio.to_thread.run_sync(search)
    return Outcome([*summary(as_data(found), str), *found.notices], error=unreadable_error(found))


@tool(
    ("tape", str),
    optional("test", str),
    optional("plan", str),
    optional("script", str),
    optional("module", str),
    optional("cwd", str),
    ("allow_edits", bool, False),
    ("allow_side_effects", bool, False),
    on_game=False,
)
async def export(server: ServerState, args: Any) -> Outcome:
    """Write a tape's input as a pytest `test` or a `plan`: give file names."""
    asked = msgspec.structs.asdict(args)
    return Outcome(await trio.to_thread.run_sync(lambda: exporting.export(**asked)))
