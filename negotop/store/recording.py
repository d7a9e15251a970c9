"""A recording in the current format: what was observed of each cycle, in one SQLite file."""

import time
from array import array
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from negotop.model.changes import Change
from negotop.model.clock import hour_of
from negotop.model.concluded import Explained, Finding, Memory
from negotop.model.forecast import Foretold
from negotop.model.kept import Kept, Resumption
from negotop.model.observed import Cycle
from negotop.model.series import Point, Sample, Totals, point_of
from negotop.past.sampling import samples_of
from negotop.store import alarms, changes, codec, forecasts, index, series
from negotop.store.database import APPLICATION, Database
from negotop.store.index import Arrival, Index
from negotop.store.marks import Mark, mark_of, moment_of, seconds_of
from negotop.store.newest_pool import NewestPool
from negotop.store.pruning import Position, Pruned, Pruner, first_in_detail
from negotop.store.runs import Runs
from negotop.store.series import Series

FORMAT = 2
LOG = "log"  # the source of every recording that is not of a simulation
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE about (source TEXT NOT NULL);
CREATE TABLE points (id INTEGER PRIMARY KEY, matches INTEGER, rejections INTEGER, waiting INTEGER);
CREATE TABLE cycles (
    id INTEGER PRIMARY KEY,
    recalled BLOB NOT NULL, -- what explaining it took from the cycles before
    observed BLOB NOT NULL,
    text BLOB NOT NULL
);
{index.SCHEMA}
{series.SCHEMA}
"""


class Packed(NamedTuple):
    """A cycle that is ready to be stored."""

    mark: Mark
    point: Point
    samples: bytes
    recalled: bytes
    observed: bytes
    text: bytes
    knows_starts: bool
    arrival: Arrival
    changes: tuple[Change, ...]

    @property
    def size(self) -> int:
        return len(self.samples) + len(self.recalled) + len(self.observed) + len(self.text)


def pack(explained: Explained, arrival: Arrival = Arrival.SAVED) -> Packed:
    cycle = explained.cycle
    return Packed(
        mark=mark_of(cycle),
        point=point_of(explained),
        samples=codec.pack(samples_of(explained)),
        recalled=codec.pack(explained.recalled),
        observed=codec.pack_cycle(cycle),
        text=codec.pack_text(cycle.text),
        knows_starts=cycle.starts is not None and bool(cycle.turns or cycle.starts),
        arrival=arrival,
        changes=cycle.changes,
    )


def create(database: Database, source: str) -> None:
    """It does nothing if another process has just done it."""
    with database.transaction():
        if database.value("SELECT count(*) FROM sqlite_master"):
            return
        database.run(_SCHEMA)
        database.rows("INSERT INTO about VALUES (?)", source)


class Recording:
    """Cycles by position, oldest first, without those that were pruned before it was opened."""

    def __init__(self, database: Database) -> None:
        self.name = database.name
        self.source = str(database.value("SELECT source FROM about"))
        self.total_matches = 0
        self.changed: list[int] = []  # the positions of the cycles that have changes
        self.runs = Runs(database)
        self.pool = NewestPool(database)
        self.reading = database.reading
        self._database = database
        self._index = Index(database)
        self._series = Series(database)
        self._pruner = Pruner(database, self._series)
        self._first = first_in_detail(database) or Position()
        self._ids = array("q")
        self._version: int | None = None
        self._index.begin()
        self.refresh()

    def close(self) -> None:
        self._database.close()

    # Reading

    def refresh(self) -> None:
        """Take in what another process has added."""
        with self._database.guard():
            version = self._database.value("PRAGMA data_version")
            if version != self._version:
                self._version = version
                self._reload()

    def _reload(self) -> None:
        first = (self._first.place, self._first.id)
        self._ids = array("q", self._index.ids(first))
        query = (
            "SELECT total(matches) FROM marks JOIN points USING (id) WHERE (place, id) >= (?, ?)"
        )
        self.total_matches = int(self._database.value(query, *first))
        self._pruner = Pruner(self._database, self._series)
        changed = changes.ids_with_changes(self._database)
        self.changed = [place for place, number in enumerate(self._ids) if number in changed]

    def pruned(self) -> tuple[datetime, datetime] | None:
        """From when until when it has only the totals of each hour."""
        first = first_in_detail(self._database)
        if not first:
            return None
        since = moment_of(self._database.value("SELECT min(start) FROM marks WHERE start >= 0"))
        until = moment_of(first.start)
        return (since, hour_of(until)) if since and until else None

    def __len__(self) -> int:
        return len(self._ids)

    def mark(self, position: int) -> Mark:
        with self._database.guard():
            return self._index.mark(self._ids[position])

    def first_since(self, moment: datetime) -> int:
        """The position of the first cycle that began then or later; failing that, of the last."""
        later = self._database.rows("SELECT id FROM marks WHERE start >= ?", seconds_of(moment))
        ids = {number for (number,) in later}
        places = (place for place, number in enumerate(self._ids) if number in ids)
        return next(places, max(0, len(self) - 1))

    def cycle(self, position: int) -> Cycle:
        with self._database.guard():
            mark = self.mark(position)
            observed, text = self._detail(position, "observed, text")
        with self._database.errors():
            cycle = codec.unpack_cycle(observed, text)
        return replace(cycle, fold=mark.fold, follows_break=position > 0 and mark.follows_break)

    def recalled(self, position: int) -> Memory:
        """What to explain the cycle with, when those before it have not been read."""
        with self._database.guard():
            [blob] = self._detail(position, "recalled")
            memory = codec.unpack(blob, Memory)
            if memory.start or position == 0:
                return memory
            before = self.mark(position - 1)  # another run recorded it
        end = None if before.duration is None else moment_of(before.end)
        return replace(memory, start=before.moment, end=end)

    def _detail(self, position: int, columns: str) -> Sequence[bytes]:
        query = f"SELECT {columns} FROM cycles WHERE id = ?"
        rows: list[Sequence[bytes]] = self._database.rows(query, self._ids[position])
        if not rows:
            raise Pruned("this cycle is past the recording's --keep, and only its totals are left")
        return rows[0]

    def point(self, position: int) -> Point:
        query = """
            SELECT start, duration, matches, rejections, waiting
            FROM marks JOIN points USING (id) WHERE id = ?"""
        with self._database.guard():
            start, duration, *counts = self._database.row(query, self._ids[position])
            matches, rejections, waiting = (None if n is None else int(n) for n in counts)
            return Point(
                start=moment_of(start),
                duration=None if duration is None else float(duration),
                matches=matches,
                rejections=rejections,
                waiting=waiting,
            )

    def sample(self, position: int, name: str) -> Sample | None:
        return self._series.samples(self._ids[position]).get(name)

    def totals(
        self, since: datetime | None = None, until: datetime | None = None
    ) -> dict[str, Totals]:
        return self._series.totals(since, until)

    def changes(self, position: int) -> tuple[Change, ...]:
        """Of a position that is among the `changed`."""
        return changes.load_changes(self._database, self._ids[position])

    def resumption(self) -> Resumption:
        return Resumption(bookmarks=self.runs.bookmarks(), outline=self.pool.outline())

    def forecasts(self) -> list[Foretold]:
        return forecasts.load_forecasts(self._database)

    def alarm(self) -> Finding | None:
        return alarms.load_alarm(self._database, time.time())

    # Writing

    def set_alarm(self, alarm: Finding) -> None:
        alarms.save_alarm(self._database, alarm, time.time())

    def append(self, cycles: Sequence[Packed]) -> None:
        """All of them are stored or none is.

        Those that an earlier run stored are left as they are, but for the starts of its last.
        """
        if not cycles:
            return
        cursor = self._index.cursor
        try:
            with self._database.transaction():
                added = self._store(cycles)
        except BaseException:
            self._index.cursor = cursor
            raise
        with self._database.guard():
            self._take_in(added)

    def keep(self, kept: Kept) -> None:
        """All of it is stored or none is."""
        with self._database.transaction():
            for news in kept.runs:
                self.runs.add(news)
            if kept.pool:
                self.pool.save(kept.pool)
            if kept.outline:
                self.pool.save_outline(kept.outline)
            if kept.forecast:
                forecasts.save_forecast(self._database, kept.forecast)

    def prune_an_hour(self, keep: timedelta) -> bool:
        """Returns whether one was past `keep`."""
        return self._pruner.prune_an_hour(keep)

    def _store(self, cycles: Sequence[Packed]) -> dict[int, Packed]:
        self._index.notice_other_writers()
        added = {}
        changed = set()
        for cycle in cycles:
            number, replaced, changes_times = self._index.admit(cycle.mark, cycle.arrival)
            for part in replaced:
                self._remove(part.id)
                changed.add(part.mark.start)
            if number is not None:
                self._add(number, cycle)
                added[number] = cycle
            elif cycle.knows_starts:
                self._renew_starts(cycle)
            if changes_times:
                changed.add(cycle.mark.start)
        self._series.reckon(changed)
        return added

    def _add(self, number: int, cycle: Packed) -> None:
        point = cycle.point
        counts = (point.matches, point.rejections, point.waiting)
        blobs = (cycle.recalled, cycle.observed, cycle.text)
        self._database.rows("INSERT INTO points VALUES (?, ?, ?, ?)", number, *counts)
        self._database.rows("INSERT INTO cycles VALUES (?, ?, ?, ?)", number, *blobs)
        self._series.add(number, cycle.samples)
        if cycle.changes:
            changes.save_changes(self._database, number, cycle.changes)

    def _renew_starts(self, offered: Packed) -> None:
        """A run's last cycle lacks the starts after it stopped, or holds those of later cycles."""
        number = self._index.last_of_a_run()
        rows = self._database.rows("SELECT observed FROM cycles WHERE id = ?", number)
        if not rows or not offered.mark.is_whole:
            return
        stored = codec.unpack(rows[0][0], Cycle)
        fresh = codec.unpack(offered.observed, Cycle)
        explained = {start.key: start for start in stored.starts or () if start.via}
        starts = tuple(
            start if start.via else explained.get(start.key, start) for start in fresh.starts or ()
        )
        renewed = codec.pack(replace(stored, starts=starts, remarks=fresh.remarks))
        self._database.rows("UPDATE cycles SET observed = ? WHERE id = ?", renewed, number)

    def _remove(self, number: int) -> None:
        self._database.rows("DELETE FROM points WHERE id = ?", number)
        self._database.rows("DELETE FROM cycles WHERE id = ?", number)
        self._series.remove(number)

    def _take_in(self, added: dict[int, Packed]) -> None:
        expected = [*self._ids[-1:], *added]
        if self._index.last_ids(len(expected)) != expected:
            self._reload()  # they went between older ones, or in place of some
            return
        places = enumerate(added.values(), len(self._ids))
        self.changed = [*self.changed, *(place for place, cycle in places if cycle.changes)]
        self._ids.extend(added)
        self.total_matches += sum(cycle.point.matches or 0 for cycle in added.values())
