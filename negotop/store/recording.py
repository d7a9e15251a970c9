"""A recording: cycles in one SQLite file.

It uses SQLite's rollback journal and not WAL, so that the one file is always whole and works on NFS.
"""

import json
import sqlite3
import threading
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from negotop import limits
from negotop.errors import NegotopError
from negotop.inputs.files import reading
from negotop.model import Cycle
from negotop.moments import epoch_seconds
from negotop.pipeline.history import Point, Sample, point_of, samples_of
from negotop.store import codec

FORMAT = 1
LOG = "log"
_APPLICATION = 0x4E45474F  # "NEGO"
_LONGEST_CYCLE = 7200
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE about (source TEXT NOT NULL);
CREATE TABLE cycles (
    id INTEGER PRIMARY KEY,
    place REAL NOT NULL, -- like start, but never going back when the clock does
    start REAL NOT NULL, -- seconds since the year 1 on the log's clock; -1 if unknown
    duration REAL,
    state TEXT NOT NULL,
    size INTEGER NOT NULL,
    matches INTEGER,
    rejections INTEGER,
    waiting INTEGER,
    samples BLOB NOT NULL,
    body BLOB NOT NULL,
    text BLOB NOT NULL
);
CREATE INDEX by_place ON cycles (place, id, matches, rejections);
CREATE INDEX by_start ON cycles (start);
"""


def is_recording(path: Path) -> bool:
    """Any SQLite file counts, so that a damaged or foreign one gets a message about that."""
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0" or path.suffix == ".negotop"


class Recording:
    """Cycles by position, oldest first. Safe to share between threads."""

    def __init__(self, target: str, name: str, source: str | None) -> None:
        """With a `source`, this is a new recording of it."""
        self.name = name
        self._lock = threading.RLock()
        self._ids = array("q")
        self._version: int | None = None
        self._latest = (float("-inf"), 0)  # the place and id of the last cycle appended, or found there already
        with self._guard():
            self._db = sqlite3.connect(target, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA trusted_schema = off")
            if source is not None:
                self._db.executescript(_SCHEMA)
                self._db.execute("INSERT INTO about VALUES (?)", [source])
                self._db.execute("COMMIT")
            self._check()
            self.source = str(self._one("SELECT source FROM about")[0])
        self.refresh()

    @classmethod
    def open(cls, path: Path) -> "Recording":
        # Read-write, because undoing a write that kill -9 cut short needs it. SQLite settles for less.
        return cls(f"{path.resolve().as_uri()}?mode=rw", str(path), None)

    @classmethod
    def to_write(cls, path: Path, source: str) -> "Recording":
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            if not is_recording(path):
                raise NegotopError(f"{path} exists and is not a recording, so it is left alone") from None
            recording = cls.open(path)
            if recording.source != source:
                recording.close()
                raise NegotopError(f"{path} holds another run ({recording.source}); record to a new file") from None
            return recording
        except OSError as error:
            raise NegotopError(f"cannot create {path}: {error.strerror}") from None
        try:
            return cls(path.resolve().as_uri(), str(path), source)
        except NegotopError:
            path.unlink()
            raise

    def _check(self) -> None:
        if self._one("PRAGMA application_id")[0] != _APPLICATION:
            raise NegotopError(f"{self.name} is not a negotop recording")
        if (version := self._one("PRAGMA user_version")[0]) > FORMAT:
            raise NegotopError(f"{self.name} is in recording format {version}; upgrade negotop to read it")
        if self._one("SELECT count(*) FROM sqlite_master WHERE type IN ('view', 'trigger')")[0]:
            raise ValueError("it has parts that no recording has")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._errors(), self._lock:
            yield

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise NegotopError(f"{self.name}: {error}") from None
        except (sqlite3.Error, zlib.error, ValueError, TypeError, IndexError, OverflowError, RecursionError) as error:
            raise NegotopError(f"{self.name} is damaged or not a recording: {error}") from None

    def _one(self, query: str, *values: Any) -> Any:
        return (self._db.execute(query, values).fetchall() or [None])[0]

    def close(self) -> None:
        with self._lock:
            self._db.close()

    # Reading

    def refresh(self) -> None:
        """Take in what another process has added."""
        with self._guard():
            if self._version == (version := self._one("PRAGMA data_version")[0]):
                return
            self._version = version
            self._ids = array("q", (row[0] for row in self._db.execute("SELECT id FROM cycles ORDER BY place, id")))
            self.totals: tuple[int, int] = self._one("SELECT total(matches), total(rejections) FROM cycles")

    @property
    def written(self) -> float | None:
        """When the last cycle began, in seconds since the epoch, for a recording of a log."""
        return epoch_seconds(self.point(-1).start if len(self) and self.source == LOG else None)

    def __len__(self) -> int:
        return len(self._ids)

    def cycle(self, position: int, with_text: bool = False) -> Cycle:
        with self._guard():
            body = self._one("SELECT body FROM cycles WHERE id = ?", self._ids[position])[0]
        with self._errors():
            return codec.decode(body, self.text(position) if with_text else "")

    def text(self, position: int) -> str:
        with self._guard():
            return codec.unpack(self._one("SELECT text FROM cycles WHERE id = ?", self._ids[position])[0])

    def point(self, position: int) -> Point:
        with self._guard():
            query = "SELECT start, duration, matches, rejections, waiting FROM cycles WHERE id = ?"
            start, *figures = self._one(query, self._ids[position])
            moment = datetime.min + timedelta(seconds=start) if start >= 0 else None
            return Point(moment, *(None if figure is None else float(figure) for figure in figures))

    def sample(self, position: int, name: str) -> Sample | None:
        with self._guard():
            blob = self._one("SELECT samples FROM cycles WHERE id = ?", self._ids[position])[0]
            found = dict(json.loads(codec.unpack(blob))).get(name)
            return Sample(*(None if figure is None else float(figure) for figure in found)) if found else None

    # Writing

    def append(self, cycles: Iterable[Cycle], unless_present: bool = False) -> None:
        """All of them are stored or none is."""
        rows = [_row(cycle) for cycle in cycles]
        if not rows:
            return
        with self._guard(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            added = [row for row in rows if self._store(row, unless_present)]
        with self._lock:
            self._ids.extend(row["id"] for row in added)
            matches, rejections = (sum(row[key] or 0 for row in added) for key in ("matches", "rejections"))
            self.totals = (self.totals[0] + matches, self.totals[1] + rejections)

    def clear(self) -> None:
        with self._guard():
            self._db.execute("DELETE FROM cycles")
            self._latest, self._version = (float("-inf"), 0), None
            self.refresh()

    def _store(self, row: dict[str, Any], unless_present: bool) -> bool:
        twin = self._twin(row) if unless_present else None
        row["id"], row["place"] = twin[:2] if twin else (None, max(row["start"], self._latest[0]))
        if not twin or twin[2]:
            marks = ", ".join(f":{name}" for name in row)
            row["id"] = self._db.execute(f"REPLACE INTO cycles ({', '.join(row)}) VALUES ({marks})", row).lastrowid
        self._latest = (row["place"], row["id"])
        return not twin

    def _twin(self, row: dict[str, Any]) -> tuple[int, float, bool] | None:
        """The id and place of the same cycle from an earlier run, and whether this one has more of it."""
        query = """
            SELECT id, place, state != 'finished' AND size < :size FROM cycles INDEXED BY by_start
            WHERE start BETWEEN :start - :longest AND :start + ifnull(:duration, 0)
              AND (place, id) > (:after_place, :after_id)
              AND CASE WHEN state = 'partial' THEN start >= :start
                       WHEN :state = 'partial' THEN :start <= start + ifnull(duration, 0)
                       ELSE start = :start AND matches IS :matches END
            ORDER BY place, id LIMIT 1"""
        longest = _LONGEST_CYCLE if row["state"] == "partial" else 0
        values = row | {"longest": longest, "after_place": self._latest[0], "after_id": self._latest[1]}
        found: tuple[int, float, bool] | None = self._db.execute(query, values).fetchone()
        return found


class Scratch(Recording):
    """The dashboard's own history, in a nameless file. Left running for months, it must not fill the disk."""

    def __init__(self, most_bytes: int = limits.HISTORY) -> None:
        super().__init__("", "the temporary history file", LOG)
        self._most_bytes = most_bytes
        self._dropped = 0  # the cycles before this position keep only their place in the trends

    def append(self, cycles: Iterable[Cycle], unless_present: bool = False) -> None:
        before = len(self)
        super().append(cycles, unless_present)
        if len(self) == before:
            return
        with self._guard():
            used = "SELECT (page_count - freelist_count) * page_size"
            used += " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            while self._dropped < len(self) - 1 and self._one(used)[0] > self._most_bytes:
                empty = [codec.pack("{}"), self._ids[self._dropped]]
                self._db.execute("UPDATE cycles SET samples = ?, body = '', text = '' WHERE id = ?", empty)
                self._dropped += 1

    def cycle(self, position: int, with_text: bool = False) -> Cycle:
        if position < self._dropped:
            size = f"{self._most_bytes // limits.MB:,} MB"
            raise NegotopError(f"this cycle was dropped to keep the history within {size}; --record keeps them all")
        return super().cycle(position, with_text)

    def clear(self) -> None:
        super().clear()
        self._dropped = 0


def _row(cycle: Cycle) -> dict[str, Any]:
    point = point_of(cycle)
    return {
        "start": (cycle.start - datetime.min).total_seconds() if cycle.start else -1,
        "duration": cycle.duration,
        "state": cycle.state,
        "size": len(cycle.text),
        "matches": point.matches,
        "rejections": point.rejections,
        "waiting": point.waiting,
        "samples": codec.pack(json.dumps(samples_of(cycle))),
        "body": codec.encode(cycle),
        "text": codec.pack(cycle.text),
    }
