"""Knows which schedds answer, so that one that hangs delays a command once and no more."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Thread
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.pools.directory import Directory

REST = 20  # times as long as a question took, so that it takes 5% of the time at most
_AT_ONCE = 8
_ONCE_FOUND = 3  # seconds that a schedd gets, once another has the job that is sought
_ONCE_SILENT = 1  # seconds that a schedd gets, if it did not answer the last time
_POLL = 0.05


class Sought(NamedTuple):
    """The job that a command is about."""

    constraint: str
    may_be_on: Callable[[str], bool]


class _Call:
    """A question that costs a schedd next to nothing. It goes on if nobody waits for it."""

    def __init__(self, directory: Directory, schedd: Ad, constraint: str) -> None:
        self.began = time.monotonic()
        self.ended = Event()
        self.error: str | None = None
        self.has_the_job = False
        Thread(target=self._ask, args=[directory, schedd, constraint], daemon=True).start()

    def _ask(self, directory: Directory, schedd: Ad, constraint: str) -> None:
        names = ["clusterid", "procid"]  # a constraint is applied to the grouped ads too
        try:
            self.has_the_job = bool(directory.jobs(schedd, names, constraint, grouped=True))
        except NegotopError as error:
            self.error = str(error)
        finally:
            self.ended.set()

    @property
    def age(self) -> float:
        return time.monotonic() - self.began


class RollCall:
    def __init__(self, directory: Directory, sought: Sought | None = None) -> None:
        self.waited = 0.0  # seconds spent on daemons that were silent or busy, which is no load
        self._directory = directory
        self._sought = sought
        self._is_found = False
        self._silent: dict[str, str] = {}  # what went wrong, by the schedd's name
        self._calls: dict[str, _Call] = {}  # those that were not answered while we waited
        self._misses: Counter[str] = Counter()  # in a row, of the questions that cost more
        self._not_before: dict[str, float] = {}

    def silent_among(self, schedds: Mapping[str, Ad], call_all: bool) -> dict[str, str]:
        """What went wrong with each. Without `call_all`, only those that were silent are called."""
        names = [name for name in schedds if call_all or name in self._silent]
        due = [name for name in names if time.monotonic() >= self._not_before.get(name, 0)]
        with self.waiting(), ThreadPoolExecutor(_AT_ONCE) as callers:
            list(callers.map(self._call, due, [schedds[name] for name in due]))
        return {name: self._silent[name] for name in names if name in self._silent}

    def note_answer(self, name: str) -> None:
        """To a question about its jobs."""
        del self._misses[name]

    def note_failure(self, name: str, error: str, seconds: float) -> None:
        """One that answers calls but fails the question twice is too large to ask often."""
        self._silent[name] = error
        self._misses[name] += 1
        if self._misses[name] > 1:
            self._not_before[name] = time.monotonic() + REST * seconds

    @contextmanager
    def waiting(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.waited += time.monotonic() - began

    def _call(self, name: str, schedd: Ad) -> None:
        sought = self._sought if self._sought and self._sought.may_be_on(name) else None
        call = self._calls.pop(name, None)
        if not call or call.error:
            call = _Call(self._directory, schedd, sought.constraint if sought else "false")
        while not call.ended.wait(_POLL) and self._is_worth_waiting(name, call):
            pass
        if not call.ended.is_set():
            self._calls[name] = call
            self._silent.setdefault(name, f"the schedd {name} did not answer in {call.age:.0f} s")
        elif call.error:
            self._silent[name] = call.error
        else:
            self._silent.pop(name, None)
            if call.has_the_job:
                self._is_found = True

    def _is_worth_waiting(self, name: str, call: _Call) -> bool:
        if name in self._silent:
            return call.age < _ONCE_SILENT
        return call.age < _ONCE_FOUND or not self._is_found
