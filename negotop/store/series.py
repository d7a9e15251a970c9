"""Each submitter's and group's figures over time, apart from the cycles that they come from.

Each cycle has its samples, and each finished hour their totals, so a month is 720 small reads.
"""

from datetime import datetime
from itertools import filterfalse
from math import ceil, floor

from negotop.model.series import Sample, Totals
from negotop.past.sums import Sums, seconds_held
from negotop.store import codec
from negotop.store.database import Database
from negotop.store.marks import UNKNOWN_TIME, moment_of, seconds_of

SCHEMA = """
CREATE TABLE samples (id INTEGER PRIMARY KEY, figures BLOB NOT NULL);
CREATE TABLE hours (hour INTEGER PRIMARY KEY, totals BLOB NOT NULL);
"""
_HOUR = 3600
_SAMPLES_WITH_THE_NEXT_CYCLE = """
    SELECT figures, this.start, next.start, next.fold, next.follows_break
    FROM marks AS this INDEXED BY by_start
    JOIN samples USING (id)
    LEFT JOIN marks AS next ON next.id = (
        SELECT id FROM marks WHERE (place, id) > (this.place, this.id) ORDER BY place, id LIMIT 1
    )
    WHERE this.start >= ? AND this.start < ?
"""


class Series:
    def __init__(self, database: Database) -> None:
        self._database = database

    def samples(self, number: int) -> dict[str, Sample]:
        rows = self._database.rows("SELECT figures FROM samples WHERE id = ?", number)
        with self._database.errors():
            return codec.unpack(rows[0][0], dict[str, Sample]) if rows else {}

    def add(self, number: int, figures: bytes) -> None:
        self._database.rows("INSERT INTO samples VALUES (?, ?)", number, figures)

    def remove(self, number: int) -> None:
        self._database.rows("DELETE FROM samples WHERE id = ?", number)

    def reckon(self, changed: set[float]) -> None:
        """Bring the hours up to date, after cycles with these starts have come or gone."""
        database = self._database
        hours = {int(start // _HOUR) for start in changed if start >= 0}
        for hour in list(hours):  # the cycle before holds until the next begins
            before = database.value("SELECT max(start) FROM marks WHERE start < ?", hour * _HOUR)
            first = database.value("SELECT min(start) FROM marks WHERE start >= ?", hour * _HOUR)
            if before is not None and first in changed:
                hours.add(int(before // _HOUR))
        newest = database.value("SELECT max(start) FROM marks")
        for hour in filterfalse(self._is_pruned, hours):
            database.rows("DELETE FROM hours WHERE hour = ?", hour)
            if hour < newest // _HOUR:
                self.finish(hour)

    def finish(self, hour: int) -> None:
        """Store its totals, unless they are stored already."""
        if self._database.rows("SELECT 1 FROM hours WHERE hour = ?", hour):
            return
        totals = Sums()
        self._add_samples(totals, hour * _HOUR, (hour + 1) * _HOUR)
        self._database.rows("INSERT INTO hours VALUES (?, ?)", hour, codec.pack(totals.result()))

    def _is_pruned(self, hour: int) -> bool:
        """Its totals are then all that is left of it, and must never be made again."""
        query = """
            SELECT EXISTS (SELECT 1 FROM hours WHERE hour = ?) AND EXISTS (
                SELECT 1 FROM marks LEFT JOIN samples USING (id)
                WHERE start >= ? AND start < ? AND samples.id IS NULL
            )"""
        return bool(self._database.value(query, hour, hour * _HOUR, (hour + 1) * _HOUR))

    def totals(self, since: datetime | None, until: datetime | None) -> dict[str, Totals]:
        """By name, over the cycles that began from `since` and before `until`."""
        begin = seconds_of(since or datetime.min)
        end = seconds_of(until or datetime.max)
        query = "SELECT hour, totals FROM hours WHERE hour >= ? AND hour < ? ORDER BY hour"
        totals = Sums()
        with self._database.errors():
            first = self._database.value("SELECT min(start) FROM marks WHERE start >= 0")
            if first is not None and begin <= first:
                begin -= begin % _HOUR  # the first hour's totals may be all that is left of it
            stored = dict(self._database.rows(query, ceil(begin / _HOUR), floor(end / _HOUR)))
            for hour, blob in stored.items():
                # The clocks may have skipped the next hour, in a zone that the writer did not know.
                if hour + 1 not in stored and not self._is_pruned(hour):
                    continue
                self._add_samples(totals, begin, hour * _HOUR)
                totals.add_totals(codec.unpack(blob, dict[str, Totals]))
                begin = (hour + 1) * _HOUR
            self._add_samples(totals, begin, end)
        return totals.result()

    def _add_samples(self, totals: Sums, begin: float, end: float) -> None:
        if begin >= end:
            return
        rows = self._database.rows(_SAMPLES_WITH_THE_NEXT_CYCLE, begin, end)
        for figures, start, next_start, next_fold, next_follows_break in rows:
            began, next_began = moment_of(start), moment_of(next_start or UNKNOWN_TIME)
            held = seconds_held(began, next_began, next_fold, next_follows_break)
            totals.add_samples(codec.unpack(figures, dict[str, Sample]), held)
