"""Cuts a NegotiatorLog or a MatchLog into cycles."""

import re
from datetime import datetime, timedelta

from negotop.log import messages
from negotop.log.builder import CycleBuilder
from negotop.log.header import HEADER, Calendar
from negotop.log.lines import Lines
from negotop.model.codes import State
from negotop.model.observed import Cycle
from negotop.readable import squeeze

# A MatchLog marks no cycles. Its lines come in bursts, and a pause this long is taken to part two
# of them.
BURST_GAP = timedelta(seconds=3)
_HEADER = re.compile(HEADER)


class Reader:
    """Text in, frozen cycles out. How the text is cut into pieces makes no difference."""

    def __init__(self, calendar: Calendar) -> None:
        self.recognised = False
        self.has_exited = False  # the negotiator has, as far as the log has been read
        self.settings: dict[str, str] = {}
        self._lines = Lines()
        self._calendar = calendar
        self._cycle: CycleBuilder | None = None
        self._burst: datetime | None = (
            None  # the last line's time, while a cycle is MatchLog lines alone
        )
        self._done: list[Cycle] = []
        self._block = ""
        self._kept = 0  # the open cycle already has the block's text up to here
        self._header = ""
        self._width = len("12/31/26 23:59:59 ")
        self._line_start = self._line_end = 0

    def feed(self, text: str) -> list[Cycle]:
        return self.read_messages(self._lines.feed(text))

    def idle(self) -> list[Cycle]:
        """Say that the writer has paused."""
        return self.read_messages(self._lines.idle())

    def finish(self) -> list[Cycle]:
        done = self.read_messages(self._lines.finish())
        if self._cycle:
            done.append(self._cycle.build(State.PARTIAL, self.settings))
            self._cycle = None
        return done

    def close(self) -> None:
        """A reader that works alone holds nothing open."""

    @property
    def is_in_a_cycle(self) -> bool:
        return self._cycle is not None

    def running(self) -> Cycle | None:
        """The cycle under way, as far as it has got."""
        if not self._cycle:
            return None
        return self._cycle.build(State.PARTIAL if self._burst else State.RUNNING, self.settings)

    def read_messages(self, block: str) -> list[Cycle]:
        """Read text that has already been through `Lines`."""
        self._block, self._kept = block, 0
        self._measure_header(block)
        lines = messages.scanner(self._width).finditer(block)
        for found in lines:
            if found.lastindex:
                self._line_start = start = found.start()
                self._header = block[start + 1 : start + 1 + self._width]
                following = self._open("request").plain_requests(found, lines, self._kept)
                if not following:
                    break
                found = following
            self._read_line(*found.span())
        if self._cycle:
            self._cycle.add_text(block[self._kept :])
        done, self._done = self._done, []
        return done

    def _measure_header(self, block: str) -> None:
        request = block.find("    Request ")
        if request < 0:
            return
        header = block[block.rfind("\n", 0, request) + 1 : request]
        if _HEADER.fullmatch(header):
            self._width = len(header)

    def _read_line(self, start: int, message: int) -> None:
        block = self._block
        end = block.find("\n", message)
        if end < 0:
            end = len(block)
        recognised = messages.recognise(block, message, end)
        if not recognised:
            return
        name, found = recognised
        self._header = block[start + 1 : message]
        self._line_start, self._line_end = start, found.end()
        if name in messages.BETWEEN:
            getattr(self, f"_{name}")(*found.groups())
        elif self._cycle or name not in messages.AMBIENT:
            cycle = self._cycle if self._cycle and not self._burst else self._open(name)
            cycle.header, cycle.at = self._header, cycle.length - self._kept + start
            cycle.raw_line = block[start : self._line_end]
            getattr(cycle, name)(*found.groups())

    def _open(self, name: str) -> CycleBuilder:
        """The cycle that this message belongs to; a new one if the log begins within it."""
        if self._cycle and not self._burst:
            return self._cycle
        moment = self._calendar.read(self._header) if name in ("matched", "rejected") else None
        if moment and self._burst and abs(moment - self._burst) >= BURST_GAP:
            self._close(State.PARTIAL, self._line_start)
        self._burst = moment
        return self._cycle or self._begin(from_its_start=False)

    def _begin(self, from_its_start: bool) -> CycleBuilder:
        self.recognised = True
        self.has_exited = False
        self._kept = self._line_start
        self._cycle = CycleBuilder(self._calendar, self._header, from_its_start)
        return self._cycle

    def _close(self, state: State, end: int) -> None:
        cycle = self._cycle
        if cycle:
            if state is not State.PARTIAL:
                cycle.header = self._header
            cycle.add_text(self._block[self._kept : end])
            self._done.append(cycle.build(state, self.settings))
        self._cycle = self._burst = None

    def _started(self) -> None:
        self._close(State.PARTIAL, self._line_start)
        self._begin(from_its_start=True)

    def _finished(self) -> None:
        self.recognised = True
        self._close(State.FINISHED, self._line_end)

    def _aborted(self) -> None:
        self._open("aborted")
        self._close(State.ABORTED, self._line_end)

    def _restarted(self) -> None:
        self.recognised = True
        self._close(State.PARTIAL, self._line_start)
        self.settings = {}
        self.has_exited = False

    def _crashed(self) -> None:
        self.has_exited = True
        self._close(State.PARTIAL, self._line_end)

    _exited = _crashed

    def _version(self, version: str) -> None:
        self.settings["CONDOR_VERSION"] = version

    def _local_name(self, name: str) -> None:
        self.settings["LOCALNAME"] = name

    def _host(self, host: str) -> None:
        self.settings["FULL_HOSTNAME"] = host

    def _seconds_setting(self, knob: str, value: str) -> None:
        self.settings[knob] = squeeze(value)

    _policy_setting = _seconds_setting
