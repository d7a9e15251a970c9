"""The SQLite file under a recording of any format.

It uses the rollback journal and not WAL, so that the one file is always whole and works on NFS.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from negotop.errors import NegotopError

APPLICATION = 0x4E45474F  # "NEGO"
_DAMAGE = (
    sqlite3.Error,
    zlib.error,
    msgspec.DecodeError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    RecursionError,
)


class Unavailable(NegotopError):
    """The file is sound, but cannot be used just now."""


class NoRoom(Unavailable):
    """Its disk is full."""


class Database:
    """Safe to share between threads."""

    def __init__(self, target: str, name: str) -> None:
        self.name = name
        self._lock = threading.RLock()
        with self.guard():
            self.connection = sqlite3.connect(
                target, uri=True, timeout=30, isolation_level=None, check_same_thread=False
            )
            self.connection.execute("PRAGMA trusted_schema = off")

    @classmethod
    def at(cls, path: Path) -> "Database":
        # Read-write, because undoing a write that kill -9 cut short needs it. SQLite settles for
        # less.
        database = cls(f"{path.resolve().as_uri()}?mode=rw", str(path))
        database.rows("PRAGMA temp_store = memory")  # it must not depend on room in TMPDIR
        return database

    def format(self) -> int:
        """Raises unless this is a recording."""
        if self.value("PRAGMA application_id") != APPLICATION:
            raise NegotopError(f"{self.name} is not a negotop recording")
        if self.value("SELECT count(*) FROM sqlite_master WHERE type IN ('view', 'trigger')"):
            raise NegotopError(f"{self.name} is damaged: it has parts that no recording has")
        return int(self.value("PRAGMA user_version"))

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self.guard():
            return self.connection.execute(query, values).fetchall()

    def row(self, query: str, *values: Any) -> Any:
        with self.errors():
            return self.rows(query, *values)[0]

    def value(self, query: str, *values: Any) -> Any:
        return self.row(query, *values)[0]

    def has_table(self, name: str) -> bool:
        """Some are made only when they are first needed."""
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def run(self, script: str) -> None:
        """Unlike `executescript`, it stays within a transaction."""
        for statement in script.split(";"):
            self.rows(statement)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.guard(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All that is read in it is of one moment."""
        with self.guard(), self.connection:
            self.connection.execute("BEGIN")
            yield

    @contextmanager
    def guard(self) -> Iterator[None]:
        with self.errors(), self._lock:
            yield

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turns whatever a bad file or a bad disk can cause into one line."""
        try:
            yield
        except sqlite3.OperationalError as error:
            is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            kind = NoRoom if is_full else Unavailable
            raise kind(f"{self.name}: {error}") from None
        except _DAMAGE as error:
            raise NegotopError(f"{self.name} is damaged or not a recording: {error}") from None

    def close(self) -> None:
        with self._lock:
            self.connection.close()
