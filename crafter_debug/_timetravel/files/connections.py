"""What is known of the game's sqlite connections, and how a copy of the game opens them again.

A connection has the real name of its file, and makes and removes a journal beside that. So no copy
of the game may keep one. It gives the same Python object a new connection instead, to the file in
its sandbox, and puts back all that the old one had in memory. Where that cannot be done exactly,
`Reopening` says why.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .sqlite_names import DatabaseName

#: Methods whose effect lasts. The first can be called again on a new connection.
DEFINING_METHODS = (
    "create_function",
    "create_aggregate",
    "create_window_function",
    "create_collation",
)
OTHER_LASTING_METHODS = (
    *("set_progress_handler", "set_trace_callback", "setlimit", "setconfig"),
    *("enable_load_extension", "load_extension", "deserialize"),
)
# Pragmas that set what can be read back, and those that set nothing in memory.
_SETTINGS = {
    *("automatic_index", "busy_timeout", "cache_size", "foreign_keys", "journal_mode"),
    *("journal_size_limit", "query_only", "recursive_triggers", "secure_delete", "synchronous"),
    *("temp_store", "trusted_schema"),
}
_NO_SETTINGS = {
    *("application_id", "foreign_key_check", "foreign_key_list", "incremental_vacuum"),
    *("index_info", "index_list", "index_xinfo", "integrity_check", "optimize", "quick_check"),
    *("table_info", "table_list", "table_xinfo", "user_version", "wal_checkpoint"),
}
_CREATES = {*range(1, 9), 29}  # the authorizer's codes for an index, a table, a trigger or a view
_KEPT_OPTIONS = ("timeout", "detect_types", "check_same_thread", "cached_statements", "uri")
_ATTRIBUTES = ("row_factory", "text_factory", "isolation_level", "autocommit")
_COUNTERS = "select total_changes(), changes(), last_insert_rowid()"
_COUNT_UP = """
    insert or replace into counting.rows(rowid)
    with recursive series(n) as (select 1 union all select n + 1 from series limit ?)
    select ? from series
"""
_MOST_CHANGES = 1_000_000  # To count up to that takes a copy about half a second.

_known: weakref.WeakValueDictionary[int, ConnectionState] = weakref.WeakValueDictionary()


def _sqlite() -> Any:
    return sys.modules["_sqlite3"]


class ConnectionState:
    """What one connection has been told. It is its authorizer too, and so lives as long as it."""

    def __init__(self, options: dict[str, Any], on_attach: Callable[[str | None], None]) -> None:
        """`options` are the connection's arguments. If `on_attach` raises, it is not authorized."""
        self.options = {name: options[name] for name in _KEPT_OPTIONS if name in options}
        self._on_attach = on_attach
        self.games_authorizer: Any = None
        #: Its main file as the game knows it, and how that was named. None for one in memory.
        self.main: tuple[Path, DatabaseName] | None = None
        #: The files that it may change.
        self.files: list[Path] = []
        #: If not, a transaction that is cut short may leave a file damaged.
        self.has_journal = True
        self.settings: set[str] = set()
        self.definitions: dict[object, tuple[str, tuple[Any, ...], dict[str, Any]]] = {}
        #: What the game has done with it that cannot be done again, if anything.
        self.unrepeatable: str | None = None

    def belongs_to(self, connection: object) -> None:
        _known[id(connection)] = self

    def __call__(self, action: int, first: Any, second: Any, database: Any, trigger: Any) -> Any:
        sqlite = _sqlite()
        if action == sqlite.SQLITE_ATTACH and first != "":  # That is what `VACUUM` attaches.
            self._on_attach(first)
        elif action == sqlite.SQLITE_PRAGMA and second is not None:
            if (pragma := first.lower()) == "journal_mode":
                self.has_journal = second.lower() not in ("off", "memory")
            if pragma in _SETTINGS and database in (None, "main"):
                self.settings.add(pragma)
            elif pragma not in _NO_SETTINGS:
                self.unrepeatable = f"set PRAGMA {pragma}"
        elif action in _CREATES and database == "temp":
            self.unrepeatable = "made something temporary"
        if self.games_authorizer is None:
            return sqlite.SQLITE_OK
        return self.games_authorizer(action, first, second, database, trigger)

    def note_call(self, method: str, args: tuple[Any, ...], named: dict[str, Any]) -> None:
        if method in DEFINING_METHODS:
            names = [x for x in (*args, *named.values()) if type(x) in (str, int)]
            self.definitions.pop(key := (method, *names), None)
            self.definitions[key] = method, args, named
        else:
            self.unrepeatable = f"called {method}"


def state_of(connection: object) -> ConnectionState | None:
    return _known.get(id(connection))


