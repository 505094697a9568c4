"""Contains the databases that sqlite and dbm open in native code, where no other patch sees them.

Such a library derives the names of its other files, such as a journal, from the name that it was
given. So it is given the name of a copy in the sandbox, and never learns of the real file.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..._platform.constructors import wrap_constructor
from ..._platform.patches import Patches
from ..._protocol.errors import shorten
from .audit import SideEffect
from .callers import handling, is_games_call, is_handled, unwatched
from .connections import (
    DEFINING_METHODS,
    OTHER_LASTING_METHODS,
    ConnectionState,
    Reopening,
    open_connections,
    state_of,
)
from .paths import locate
from .sandbox import Sandbox
from .sqlite_files import files_of, header_of, is_in_wal_mode, super_journal_of
from .sqlite_names import DatabaseName, Operand, operands_in, quoted

SQLITE_EVENT, DBM_EVENT = "sqlite3.connect", "dbm.open"
#: By module: what its libraries add to the name that they are given.
_DBM_SUFFIXES = {"_gdbm": ("",), "_dbm": (".db", ".dir", ".pag")}
_CONNECTION_ARGUMENTS = (
    *("database", "timeout", "detect_types", "isolation_level", "check_same_thread"),
    *("factory", "cached_statements", "uri"),
)
_NOT_ON_TAPE = re.compile(r"\b(random|randomblob)\(|\bcurrent_(time|date|timestamp)\b|'now'")


class DatabaseHooks(NamedTuple):
    """What `Databases` needs of the run. Each is called while `unwatched`, but for `on_read`."""

    sandbox: Callable[[], Sandbox | None]
    #: Gets the files of a database that may be changed, and whether its name was relative.
    on_change: Callable[[list[Path], bool], None]
    on_read: Callable[[object], None]
    #: For a database that cannot be contained. It may raise.
    on_effect: Callable[[SideEffect], None]


class Databases:
    """The patches of sqlite and dbm. Without `contains`, each database is a side effect."""

    def __init__(self, patches: Patches, hooks: DatabaseHooks, *, contains: bool) -> None:
        self._patches = patches
        self._hooks = hooks
        self._contains = contains
        self._copying = threading.RLock()  # No thread opens what another has half copied.
        #: The files of the databases that the game has opened, by the names that it knows.
        self.files: set[Path] = set()
        self._always_takes_uris = self._has_uncontained = False
        self._real_methods: dict[str, Any] = {}  # of a connection
        #: The first SQL of the game's that asked sqlite for a random number or the time.
        self.not_on_tape: str | None = None
        patches.after_import("_sqlite3", self._patch_sqlite)
        for module, suffixes in _DBM_SUFFIXES.items():
            patches.after_import(module, functools.partial(self._patch_dbm, suffixes))

    def has_any(self) -> bool:
        return bool(self.files) or self._has_uncontained

    def _report(self, event: str, name: str) -> None:
        kind = "dbm" if event == DBM_EVENT else "sqlite"
        what = f"opened the {kind} database {shorten(name, 120)}"
        self._has_uncontained = True
        self._hooks.on_effect(SideEffect(event, (name,), what))

    def _contain(self, files: list[Path], name: str, *, is_written: bool) -> Path | None:
        """Returns where the first of `files` is in the sandbox, if there is one."""
        with self._copying:
            if (sandbox := self._hooks.sandbox()) is None:
                if is_written:
                    self._hooks.on_change(files, not os.path.isabs(name))  # noqa: PTH117
                return None
            try:
                for file in files:
                    sandbox.to_copy(file)
                return (sandbox.to_write if is_written else sandbox.to_copy)(files[0])
            except OSError:  # The library is to fail in its own way, as on the real file.
                return sandbox.nowhere()

    def _locate(self, name: str) -> Path | None:
        place, sandbox = locate(name), self._hooks.sandbox()
        return sandbox.as_seen(place) if place and sandbox else place

    # dbm

    def _patch_dbm(self, suffixes: tuple[str, ...], module: Any) -> None:
        self._patches.wrap(module, "open", functools.partial(self._open_dbm, suffixes))

    def _open_dbm(self, suffixes: tuple[str, ...], real: Any, /, *args: Any) -> Any:
        if not args or not isinstance(args[0], str | bytes | os.PathLike) or not is_games_call():
            return real(*args)
        name, is_written = os.fsdecode(args[0]), not str((*args, "r")[1]).startswith("r")
        for suffix in () if is_written else suffixes:
            self._hooks.on_read(name + suffix)
        with unwatched():
            files = [*filter(None, (self._locate(name + suffix) for suffix in suffixes))]
            self.files.update(files)
            stem = str(files[0]).removesuffix(suffixes[0]) if files else ""
            # A link may lead one of them away from the others, and no one name opens them then.
            if not self._contains or [stem + x for x in suffixes] != [*map(str, files)]:
                self._report(DBM_EVENT, name)
            elif copy := self._contain(files, name, is_written=is_written):
                try:
                    return real(str(copy).removesuffix(suffixes[0]), *args[1:])
                except OSError as error:
                    error.filename = error.filename and name  # not the sandbox's
                    raise
        return real(*args)

    # sqlite

    def _patch_sqlite(self, sqlite: Any) -> None:
        with contextlib.closing(sqlite.Connection(":memory:")) as probe:
            options = probe.execute("pragma compile_options").fetchall()
        self._always_takes_uris = not {("USE_URI",), ("USE_URI=1",)}.isdisjoint(options)
        patches, connection = self._patches, sqlite.Connection
        self._real_methods = {x: getattr(connection, x) for x in ("__init__", "set_authorizer")}
        wrap_constructor(patches, connection, self._connect)
        patches.wrap(connection, "set_authorizer", _set_authorizer)
        for name in (*DEFINING_METHODS, *OTHER_LASTING_METHODS):
            patches.wrap(connection, name, functools.partial(_note_call, name))
        patches.wrap(connection, "execute", self._execute)  # Its `executescript` uses a cursor's.
        patches.wrap(sqlite.Cursor, "execute", self._execute)
        patches.wrap(sqlite.Cursor, "executescript", self._execute)

    def _connect(self, real: Any, connection: object, /, *args: Any, **named: Any) -> None:
        given = dict(zip(_CONNECTION_ARGUMENTS, args, strict=False)) | named
        state = ConnectionState(given, self._on_attach)
        if isinstance(name := given.get("database"), str | bytes | os.PathLike) and is_games_call():
            name, state.main = self._lead(os.fsdecode(name), state)
            args, named = ((name, *args[1:]), named) if args else ((), named | {"database": name})
        with handling(SQLITE_EVENT):
            real(connection, *args, **named)
        self._real_methods["set_authorizer"](connection, state)
        state.belongs_to(connection)

    def _on_attach(self, name: str | None) -> None:
        """A statement that has not come by `_execute` must not get past either."""
        if not is_handled(SQLITE_EVENT):
            with unwatched():
                self._report(SQLITE_EVENT, name or "that ATTACH names")

    def _lead(
        self, name: str, state: ConnectionState
    ) -> tuple[str, tuple[Path, DatabaseName] | None]:
        """The name to open in the place of the game's. Then the file, if it names one."""
        may_be_uri = self._always_takes_uris or bool(state.options.get("uri"))
        if not (parsed := DatabaseName.parse(name, may_be_uri=may_be_uri)).file or "\0" in name:
            return name, None
        with unwatched():
            if (main := self._locate(parsed.file)) is None or not self._contains:
                self._report(SQLITE_EVENT, name)
                return name, None
        is_new, is_written = main not in self.files, not parsed.is_read_only()
        self.files.add(main)
        state.files += [main] * (is_written and main not in state.files)
        is_real = (sandbox := self._hooks.sandbox()) is None
        if is_new and not (is_written and is_real):  # Its content will not go on the tape.
            self._hooks.on_read(parsed.file)
        with unwatched():
            # In WAL mode, even a reader writes to the files beside the database.
            is_written |= is_new and is_real and is_in_wal_mode(header_of(main))
            copy = self._contain(files_of(main), parsed.file, is_written=is_written)
            other = copy and super_journal_of(copy)
            if sandbox and other and not sandbox.holds(locate(other) or Path()):
                self._report(SQLITE_EVENT, f"{name}, whose journal would remove {other}")
        return parsed.at(copy) if copy else name, (main, parsed)

    def _execute(self, real: Any, cursor: Any, /, *args: Any) -> Any:
        """`cursor` may be a connection too."""
        if not args or not isinstance(args[0], str):
            return real(cursor, *args)
        operands, not_on_tape = _read_sql(args[0])
        self.not_on_tape = self.not_on_tape or not_on_tape
        connection = getattr(cursor, "connection", cursor) if operands else None
        if not operands or (state := state_of(cursor) or state_of(connection)) is None:
            return real(cursor, *args)
        sql, *parameters = args
        for operand in reversed(operands):
            if operand.text is not None:
                if (name := self._lead(operand.text, state)[0]) != operand.text:
                    sql = sql[: operand.start] + quoted(name) + sql[operand.end :]
            elif parameters and (bound := self._bind(operand, parameters[0], state)):
                parameters[0] = bound
            else:
                with unwatched():
                    self._report(SQLITE_EVENT, sql[operand.start : operand.end])
        with handling(SQLITE_EVENT):
            return real(cursor, sql, *parameters)

    def _bind(self, operand: Operand, parameters: object, state: ConnectionState) -> object:
        """`parameters` with the name that `_lead` gives. None if they hold no name for it."""
        key = operand.parameter
        if isinstance(parameters, dict) and type(name := parameters.get(key)) is str:
            return parameters | {key: self._lead(name, state)[0]}
        is_first = key is not None and (key == "1" or not key.isdecimal())
        if is_first and isinstance(parameters, list | tuple) and parameters:
            name, *others = parameters
            return [self._lead(name, state)[0], *others] if type(name) is str else None
        return None

    # Checkpoints

    def reopenings(self) -> list[Reopening]:
        """Of the connections that are open to files. Raises CannotReopenError."""
        found = [each for each in open_connections() if each[1].main is not None]
        return [Reopening(*each, self._real_methods["__init__"]) for each in found]

    def reopen(self, connection: Reopening, sandbox: Sandbox) -> None:
        """In a copy of a checkpoint. Call it while `unwatched`."""
        copies = [sandbox.to_copy(file) for file in files_of(connection.file)]
        with handling(SQLITE_EVENT):
            connection.reopen(copies[0], self._real_methods["set_authorizer"])


@functools.lru_cache(256)
def _read_sql(sql: str) -> tuple[list[Operand], str | None]:
    """Its operands that name files, and the words in it whose value is not on the tape."""
    found = _NOT_ON_TAPE.search(sql.lower())
    return [*operands_in(sql)], found and found[0].replace("(", "()")


def _set_authorizer(real: Any, connection: object, /, authorizer_callback: Any) -> None:
    """Ours stays in place, and asks the game's."""
    real(connection, (state := state_of(connection)) or authorizer_callback)
    if state is not None:
        state.games_authorizer = authorizer_callback
        state.note_call("set_authorizer", (), {})


def _note_call(method: str, real: Any, connection: object, /, *args: Any, **named: Any) -> Any:
    result = real(connection, *args, **named)
    if (state := state_of(connection)) is not None:
        state.note_call(method, args, named)
    return result
