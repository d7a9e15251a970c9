"""Keeps up with each schedd's histories and queue, in the background, within a budget."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from math import inf, prod
from queue import Empty, SimpleQueue
from threading import Event, Semaphore, Thread
from typing import NamedTuple

from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.pools.directory import Directory, Patience
from negotop.inputs.pools.queues import AT_ONCE
from negotop.inputs.pools.roll_call import REST
from negotop.inputs.pools.schedd_history import ScheddHistory
from negotop.model.runs import Bookmark, NewRuns
from negotop.model.usage import Period
from negotop.past.history_ads import PastJobs
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config

_LONGEST_PAUSE, _SHORTEST_PAUSE = 30, 0.25  # seconds
_BYTES_OF_A_JOB = 5000  # in a history
_A_BURST = 20  # jobs a second, as a black hole ends them
_MARGIN = 3  # times the present rate that a history must have room for
_WHEN_EMPTY = 4  # times as long a pause, for a schedd that has no jobs
_BEHIND = 600  # seconds, from which a schedd may have much to tell
_SLOW = 5  # seconds for an answer
_READERS_LIFE = 3600  # seconds; it remembers all that it has read
_MOST_UNTAKEN = 200  # answers


class Plan(NamedTuple):
    """What the last survey showed."""

    schedds: Sequence[Ad]
    with_jobs: Collection[str]
    wanted: set[str] | None  # the job attributes that the pool's expressions read
    interval: float  # between cycles, in seconds
    configs: Mapping[str, Config]  # by schedd


class _Asked(NamedTuple):
    seconds: float  # that it cost the schedd
    has_news: bool
    rate: float = 0  # jobs that ended in a second, since the question before


class RunFollower:
    def __init__(
        self, directory: Directory, bookmarks: Mapping[str, Bookmark], since: float
    ) -> None:
        """A schedd with no bookmark is read back to `since`."""
        self.problems: dict[str, str] = {}  # by schedd
        self._directory = directory
        self._bookmarks = dict(bookmarks)
        self._since = since
        self._plan = Plan((), (), None, 0, {})
        self._followed: set[str] = set()
        self._news: SimpleQueue[NewRuns] = SimpleQueue()
        self._silences: dict[str, Period] = {}  # each schedd's last that has ended
        self._waiting_since: dict[str, float] = {}  # for its answer
        self._asking = Semaphore(AT_ONCE)
        self._closed = Event()

    def follow(self, plan: Plan) -> None:
        self._plan = plan
        for name in {string(ad, "name") or "" for ad in plan.schedds} - self._followed:
            self._followed.add(name)
            Thread(target=self._keep_up_with, args=[name], daemon=True).start()

    def take_news(self) -> list[NewRuns]:
        news = []
        while True:
            try:
                news.append(self._news.get_nowait())
            except Empty:
                return news

    def silent_during(self, since: float, until: float) -> tuple[str, ...]:
        """The schedds that kept a question waiting then."""
        going_on = {
            name: (start, time.time()) for name, start in self._waiting_since.copy().items()
        }
        silences = (*self._silences.copy().items(), *going_on.items())
        names = (
            name for name, (start, end) in silences if min(until, end) - max(since, start) >= _SLOW
        )
        return tuple(sorted(set(names)))

    def close(self) -> None:
        self._closed.set()

    def _keep_up_with(self, name: str) -> None:
        """Until the collector no longer lists it."""
        cost, reader, reader_made = 0.0, self._new_reader(), time.monotonic()
        while schedd := self._ad_of(name):
            if reader.wanted != self._plan.wanted or time.monotonic() > reader_made + _READERS_LIFE:
                reader, reader_made = self._new_reader(), time.monotonic()
            pause: float = _LONGEST_PAUSE
            if self._news.qsize() < _MOST_UNTAKEN:
                with self._asking:
                    asked = self._ask(name, schedd, reader)
                # One slow answer, such as the first, says little of the next.
                pause = max(self._pause_after(asked, name), REST * min(asked.seconds, cost))
                cost = asked.seconds
            if self._closed.wait(pause):
                break
        self.problems.pop(name, None)
        self._waiting_since.pop(name, None)
        self._followed.discard(name)

    def _pause_after(self, asked: _Asked, name: str) -> float:
        """Twice in a cycle, and soon enough that the schedd has forgotten nothing."""
        plan = self._plan
        usual = min(_LONGEST_PAUSE, max(1, plan.interval / 2))
        if not asked.has_news and name not in plan.with_jobs:
            return usual * _WHEN_EMPTY
        lasts = _room_of(plan.configs.get(name)) / max(_A_BURST, _MARGIN * asked.rate)
        return min(usual, max(_SHORTEST_PAUSE, lasts))

    def _new_reader(self) -> PastJobs:
        return PastJobs(self._plan.wanted, Counter())

    def _ad_of(self, name: str) -> Ad | None:
        return next((ad for ad in self._plan.schedds if string(ad, "name") == name), None)

    def _ask(self, name: str, schedd: Ad, reader: PastJobs) -> _Asked:
        bookmark = self._bookmarks.get(name)
        is_behind = not bookmark or time.time() + bookmark.ahead - bookmark.asked > _BEHIND
        patience = Patience.BULK if is_behind else Patience.QUICK
        history = ScheddHistory(self._directory, schedd, reader, patience)
        began = self._waiting_since.setdefault(name, time.time())
        try:
            news = history.all_since(self._since, bookmark)
        except NegotopError as error:
            self.problems[name] = f"the runs on {name} are not being read: {error}"
            return _Asked(history.seconds, has_news=True)
        self.problems.pop(name, None)
        if time.time() - began >= _SLOW:
            self._silences[name] = (began, time.time())
        del self._waiting_since[name]
        assert news.bookmark
        self._bookmarks[name] = news.bookmark
        self._news.put(news)
        now = news.bookmark.asked
        has_news = any(job.left >= now - _BEHIND for job in news.jobs)
        ended = {job.serial for job in news.jobs if job.is_over}
        rate = len(ended) / max(1, now - bookmark.asked) if bookmark else 0
        return _Asked(history.seconds, has_news, rate)


def _room_of(config: Config | None) -> float:
    """The fewest jobs that a schedd's history holds, which is just after a rotation."""
    with suppress(NegotopError):
        size = prod(map(config.number, knobs.OF_A_HISTORY)) if config else 0
        return size / _BYTES_OF_A_JOB or inf
    return inf
