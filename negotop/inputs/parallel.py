"""Reads a long, finished log on several cores. It is cut where cycles begin, so the cycles are the same."""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from negotop import limits
from negotop.errors import NegotopError
from negotop.log.reader import Reader
from negotop.model import Cycle, Match, Rejection, Turn

WORTHWHILE = 24 * limits.MB
_BANNER = "---------- Started Negotiation Cycle"
_MOST_WORKERS = 3  # explaining stays in this process, and cannot keep up with more
_LONGEST_BATCH = 32 * limits.MB
_INHERITED = ""  # a setting that stands for all those made before a batch, until a restart clears it
_BULKY = {"turns": Turn, "matches": Match, "rejections": Rejection}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ParallelReader(Reader):
    """What cannot be cut into whole cycles, at the end or in a log with no banners, it reads itself."""

    def __init__(self, written: datetime) -> None:
        super().__init__(written)
        self._uncut = ""
        self._alone = False
        self._busy: deque[subprocess.Popen[bytes]] = deque()

    def feed(self, text: str) -> list[Cycle]:
        if self._alone:
            return super().feed(text)
        self._uncut += text
        cut = self._uncut.rfind("\n", 0, max(0, self._uncut.rfind(_BANNER))) + 1
        if not cut:
            return self._go_on_alone() if len(self._uncut) > _LONGEST_BATCH else []
        batch, self._uncut = self._uncut[:cut], self._uncut[cut:]
        cycles: list[Cycle] = []
        if len(self._busy) < min(cores(), _MOST_WORKERS):
            # Its own session keeps Ctrl-C from it; it ends when its input does.
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            options: dict[str, Any] = pipes | {"pipesize": limits.MB, "start_new_session": True}
            worker = subprocess.Popen([sys.executable, "-P", "-m", __name__], **options)
        else:
            worker = self._busy.popleft()
            cycles = self._collect(worker)
        assert worker.stdin
        with suppress(BrokenPipeError):  # collecting from it will say so
            pickle.dump((batch, self.calendar), worker.stdin)
            worker.stdin.flush()
        self._busy.append(worker)
        return cycles

    def finish(self) -> list[Cycle]:
        return self._go_on_alone() + super().finish()

    def _go_on_alone(self) -> list[Cycle]:
        cycles = []
        while self._busy:
            with self._busy.popleft() as worker:
                cycles += self._collect(worker)
        self._alone, text, self._uncut = True, self._uncut, ""
        return cycles + super().feed(text)

    def _collect(self, worker: "subprocess.Popen[bytes]") -> list[Cycle]:
        assert worker.stdout
        try:
            reply = pickle.load(worker.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise NegotopError("a process that was reading part of it has died") from None
        if isinstance(reply, NegotopError):
            raise reply
        packed, settings, self.calendar, recognised = reply
        cycles = [
            replace(
                cycle, settings=self._inherit(cycle.settings), **{name: _rows(name, columns[name]) for name in _BULKY}
            )
            for cycle, columns in packed
        ]
        self.settings = self._inherit(settings)
        self.recognised |= recognised
        return cycles

    def _inherit(self, settings: dict[str, str]) -> dict[str, str]:
        return settings if settings.pop(_INHERITED, None) is None else self.settings | settings


def _rows(name: str, columns: list[tuple[Any, ...]]) -> Any:
    return tuple(map(partial(tuple.__new__, _BULKY[name]), zip(*columns, strict=True)))


def _work() -> None:
    gc.disable()  # nothing here forms a loop
    while True:
        text, calendar = pickle.load(sys.stdin.buffer)
        reader = Reader(datetime.min)
        reader.calendar, reader.settings = calendar, {_INHERITED: ""}
        reply: object
        try:
            # Columns of plain values cross a pipe several times quicker than records do.
            packed = [
                (
                    replace(cycle, turns=(), matches=(), rejections=()),
                    {name: list(zip(*getattr(cycle, name), strict=True)) for name in _BULKY},
                )
                for cycle in reader.feed(text) + reader.finish()
            ]
            reply = (packed, reader.settings, reader.calendar, reader.recognised)
        except NegotopError as error:
            reply = error
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        _work()
