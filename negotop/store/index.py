"""The order of a recording's cycles, which keeps each once however often it is offered."""

import calendar
from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto
from math import inf
from typing import NamedTuple

import msgspec

from negotop.errors import UsageError
from negotop.model.clock import hour_of, is_clock_change, repeats_here, steady
from negotop.readable import stamp
from negotop.store.database import Database
from negotop.store.marks import Mark, are_twins, is_fuller, seconds_of

SCHEMA = """
CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place REAL NOT NULL, -- like start, but never going back when the clock does
    start REAL NOT NULL,
    fold INTEGER,
    duration REAL,
    is_whole INTEGER NOT NULL,
    follows_break INTEGER NOT NULL,
    negotiator TEXT,
    size INTEGER NOT NULL,
    decisions INTEGER NOT NULL,
    first_answer TEXT,
    last_answer TEXT
);
CREATE INDEX by_place ON marks (place, id);
CREATE INDEX by_start ON marks (start);
"""
_COLUMNS = ", ".join(Mark._fields)
_LONGEST_CYCLE = 7200  # seconds
_LONGEST_PAUSE = 300
_LONGEST_SILENCE = 1800  # between two cycles; after a longer one, the second may be misdated


class Arrival(Enum):
    """How a cycle came. That tells how far its date can be trusted to place it."""

    SAVED = auto()  # from a file, which may be of any time, or even another negotiator's
    CATCHING_UP = auto()  # from what a service's own log gained while the service was stopped
    LIVE = auto()  # as it happened, so it is the newest whatever its date


class Stored(NamedTuple):
    place: float
    id: int
    mark: Mark


class Admission(NamedTuple):
    id: int | None  # None if the cycle is there already
    replaced: list[Stored]  # parts of it that were
    changes_times: bool = True  # of the cycles around it


class Cursor(NamedTuple):
    """Where one source's cycles have got to."""

    earlier_ids: int  # the ids up to this are from other sources, or from earlier runs
    at: Stored | None = None
    newest_id: int = 0  # that this source has added


class Clash(UsageError):
    """The cycles offered are not those of the negotiator whose cycles are there."""


