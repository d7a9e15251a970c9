"""A NegotiatorLog with its MatchLog, or either alone, as cycles."""

import time
from collections import deque
from collections.abc import Callable
from copy import copy
from datetime import datetime

from msgspec.structs import replace

from negotop import limits
from negotop.errors import NegotopError, UsageError
from negotop.inputs.streams.stream import SEAM, Stream
from negotop.log.dates import DateOrder, last_stamp
from negotop.log.identify import complaint, is_foreign
from negotop.log.matchlog import MatchLog
from negotop.log.reader import Reader
from negotop.log.seams import is_seamless
from negotop.log.sequence import Sequence
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds

_EDGE = 16 * 1024
_MOST_UNDATED = 64 * limits.MB  # of a pipe or a URL, held until the order of its dates shows


class Log:
    def __init__(
        self,
        stream: Stream,
        dates: DateOrder,
        *,
        matches: Stream | None = None,
        adds_cycles: bool = False,
        must_agree: bool = False,
        surveyed: bool = False,
        reader_class: type[Reader] = Reader,
        last_time: Callable[[], datetime | None] = lambda: None,
    ) -> None:
        """`must_agree` refuses another negotiator's MatchLog.

        `surveyed`: `dates` has seen it all.
        """
        self.stream = stream
        self.last_time = last_time
        self.at_end = False  # nothing more could be read the last time
        self._opened = time.time()
        self._dates = dates
        self._calendar = dates.calendar()
        self._reader = reader_class(self._calendar)
        self._sequence = Sequence()
        self._match_stream = matches
        self._matches = MatchLog(matches.read, dates, adds_cycles) if matches else None
        self._must_agree = must_agree
        self._undated: deque[str] = deque()
        self._room = 0 if surveyed else _MOST_UNDATED
        self._guessed = False  # dates have been read in an order that may be wrong
        self._opening = ""
        self._ending = ""
        self._at_seam = False
        self._after_break = False

    def read(self) -> list[Cycle]:
        """The cycles that the next piece of text completes."""
        text = self._next_piece()
        self.at_end = not text
        try:
            cycles = self._sequence.add(self._cycles_of(text))
        except NegotopError as error:
            raise NegotopError(f"{self.stream.name}: {error}") from None
        if self.at_end:
            self._require_a_negotiator()
            cycles += self._sequence.release()
        return self._with_matches(cycles)

    @property
    def ended(self) -> bool:
        return self.at_end and self.stream.ended

    @property
    def has_exited(self) -> bool:
        """Whether it ends with the negotiator's last words."""
        return self.at_end and self._reader.has_exited

    @property
    def problem(self) -> str | None:
        if self.stream.problem or not self.at_end:
            return self.stream.problem
        if self._opening and not self._reader.recognised:
            return f"{complaint(self.stream.name, self._opening)}, so far"
        if self._dates.doubt:
            return (
                f"{self.stream.name} does not show whether {self._dates.doubt} has the day or the "
                "month first; it is read with the month first"
            )
        return None

    @property
    def is_in_a_cycle(self) -> bool:
        return self._reader.is_in_a_cycle

    def reached(self) -> datetime | None:
        """The time of the last line that has been read."""
        stamp = last_stamp(self._ending)
        return self._dates.calendar().read(stamp) if stamp else None

    def written(self) -> float | None:
        """When it last grew. If a server does not say, its last line is taken to be in our zone."""
        if self.stream.written:
            return self.stream.written
        stamped = epoch_seconds(self.reached())
        return None if stamped is None else min(stamped, self._opened)

    def running(self) -> Cycle | None:
        cycle = self._reader.running()
        if not cycle:
            return None
        return replace(self._sequence.placed(cycle), follows_break=self._after_break)

    def newest(self) -> "Log | None":
        """A second reader near the end, to show while this one is still deep in a long history."""
        stream = self.stream.near_end()
        return Log(stream, copy(self._dates)) if stream else None

    def close(self) -> None:
        self._reader.close()
        if self._match_stream:
            self._match_stream.close()
        self.stream.close()

    def _next_piece(self) -> str:
        dates = self._dates
        while not self._undated or (self._room > 0 and not dates.is_settled):
            text = self.stream.read()
            if not text:
                self._room = 0
                break
            dates.see(text)
            self._undated.append(text)
            self._room -= len(text)
        if self._undated and not dates.is_settled:
            dates.see_end(last_stamp(self._undated[-1]))
        if self._guessed and dates.day_first:
            raise NegotopError(
                f"{self.stream.name} has the day first in its dates, which showed too late for the "
                "cycles already read; save it as a file, and name that"
            )
        self._calendar.day_first = dates.day_first
        self._guessed = dates.matters and not dates.is_settled
        return self._undated.popleft() if self._undated else ""

    def _cycles_of(self, text: str) -> list[Cycle]:
        reader = self._reader
        if not text:
            return self._marked(reader.finish() if self.stream.ended else reader.idle())
        if text == SEAM:
            self._at_seam = True
            return []
        cycles = []
        if self._at_seam and not is_seamless(self._ending, text, self._dates.calendar()):
            cycles = self._marked(reader.finish())
            self._after_break = True
        self._at_seam = False
        self._opening += text[: _EDGE - len(self._opening)]
        self._ending = (self._ending + text[-_EDGE:])[-_EDGE:]
        return cycles + self._marked(reader.feed(text))

    def _marked(self, cycles: list[Cycle]) -> list[Cycle]:
        if not cycles or not self._after_break:
            return cycles
        self._after_break = False
        return [replace(cycles[0], follows_break=True), *cycles[1:]]

    def _require_a_negotiator(self) -> None:
        if not self._reader.recognised and (self.stream.ended or is_foreign(self._opening)):
            raise NegotopError(complaint(self.stream.name, self._opening))

    def _with_matches(self, cycles: list[Cycle]) -> list[Cycle]:
        matches = self._matches
        if not matches or not self._match_stream:
            return cycles
        joined = [each for cycle in cycles for each in matches.join(cycle)]
        if self.ended:
            joined += matches.finish()
        if self._must_agree and matches.is_foreign:
            raise UsageError(
                f"{self.stream.path or self.stream.name} and "
                f"{self._match_stream.path or self._match_stream.name} cover the same time with "
                "different matches, so they seem to be two negotiators' logs; name the files of one"
            )
        return joined
