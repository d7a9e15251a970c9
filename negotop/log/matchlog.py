"""Joins a MatchLog to the cycles of its NegotiatorLog, so that each answer counts once."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from negotop.log import messages
from negotop.log.dates import DateOrder, last_stamp
from negotop.log.header import HEADER, Calendar
from negotop.log.lines import Lines
from negotop.log.reader import BURST_GAP, Reader
from negotop.log.timeline import Entry, Timeline
from negotop.model.codes import State
from negotop.model.observed import Cycle


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\n(?:{HEADER})?+{messages.loose(pattern)}[^\n]*")


_ANSWER = re.compile(rf"\n({HEADER})(?=Matched |Rejected )([^\n]*)")
_REQUEST = _line(messages.REQUEST)
_SUCCESS = _line(messages.WITHIN["succeeded"])
_NO_ROOM_FOR_A_CYCLE = 90  # seconds
_INSTANT = 1e-3
_Key = tuple[str | None, str | None]  # the job, and the slot unless it was rejected


class _Answer(NamedTuple):
    key: _Key
    line: str


class _Unclaimed:
    """The answers of one cycle's time, until its own lines account for them."""

    def __init__(self, entries: Iterable[Entry[_Answer]]) -> None:
        self._entries = dict(enumerate(entries))
        self._numbers: dict[_Key, deque[int]] = {}
        for number, entry in self._entries.items():
            self._numbers.setdefault(entry.item.key, deque()).append(number)

    def claim(self, key: _Key) -> str | None:
        numbers = self._numbers.get(key)
        return self._entries.pop(numbers.popleft()).item.line if numbers else None

    def rest(self) -> list[Entry[_Answer]]:
        return list(self._entries.values())


class _Strays:
    """Makes cycles of answers that the NegotiatorLog does not reach."""

    def __init__(self, dates: DateOrder) -> None:
        self._reader = Reader(dates.calendar())
        self._latest: Entry[_Answer] | None = None

    def add(self, entry: Entry[_Answer]) -> list[Cycle]:
        ended = self._placed(self._reader.read_messages(entry.item.line))
        self._latest = entry
        return ended

    def finish(self) -> list[Cycle]:
        return self._placed(self._reader.finish())

    def lead_into(self, cycle: Cycle, own: list[Entry[_Answer]]) -> list[Cycle]:
        """Give a cycle that the NegotiatorLog joins halfway the answers from before that."""
        latest, ended = self._latest, []
        if latest and cycle.start and abs(cycle.start - latest.moment) >= BURST_GAP:
            ended = self.finish()
        if not own and not self._reader.running():
            return [*ended, cycle]
        text = "".join(entry.item.line for entry in own) + cycle.text
        read = self._reader.read_messages(text) + self._reader.finish()
        return [*ended, *(_in_place_of(cycle, each) for each in read)]

    def _placed(self, cycles: list[Cycle]) -> list[Cycle]:
        fold = self._latest.fold if self._latest else 0
        return [replace(cycle, fold=fold) for cycle in cycles]