class Index:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.cursor = Cursor(0)

    def begin(self) -> None:
        """The cycles that follow are one source's, in order."""
        self.cursor = Cursor(self._highest_id())

    def notice_other_writers(self) -> None:
        """Another process may be recording the same log, and have got further."""
        highest = self._highest_id()
        if highest > max(self.cursor.earlier_ids, self.cursor.newest_id):
            self.cursor = self.cursor._replace(earlier_ids=highest)

    def _highest_id(self) -> int:
        return int(self._database.value("SELECT ifnull(max(id), 0) FROM marks"))

    def ids(self, first: tuple[float, int] = (-inf, 0)) -> list[int]:
        """From the cycle with that place and id on."""
        query = "SELECT id FROM marks WHERE (place, id) >= (?, ?) ORDER BY place, id"
        return [row[0] for row in self._database.rows(query, *first)]

    def last_ids(self, count: int) -> list[int]:
        query = "SELECT id FROM marks ORDER BY place DESC, id DESC LIMIT ?"
        return [row[0] for row in reversed(self._database.rows(query, count))]

    def mark(self, number: int) -> Mark:
        return _mark(self._database.row(f"SELECT {_COLUMNS} FROM marks WHERE id = ?", number))

    def admit(self, mark: Mark, arrival: Arrival = Arrival.SAVED) -> Admission:
        if not self.cursor.earlier_ids:
            return Admission(self._insert(mark), [])
        mark = self._with_fold(mark)
        twins = self._twins(mark)
        if not twins:
            self._require_one_negotiator(mark)
            if self._goes_last(mark, arrival):
                mark = self._at_the_end(mark)
            self._require_room(mark)
            return Admission(self._insert(mark), [])

        first = twins[0]
        follows_on = self.cursor.at is not None and not mark.follows_break
        self.cursor = self.cursor._replace(at=first)
        if all(is_fuller(mark, twin.mark) for twin in twins):
            for twin in twins:
                self._database.rows("DELETE FROM marks WHERE id = ?", twin.id)
            fuller = mark._replace(follows_break=not follows_on)
            return Admission(self._insert(fuller, first.id), twins)
        # This source saw what came just before, so no part of the log is missing there.
        mends_a_break = first.mark.follows_break and follows_on and mark.is_whole
        if mends_a_break:
            self._database.rows("UPDATE marks SET follows_break = 0 WHERE id = ?", first.id)
        return Admission(None, [], changes_times=mends_a_break)

    def last_of_a_run(self) -> int | None:
        """The id of the cycle just admitted, if an earlier run stored it and nothing next to it."""
        at = self.cursor.at
        if not at:
            return None
        after = self._select("(place, id) > (?, ?) ORDER BY place, id LIMIT 1", at.place, at.id)
        return at.id if not after or after[0].mark.follows_break else None

    def _insert(self, mark: Mark, reused_id: int | None = None) -> int:
        if not self.cursor.at:
            mark = mark._replace(follows_break=True)
        place = self._place(mark)
        marks = ", ".join("?" * len(mark))
        query = f"INSERT INTO marks (id, place, {_COLUMNS}) VALUES (?, ?, {marks})"
        self._database.rows(query, reused_id, place, *mark)
        number = int(self._database.value("SELECT last_insert_rowid()"))
        self.cursor = self.cursor._replace(
            at=Stored(place, number, mark), newest_id=max(number, self.cursor.newest_id)
        )
        return number

    def _place(self, mark: Mark) -> float:
        reached = self.cursor.at.place if self.cursor.at else -1.0
        return max(reached, steady(mark.moment, mark.fold)) if mark.moment else reached

    def _select(self, condition: str, *values: object) -> list[Stored]:
        """Among the cycles that were there before this source began."""
        query = f"SELECT place, id, {_COLUMNS} FROM marks WHERE +id <= ? AND {condition}"
        rows = self._database.rows(query, self.cursor.earlier_ids, *values)
        return [Stored(place, number, _mark(rest)) for place, number, *rest in rows]

    def _twins(self, mark: Mark) -> list[Stored]:
        at = self.cursor.at
        earliest = int(mark.start) - (0 if mark.is_whole else _LONGEST_CYCLE)
        near = self._select("start BETWEEN ? AND ? ORDER BY +place, id", earliest, mark.end + 1)
        twins = [
            stored
            for stored in near
            if are_twins(mark, stored.mark)
            and (None in (mark.fold, stored.mark.fold) or mark.fold == stored.mark.fold)
            and _is_ahead(stored, at, mark)
        ]
        wholes = [stored for stored in twins if stored.mark.is_whole]
        return wholes[:1] or twins

    def _with_fold(self, mark: Mark) -> Mark:
        """Settles the fold of a log that begins in an hour that the clock may show twice."""
        at, moment = self.cursor.at, mark.moment
        if mark.fold is not None or not moment:
            return mark
        second_round = mark._replace(fold=1)
        if at and at.mark.fold:
            return second_round
        reached = self._end_of_round_two(moment)
        if not self._twins(mark):
            is_second = reached or self._is_covered(mark) or self._ends_at_the_change(moment)
            return second_round if is_second else mark
        # The cycles of a quiet pool are all alike, so a twin in the first round proves little.
        goes_on_from_it = reached and 0 < mark.start - reached.start <= _LONGEST_PAUSE
        if goes_on_from_it or any(twin.mark.fold for twin in self._twins(second_round)):
            return second_round
        return mark

    def _ends_at_the_change(self, moment: datetime) -> bool:
        """Whether the stored cycles stop just before the clocks would have gone back to then."""
        if moment.weekday() != calendar.SUNDAY and not repeats_here(moment):
            return False
        end = self._last().mark.moment
        return end is not None and is_clock_change(end, moment)

    def _last(self) -> Stored:
        return self._select("1 ORDER BY place DESC, id DESC LIMIT 1")[0]

    def _end_of_round_two(self, moment: datetime) -> Mark | None:
        hour = seconds_of(hour_of(moment))
        condition = "start BETWEEN ? AND ? AND fold = 1 ORDER BY start DESC LIMIT 1"
        return next((stored.mark for stored in self._select(condition, hour, hour + 3600)), None)

    def _neighbours(self, mark: Mark) -> list[Stored]:
        """The cycles just before it and just after it, as far as there are any."""
        place = self._place(mark)
        before = self._select("place <= ? ORDER BY place DESC, id DESC LIMIT 1", place)
        return before + self._select("place > ? ORDER BY place, id LIMIT 1", place)

    def _is_covered(self, mark: Mark) -> bool:
        """Whether the log that is stored runs unbroken through the cycle's time."""
        marks = [stored.mark for stored in self._neighbours(mark)]
        if len(marks) < 2 or not mark.moment:
            return False
        before, after = marks
        return before.is_whole and after.is_whole and not after.follows_break

    def _goes_last(self, mark: Mark, arrival: Arrival) -> bool:
        """Whether it belongs after all the stored cycles, although some have later dates."""
        last = self._last()
        if self._place(mark) >= last.place:
            return False
        if arrival is Arrival.LIVE:
            return True
        if arrival is Arrival.CATCHING_UP and self._is_covered(mark):
            return True
        is_after_the_last = mark.start > last.mark.start and mark.fold == last.mark.fold
        return is_after_the_last and not self.cursor.at

    def _at_the_end(self, mark: Mark) -> Mark:
        self.cursor = self.cursor._replace(at=self._last())
        return mark._replace(follows_break=True)

    def _require_one_negotiator(self, mark: Mark) -> None:
        """Once a source has been found to go on from the stored cycles, its host may be renamed."""
        if not self.cursor.at and mark.negotiator:
            others = {stored.mark.negotiator for stored in self._neighbours(mark)} - {None}
            if others and mark.negotiator not in others:
                raise Clash(f"their negotiators are {others.pop()} and {mark.negotiator}")

    def _require_room(self, mark: Mark) -> None:
        if not mark.is_whole or not self._is_covered(mark):
            return
        before, after = self._neighbours(mark)
        if after.mark.start - before.mark.end <= _LONGEST_SILENCE:
            raise Clash(f"they have different cycles at {stamp(mark.moment)}")


def _mark(row: Sequence[object]) -> Mark:
    return msgspec.convert(row, Mark, strict=False)  # SQLite has no booleans


def _is_ahead(stored: Stored, at: Stored | None, mark: Mark) -> bool:
    """A cycle has one twin, but several bursts of a MatchLog can all be parts of one."""
    if at is None:
        return True
    if stored.id == at.id:
        return not mark.is_whole
    return stored.place > at.place or (stored.place == at.place and stored.id > at.id)