def open_connections() -> list[tuple[Any, ConnectionState]]:
    """Those that have had a file open. Any thread may ask."""
    states = (reference() for reference in _known.valuerefs())
    states_with_files = [x for x in states if x is not None and (x.main or x.files)]
    found = []
    # A connection cannot be weakly referred to, and a strong reference would keep it open.
    for holder in gc.get_referrers(*states_with_files) if states_with_files else ():
        if issubclass(type(holder), _sqlite().Connection) and (state := state_of(holder)):
            with contextlib.suppress(_sqlite().ProgrammingError):
                _ = holder.total_changes  # That raises if it is closed.
                found.append((holder, state))
    return found


def in_transaction(*, only_without_journal: bool = False) -> list[Path]:
    """The databases on which a transaction is open. Any thread may ask."""
    found = []
    for connection, state in open_connections():
        with contextlib.suppress(_sqlite().ProgrammingError):  # It has just been closed.
            if connection.in_transaction and not (only_without_journal and state.has_journal):
                found += state.files
    return found


def share_between_threads(connection: Any) -> None:
    """For one of `dbm.sqlite3`'s, which has nothing in memory, so that we can close it."""
    if (state := state_of(connection)) is not None and state.main is not None:
        options = state.options | {"check_same_thread": False, "autocommit": True}
        connection.__init__(state.main[1].at(state.main[0]), **options)


class CannotReopenError(Exception):
    """A new connection would not behave as one of the game's does. Its text says why."""

    def __init__(self, file: Path, why: str) -> None:
        super().__init__(f"the game has the database {file} open, and {why}")


class Reopening:
    """All that a connection has in memory at one moment. Use it only on the game's thread."""

    def __init__(self, connection: Any, state: ConnectionState, initialize: Any) -> None:
        """`initialize` is sqlite's own `Connection.__init__`. Raises CannotReopenError."""
        self._connection, self._state, self._initialize = connection, state, initialize
        assert state.main is not None
        self.file, self._name = state.main
        if state.unrepeatable is not None:
            raise CannotReopenError(self.file, f"has {state.unrepeatable}")
        if connection.in_transaction:
            raise CannotReopenError(self.file, "is in a transaction")
        if connection.total_changes > _MOST_CHANGES:
            raise CannotReopenError(self.file, f"has changed over {_MOST_CHANGES:,} rows")
        self._attributes = {
            x: getattr(connection, x) for x in _ATTRIBUTES if hasattr(connection, x)
        }
        try:
            connection.text_factory = str
            if {x[1] for x in self._ask("pragma database_list")} - {"main", "temp"}:
                raise CannotReopenError(self.file, "has attached another to it")
            self._counters, self._settings = self._ask(_COUNTERS), self._read_settings()
        except _sqlite().Error as error:
            raise CannotReopenError(self.file, f"its state cannot be read: {error}") from None
        finally:
            connection.text_factory = self._attributes["text_factory"]

    def _ask(self, sql: str, *parameters: object) -> Any:
        """On a plain cursor, since the game may have its own kinds of cursor and row."""
        with contextlib.closing(_sqlite().Cursor(self._connection)) as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def _read_settings(self) -> dict[str, Any]:
        return {name: self._ask(f"pragma {name}")[0][0] for name in sorted(self._state.settings)}

    def let_go(self) -> None:
        """In a checkpoint. To close a connection that holds no lock touches no file."""
        self._initialize(self._connection, ":memory:")

    def reopen(self, file: Path, set_authorizer: Any) -> None:
        """In a copy. `set_authorizer` is sqlite's own. Raises CannotReopenError."""
        connection, state = self._connection, self._state
        self._initialize(connection, self._name.at(file), isolation_level=None, **state.options)
        self._count_up()
        for name, value in self._settings.items():
            self._ask(f"pragma {name} = {value}")
        if (self._ask(_COUNTERS), self._read_settings()) != (self._counters, self._settings):
            raise CannotReopenError(self.file, "a new connection is not like the old one")
        for method, args, named in [*state.definitions.values()]:
            getattr(_sqlite().Connection, method)(connection, *args, **named)
        for name, value in self._attributes.items():
            setattr(connection, name, value)
        set_authorizer(connection, state)

    def _count_up(self) -> None:
        """sqlite has no call that sets its counters, so as many rows are changed in memory."""
        total, last, rowid = self._counters[0]
        if total or rowid:
            self._ask("attach ':memory:' as counting")
            self._ask("create table counting.rows(x)")
            self._ask(_COUNT_UP, total - last, rowid)
            self._ask(_COUNT_UP, last, rowid)
            self._ask("detach counting")