class MatchLog:
    def __init__(self, read: Callable[[], str], dates: DateOrder, adds_cycles: bool) -> None:
        """`read` gives the next text, or "" when there is none for now.

        With `adds_cycles`, answers that the NegotiatorLog does not reach become cycles of their
        own.
        """
        self._read = read
        self._dates = dates
        self._adds_cycles = adds_cycles
        self._lines = Lines()
        self._calendar = dates.calendar()
        self._timeline = Timeline(self._read_answers)
        self._left: list[Entry[_Answer]] = []  # by the cycle before
        self._covered_until: float | None = None  # the end of that cycle, if it was seen
        self._claims = self._hits = self._strangers = 0

    @property
    def is_foreign(self) -> bool:
        """Whether the two logs answer requests at the same time, and never the same ones."""
        return bool(self._claims and self._strangers and not self._hits)

    def join(self, cycle: Cycle) -> Iterator[Cycle]:
        """The cycles that only the MatchLog has before this one, then this one, filled in."""
        if cycle.start is None and self._covered_until is None and cycle.complete:
            self._adds_cycles = False  # with no times, nothing shows which answers are the same
        if cycle.start is None or (cycle.reasons_logged and not self._adds_cycles):
            yield cycle
            return
        start = self._timeline.place_of(cycle.start, cycle.fold)
        end = start + self._seconds_of(cycle, cycle.start)
        strays = _Strays(self._dates)
        keeps_strays = self._adds_cycles and self._has_hole_before(cycle, start)
        for entry in self._before(start):
            if keeps_strays:
                yield from strays.add(entry)
            elif self._covered_until is not None:  # two negotiators may share one MatchLog
                self._strangers += 1

        unclaimed = _Unclaimed(self._before(end + _INSTANT))
        if cycle.reasons_logged:
            self._claim_repeats(cycle, unclaimed)
        else:
            cycle = self._filled(cycle, unclaimed)
        self._left = unclaimed.rest()
        self._covered_until = None if _lacks(cycle, "Finished") else end

        if self._adds_cycles and _lacks(cycle, "Started"):
            yield from strays.lead_into(cycle, self._left)
            self._left = []
        else:
            yield from strays.finish()
            yield cycle

    def finish(self) -> Iterator[Cycle]:
        if self._adds_cycles:
            strays = _Strays(self._dates)
            for entry in self._before(inf):
                yield from strays.add(entry)
            yield from strays.finish()

    def _before(self, place: float) -> Iterator[Entry[_Answer]]:
        earlier = [entry for entry in self._left if entry.place < place]
        self._left = [entry for entry in self._left if entry.place >= place]
        return chain(earlier, self._timeline.before(place))

    def _read_answers(self) -> list[tuple[datetime, _Answer]]:
        self._calendar.day_first = self._dates.day_first
        answers: list[tuple[datetime, _Answer]] = []
        while not answers:
            text = self._read()
            for found in _ANSWER.finditer(self._lines.feed(text) if text else self._lines.idle()):
                moment, key = self._calendar.read(found[1]), _key_of(found[2])
                if moment and key:
                    answers.append((moment, _Answer(key, found[0])))
            if not text:
                break
        return answers

    def _seconds_of(self, cycle: Cycle, start: datetime) -> float:
        if cycle.duration is not None:
            return cycle.duration
        end = Calendar(start, self._dates.day_first).read(last_stamp(cycle.text) or "?") or start
        return max(timedelta(0), end - start).total_seconds()

    def _has_hole_before(self, cycle: Cycle, start: float) -> bool:
        if self._covered_until is None or cycle.follows_break or _lacks(cycle, "Started"):
            return True
        return start - self._covered_until > _NO_ROOM_FOR_A_CYCLE

    def _claim(self, key: _Key, unclaimed: _Unclaimed) -> str | None:
        line = unclaimed.claim(key)
        self._claims += 1
        if line:
            self._hits += 1
        return line

    def _claim_repeats(self, cycle: Cycle, unclaimed: _Unclaimed) -> None:
        for match in cycle.matches:
            self._claim((match.job, match.slot), unclaimed)
        for rejection in cycle.rejections:
            self._claim((rejection.job, None), unclaimed)

    def _filled(self, cycle: Cycle, unclaimed: _Unclaimed) -> Cycle:
        """Put each answer where D_MATCH would have put it, and read the cycle again."""
        text = cycle.text
        requests = list(_REQUEST.finditer(text))
        ends = [*(request.start() for request in requests[1:]), len(text)]
        pieces = []
        copied = 0
        for request, end in zip(requests, ends, strict=False):
            success = _SUCCESS.search(text, request.end(), end)
            job = f"{int(request[1])}.{int(request[2])}"
            line = self._claim((job, success[1] if success else None), unclaimed)
            if line:
                place = success.start() if success else request.end()
                pieces += [text[copied:place], line]
                copied = place
        reader = Reader(Calendar(cycle.start or self._dates.written, self._dates.day_first))
        again = reader.read_messages("".join(pieces) + text[copied:]) + reader.finish()
        if len(again) != 1:
            return cycle
        return replace(_in_place_of(cycle, again[0]), start=cycle.start)


def _key_of(message: str) -> _Key | None:
    matched = messages.pattern_of("matched").match(message)
    if matched:
        job, _, _, slot, _ = matched.groups()
        return job, slot
    rejected = messages.pattern_of("rejected").match(message)
    return (rejected[1], None) if rejected else None


def _lacks(cycle: Cycle, banner: str) -> bool:
    return cycle.state is State.PARTIAL and f"{banner} Negotiation Cycle" not in cycle.text


def _in_place_of(original: Cycle, again: Cycle) -> Cycle:
    """A cycle that was read again by itself, with what only the whole log could tell."""
    return replace(
        again,
        fold=original.fold,
        negotiator=original.negotiator,
        follows_break=original.follows_break,
        settings=original.settings,
        remarks=original.remarks,
    )
