"""Bounds a recording: an old hour loses its cycles and runs, and keeps its totals and trends.

Age is the time that has been recorded since a cycle. It does not go by dates, because one wrong
date, or a jump of the clock, would make every other cycle seem old.
"""

from collections import OrderedDict
from datetime import timedelta
from math import inf
from typing import NamedTuple

from negotop.errors import NegotopError
from negotop.moments import epoch_seconds
from negotop.store import kinds
from negotop.store.database import Database
from negotop.store.marks import moment_of
from negotop.store.newest_pool import NewestPool
from negotop.store.runs import Runs
from negotop.store.series import Series

_HOUR = 3600
_LONGEST_STEP = _HOUR  # between two cycles; a longer one is an outage or a jump, and ages nothing
_HAS_DETAIL = "EXISTS (SELECT 1 FROM cycles WHERE cycles.id = marks.id)"


class Pruned(NegotopError):
    """The cycle was there when the recording was opened, and has lost its detail since."""


class Position(NamedTuple):
    """Of a cycle in the recording's order."""

    place: float = -inf
    id: int = 0
    start: float = -inf


def first_in_detail(database: Database) -> Position | None:
    """The oldest whole cycle, if any before it were pruned."""
    query = "SELECT place, id, start FROM marks WHERE {} ORDER BY place, id LIMIT 1"
    with database.guard():
        first = database.rows(query.format("1"))
        whole = database.rows(query.format(_HAS_DETAIL))
    if not whole or whole == first:
        return None
    return Position(*whole[0])


class Pruner:
    """It follows cycles that are added at the end. After any other change, make a new one."""

    def __init__(self, database: Database, series: Series) -> None:
        self._database = database
        self._series = series
        self._reached = Position()
        self._recorded = 0.0  # seconds, up to the cycle that it has reached
        # For each hour that has its detail, oldest first: the seconds recorded by its last cycle.
        self._hours: OrderedDict[int, float] = OrderedDict()

    def prune_an_hour(self, keep: timedelta) -> bool:
        """The oldest, if all its cycles are past `keep`. Returns whether they were."""
        self._read_new_cycles()
        if not self._hours:
            return False
        hour, recorded_by_then = next(iter(self._hours.items()))
        if self._recorded - recorded_by_then <= keep.total_seconds():
            return False
        with self._database.transaction():
            self._series.finish(hour)
            self._delete(hour)
            self._delete_runs(hour)
        del self._hours[hour]
        return True

    def _read_new_cycles(self) -> None:
        query = f"""
            SELECT place, id, start FROM marks INDEXED BY by_place
            WHERE (place, id) > (?, ?) AND start >= 0 AND {_HAS_DETAIL} ORDER BY place, id"""
        rows = self._database.rows(query, self._reached.place, self._reached.id)
        for cycle in map(Position._make, rows):
            step = cycle.start - self._reached.start
            if 0 < step <= _LONGEST_STEP:
                self._recorded += step
            hour = int(cycle.start // _HOUR)
            self._hours[hour] = self._recorded
            self._hours.move_to_end(hour)  # the clock may have gone back into it
            self._reached = cycle

    def _delete(self, hour: int) -> None:
        ids = "SELECT id FROM marks WHERE start >= ? AND start < ?"
        for table in ("cycles", "samples"):
            query = f"DELETE FROM {table} WHERE id IN ({ids})"
            self._database.rows(query, hour * _HOUR, (hour + 1) * _HOUR)

    def _delete_runs(self, hour: int) -> None:
        """Up to the end of that hour, unless an older cycle is left, as after a wrong date."""
        oldest_left = min((each for each in self._hours if each != hour), default=hour + 1)
        moment = moment_of(min(hour + 1, oldest_left) * _HOUR)
        seconds = epoch_seconds(moment)
        if seconds:
            Runs(self._database).drop_before(int(seconds))
            saved = NewestPool(self._database).facts()
            kinds.drop_unused_since(
                self._database, int(min(seconds, saved.taken if saved else inf))
            )
