"""Reports the files that sqlite opens for `ATTACH` and `VACUUM INTO`, with no audit event."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._platform.constructors import wrap_constructor
from ..._platform.patches import Patches


def is_in_memory(database: object) -> bool:
    name = str(database)
    is_uri = name.startswith("file:") and ("mode=memory" in name or name[5:13] == ":memory:")
    return is_uri or name in ("", ":memory:")


def watch_attach(patches: Patches, sqlite: Any, on_open: Callable[[str], None]) -> None:
    """`on_open` gets the file's name. If it raises, the statement is refused as not authorized."""
    set_real_authorizer = sqlite.Connection.set_authorizer

    def set_authorizer(real: Any, connection: Any, authorizer_callback: Any) -> None:
        def authorize(action: int, name: str | None, *more: Any) -> Any:
            if action == sqlite.SQLITE_ATTACH:
                on_open("that ATTACH names" if name is None else name)  # None for a parameter
            if authorizer_callback is None:
                return sqlite.SQLITE_OK
            return authorizer_callback(action, name, *more)

        real(connection, authorize)

    def connect(real: Any, connection: Any, /, *args: Any, **named: Any) -> None:
        real(connection, *args, **named)
        set_authorizer(set_real_authorizer, connection, None)

    patches.wrap(sqlite.Connection, "set_authorizer", set_authorizer)
    wrap_constructor(patches, sqlite.Connection, connect)
