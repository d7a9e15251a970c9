"""Cuts a NegotiatorLog or a MatchLog into cycles."""

import re
from datetime import datetime, timedelta
from typing import Literal

from negotop.log import messages
from negotop.log.builder import CycleBuilder
from negotop.log.header import Calendar
from negotop.log.lines import Lines
from negotop.model import Cycle, squeeze

# A MatchLog marks no cycles. Its lines come in bursts, and a pause this long is taken to part two of them.
BURST_GAP = timedelta(seconds=3)


class Reader:
    """Text in, frozen cycles out. How the text is cut into pieces makes no difference."""

    def __init__(self, written: datetime) -> None:
        """`written` is a time at or after the log's end; it gives the year to logs that have none."""
        self.recognised = False
        self.settings: dict[str, str] = {}
        self._lines = Lines()
        self._calendar = Calendar(written)
        self._cycle: CycleBuilder | None = None
        self._burst: datetime | None = None  # the last line's time, while a cycle is MatchLog lines alone
        self._done: list[Cycle] = []
        self._block = ""
        self._kept = 0  # the open cycle already has the block's text up to here
        self._header = ""
        self._line_start = self._line_end = 0

    def feed(self, text: str) -> list[Cycle]:
        return self.read_messages(self._lines.feed(text))

    def idle(self) -> list[Cycle]:
        """Say that the writer has paused."""
        return self.read_messages(self._lines.idle())

    def finish(self) -> list[Cycle]:
        done = self.read_messages(self._lines.finish())
        if self._cycle:
            done.append(self._cycle.build("partial", self.settings))
            self._cycle = None
        return done

    def running(self) -> Cycle | None:
        """The cycle under way, as far as it has got."""
        return self._cycle.build("partial" if self._burst else "running", self.settings) if self._cycle else None

    def read_messages(self, block: str) -> list[Cycle]:
        """Read text that has already been through `Lines`."""
        self._block, self._kept = block, 0
        for found in messages.SCAN.finditer(block):
            cluster, proc, nth, count, _, job, who, holder, slot, offline, _, refused, whose, why, _ = found.groups()
            if cluster is None:
                self._read_line(found.start(), found.end() - 1)
                continue
            cycle = self._cycle
            if cycle is None or self._burst:
                request = block.index("Request", found.start())
                self._header, self._line_start = block[found.start() + 1 : request], found.start()
                cycle = self._open("request")
            shift = cycle.length - self._kept
            cycle.at = shift + found.start()
            cycle.request(cluster, proc, nth, count)
            if job:
                cycle.at, cycle.until = shift + found.start(5), shift + found.start(11)
                cycle.matched(job, who, holder, slot, offline)
            elif refused:
                cycle.at, cycle.until = shift + found.start(5), shift + found.end()
                cycle.rejected(refused, whose, why)
        if self._cycle:
            self._cycle.add_text(block[self._kept :])
        done, self._done = self._done, []
        return done

    def _read_line(self, start: int, message: int) -> None:
        block = self._block
        end = block.find("\n", message)
        which = messages.WHICH.match(block, message, end if end >= 0 else len(block))
        if which is None or which.lastgroup is None:
            return
        name = which.lastgroup
        found = messages.PATTERNS[name].match(block, message, which.endpos)
        assert isinstance(found, re.Match)
        self._header, self._line_start, self._line_end = block[start + 1 : message], start, found.end()
        if name in messages.BETWEEN:
            getattr(self, f"_{name}")(*found.groups())
        elif self._cycle or name not in messages.AMBIENT:
            cycle = self._open(name)
            shift = cycle.length - self._kept
            cycle.header, cycle.at, cycle.until = self._header, shift + start, shift + found.end()
            cycle.line = squeeze(block[start : found.end()])
            getattr(cycle, name)(*found.groups())

    def _open(self, name: str) -> CycleBuilder:
        """The cycle that this message belongs to; a new one if the log begins in the middle of it."""
        if self._cycle and not self._burst:
            return self._cycle
        moment = self._calendar.read(self._header) if name in ("matched", "rejected") else None
        if moment and self._burst and abs(moment - self._burst) >= BURST_GAP:
            self._close("partial", self._line_start)
        self._burst = moment
        return self._cycle or self._begin(from_its_start=False)

    def _begin(self, from_its_start: bool) -> CycleBuilder:
        self.recognised = True
        self._kept = self._line_start
        self._cycle = CycleBuilder(self._calendar, self._header, from_its_start)
        return self._cycle

    def _close(self, state: Literal["finished", "aborted", "partial"], end: int) -> None:
        if cycle := self._cycle:
            if state != "partial":
                cycle.header = self._header
            cycle.add_text(self._block[self._kept : end])
            self._done.append(cycle.build(state, self.settings))
        self._cycle = self._burst = None

    def _started(self) -> None:
        self._close("partial", self._line_start)
        self._begin(from_its_start=True)

    def _finished(self) -> None:
        self.recognised = True
        self._close("finished", self._line_end)

    def _aborted(self) -> None:
        self._open("aborted")
        self._close("aborted", self._line_end)

    def _restarted(self) -> None:
        self.recognised = True
        self._close("partial", self._line_start)
        self.settings = {}

    def _crashed(self) -> None:
        self._close("partial", self._line_end)

    _exited = _crashed

    def _version(self, version: str) -> None:
        self.settings["CONDOR_VERSION"] = version

    def _seconds_setting(self, knob: str, value: str) -> None:
        self.settings[knob] = squeeze(value)

    _policy_setting = _seconds_setting
