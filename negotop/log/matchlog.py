"""Joins a MatchLog to the cycles of its NegotiatorLog, so that each event counts once."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from negotop.log import messages
from negotop.log.header import HEADER, Calendar
from negotop.log.lines import Lines
from negotop.log.reader import Reader
from negotop.model import Cycle

_EVENT = re.compile(rf"\n({HEADER})(Matched|Rejected) +(\S+) +([^\s<]+)[^\n]*")
_REQUEST = re.compile(rf"\n(?:{HEADER})?+{messages.compile_message(messages.REQUEST).pattern}[^\n]*")
_SUCCESS = re.compile(rf"\n(?:{HEADER})?+Successfully +matched")
_STAMP = re.compile(rf"\n({HEADER})")


class _Event(NamedTuple):
    moment: datetime
    matched: bool
    job: str
    line: str


class MatchLog:
    """Reads only as far ahead as the cycle in hand needs, so that memory stays small."""

    def __init__(self, read: Callable[[], str], written: datetime, adds_cycles: bool) -> None:
        """`read` gives the next text, or "" when there is none for now.

        With `adds_cycles`, events that the NegotiatorLog does not reach become cycles of their own.
        """
        self._read = read
        self._written = written
        self._adds_cycles = adds_cycles
        self._lines = Lines()
        self._calendar = Calendar(written)
        self._events: deque[_Event] = deque()

    def join(self, cycle: Cycle) -> Iterator[Cycle]:
        """The cycles that only the MatchLog has before this one, then this one, with its gaps filled."""
        if cycle.start is None or (cycle.reasons_logged and not self._adds_cycles):
            yield cycle
            return
        yield from self._strays(cycle.start)
        end = self._end_of(cycle, cycle.start)
        while (not self._events or self._events[-1].moment <= end) and self._read_more():
            pass
        if not cycle.reasons_logged:
            cycle = self._filled(cycle, end)
        else:
            self._drop_repeats(cycle, end)
        yield cycle

    def finish(self) -> Iterator[Cycle]:
        if self._adds_cycles:
            yield from self._strays(datetime.max)

    def _strays(self, before: datetime) -> Iterator[Cycle]:
        reader = None
        while (self._events or self._read_more()) and self._events[0].moment < before:
            line = self._events.popleft().line
            if self._adds_cycles:
                reader = reader or Reader(self._written)
                yield from reader.read_messages(line)
        if reader:
            yield from reader.finish()

    def _read_more(self) -> bool:
        had = len(self._events)
        while len(self._events) == had:
            text = self._read()
            for found in _EVENT.finditer(self._lines.feed(text) if text else self._lines.idle()):
                if moment := self._calendar.read(found[1]):
                    self._events.append(_Event(moment, found[2] == "Matched", found[3], found[0]))
            if not text:
                break
        return len(self._events) > had

    def _end_of(self, cycle: Cycle, start: datetime) -> datetime:
        if cycle.duration is not None:
            return start + timedelta(seconds=cycle.duration)
        last = _STAMP.match(cycle.text, max(0, cycle.text.rfind("\n")))
        return max(start, (last and self._calendar.read(last[1])) or start)

    def _take(self, job: str | None, matched: bool, end: datetime) -> _Event | None:
        """Remove and return the first event of this kind for the job, up to `end`."""
        for place, event in enumerate(self._events):
            if event.moment > end:
                break
            if event.job == job and event.matched == matched:
                del self._events[place]
                return event
        return None

    def _drop_repeats(self, cycle: Cycle, end: datetime) -> None:
        logged = [(m.turn, m.job, True) for m in cycle.matches] + [(r.turn, r.job, False) for r in cycle.rejections]
        for _, job, matched in sorted(logged, key=lambda event: event[0]):  # near to the order of the MatchLog
            self._take(job, matched, end)

    def _filled(self, cycle: Cycle, end: datetime) -> Cycle:
        """Put each answer after its request, where D_MATCH would have put it, and read the cycle again."""
        text = cycle.text
        requests = list(_REQUEST.finditer(text))
        pieces = []
        copied = 0
        for request, after in zip(requests, [*(r.start() for r in requests[1:]), len(text)], strict=False):
            success = _SUCCESS.search(text, request.end(), after)
            if event := self._take(f"{int(request[1])}.{int(request[2])}", bool(success), end):
                place = success.start() if success else request.end()
                pieces += [text[copied:place], event.line]
                copied = place
        reader = Reader(cycle.start or self._written)
        again = reader.read_messages("".join(pieces) + text[copied:]) + reader.finish()
        return replace(again[0], start=cycle.start, settings=cycle.settings) if len(again) == 1 else cycle
