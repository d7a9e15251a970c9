"""Bounds a recording: an old hour loses its cycles, and keeps its totals and its trends."""

from negotop.errors import NegotopError
from negotop.store.database import Database

_HOUR = 3600
_HAS_DETAIL = "EXISTS (SELECT 1 FROM cycles WHERE cycles.id = marks.id)"


class Pruned(NegotopError):
    """The cycle was there when the recording was opened, and has lost its detail since."""


def first_in_detail(database: Database) -> tuple[float, float] | None:
    """The place and the start of the oldest whole cycle, if any before it were pruned."""
    query = "SELECT id, place, start FROM marks WHERE {} ORDER BY place, id LIMIT 1"
    with database.guard():
        first = database.rows(query.format("1"))
        whole = database.rows(query.format(_HAS_DETAIL))
    if not whole or whole == first:
        return None
    _, place, start = whole[0]
    return place, start


class Pruner:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._done_until = 0.0

    def prune_an_hour(self, before: float) -> bool:
        """The oldest that ended by then, whole or not at all. Returns whether there was one."""
        database = self._database
        before -= before % _HOUR
        if before <= self._done_until:
            return False
        query = f"SELECT min(start) FROM marks WHERE start >= ? AND start < ? AND {_HAS_DETAIL}"
        with database.transaction():
            oldest = database.value(query, self._done_until, before)
            if oldest is not None:
                begin = oldest - oldest % _HOUR
                self._delete(begin, begin + _HOUR)
        self._done_until = before if oldest is None else begin + _HOUR
        return oldest is not None

    def _delete(self, begin: float, end: float) -> None:
        ids = "SELECT id FROM marks WHERE start >= ? AND start < ?"
        for table in ("cycles", "samples"):
            self._database.rows(f"DELETE FROM {table} WHERE id IN ({ids})", begin, end)
