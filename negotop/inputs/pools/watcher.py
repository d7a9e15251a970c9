"""Keeps a live pool's figures fresh, in the background, asking as little as will do."""

import time
from collections import deque
from contextlib import suppress
from threading import Event, Thread

from negotop.classad import classads
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.pools.accounts import Accounts, shown_settings
from negotop.inputs.pools.roll_call import REST
from negotop.inputs.pools.run_follower import Plan, RunFollower
from negotop.inputs.pools.save import saved_pool
from negotop.inputs.pools.survey import Survey, Surveyed
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.match.analysis import Analyst
from negotop.model.changes import Outline
from negotop.model.kept import Kept, Resumption, SavedPool
from negotop.model.observed import Cycle
from negotop.model.runs import RECENT
from negotop.pool.assemble import assemble
from negotop.pool.outline import outline_of
from negotop.pool.reading import Reading, is_recent
from negotop.pool.state import Pool

SURVEY_EVERY = 300  # seconds; knobs, and which attributes matter, seldom change
# The negotiator publishes its accounts just after it logs the end of a cycle.
_RETRIES = (0.5, 1, 2)
_TRUSTED = 600  # seconds without an answer, after which the last one would be recorded as a lie


class LivePool:
    """`reading` and `analyst` keep their last values through a failure, but not for ever."""

    def __init__(self, survey: Survey, resumption: Resumption | None = None) -> None:
        """With a `resumption`, a recording is to keep all that the schedds still know."""
        self.outline: Outline | None = None
        self.remembered = resumption.outline if resumption else None
        self._keeps = resumption is not None
        bookmarks = resumption.bookmarks if resumption else {}
        since = 0 if resumption else time.time() - RECENT
        self._runs = RunFollower(survey.directory, bookmarks, since)
        self._wanted_of_jobs: set[str] | None = None
        self._saved: deque[SavedPool] = deque(maxlen=1)
        self.reading: Reading | None = None
        self.analyst: Analyst | None = None
        self.figures: Ad = {}  # the negotiator's own ad
        self.name = survey.directory.name
        self._survey, self._accounts = survey, Accounts(survey)
        self._settings: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        self._wanted, self._closed = Event(), Event()
        self._stale = Event()  # there has been a cycle since the slots were read
        self._since = 0.0
        self._is_reading = False
        self._is_surveying = True
        self._rests_until = 0.0
        self._read_at = self._surveyed_at = 0.0
        with suppress(NegotopError):  # each question will report it
            classads.load()  # it changes the environment for a moment, so it goes before any thread
        for work in (self._read_when_asked, self._survey_now_and_then):
            Thread(target=work, daemon=True).start()

    @property
    def problem(self) -> str | None:
        of_runs = next(iter(list(self._runs.problems.values())), None)
        return self._problems.get("reading") or self._problems.get("survey") or of_runs

    def take_news(self) -> Kept:
        return Kept(runs=self._runs.take_news(), pool=self._saved.pop() if self._saved else None)

    def silent_during(self, since: float, until: float) -> tuple[str, ...]:
        return self._runs.silent_during(since, until)

    @property
    def busy(self) -> bool:
        """An answer is on its way."""
        is_due = self._stale.is_set() and time.monotonic() >= self._rests_until
        return self._is_reading or self._is_surveying or is_due

    def speaks_of(self, cycle: Cycle) -> bool:
        return is_recent(cycle, time.time())

    def ask(self, since: float = 0) -> None:
        """Have the accounts read again, as of a cycle that began at `since` or later."""
        self._since, self._is_reading = since, True
        self._wanted.set()
        self._stale.set()

    def close(self) -> None:
        self._closed.set()
        self._runs.close()
        self._stale.set()
        self._wanted.set()

    def _read_when_asked(self) -> None:
        while self._wanted.wait() and not self._closed.is_set():
            self._wanted.clear()
            try:
                for pause in (*_RETRIES, 0):
                    if self._is_up_to_date() or self._closed.wait(pause):
                        break
                self._problems.pop("reading", None)
            except NegotopError as error:
                self._problems["reading"] = str(error)
            if time.monotonic() - self._read_at > _TRUSTED:
                self.reading = None
            self._is_reading = self._wanted.is_set()

    def _is_up_to_date(self) -> bool:
        reading, self.figures = self._accounts.read(self._settings)
        if reading:
            self.reading, self._read_at = reading, time.monotonic()
        return not reading or reading.taken >= int(self._since)

    def _survey_now_and_then(self) -> None:
        surveyed, whole_at = None, 0.0
        roll = self._survey.roll
        last_took: dict[bool, float] = {}  # by whether it was whole
        while not self._closed.is_set():
            self._is_surveying = True
            self._stale.clear()
            began, roll.waited = time.monotonic(), 0
            is_whole = not surveyed or began >= whole_at
            taken = self._take(None if is_whole else surveyed)
            surveyed = taken or surveyed
            # A wait for a silent daemon is no cost, and one slow answer says little of the next.
            took = time.monotonic() - began - roll.waited
            cost = min(took, last_took.get(is_whole, took))
            last_took[is_whole] = took
            rest = REST * cost if taken else min(REST * cost, SURVEY_EVERY / 5)
            if is_whole:
                is_sooner = self._problems["survey"] or self._keeps
                pause = SURVEY_EVERY / 5 if is_sooner else SURVEY_EVERY
                whole_at = began + max(pause, rest)
                rest /= 4  # a whole survey has a rest of its own, and the slots are a small part
            self._rests_until = began + rest
            self._is_surveying = False
            self._closed.wait(self._rests_until - time.monotonic())
            self._stale.clear()  # a cycle that came during the rest has been shown by now
            self._stale.wait(whole_at - time.monotonic())

    def _take(self, earlier: Surveyed | None) -> Surveyed | None:
        is_kept = self._keeps and not earlier
        survey = self._survey.of_every_job() if is_kept else self._survey
        try:
            surveyed = survey.refresh(earlier) if earlier else survey.take()
            pool = assemble(surveyed.dumps, self.name)
            self.outline = outline_of(pool, surveyed.dumps, surveyed.daemons, time.time())
            self.analyst = Analyst(pool)
            if is_kept:
                self._keep(pool, surveyed)
            self._follow_runs(pool, surveyed)
        except NegotopError as error:
            self._problems["survey"] = str(error)
            if time.monotonic() - self._surveyed_at > _TRUSTED:
                self.analyst = None
            return None
        self._surveyed_at = time.monotonic()
        config = surveyed.dumps.config
        self._settings = shown_settings(config) if config else {}
        self._problems["survey"] = next(iter(surveyed.failures), "")
        return surveyed

    def _keep(self, pool: Pool, surveyed: Surveyed) -> None:
        schedds = [each.config for each in pool.schedds.values()]
        self._wanted_of_jobs = read_of_jobs(pool.config, schedds, pool.slots)
        self._saved.append(saved_pool(pool, surveyed.dumps, self._wanted_of_jobs))

    def _follow_runs(self, pool: Pool, surveyed: Surveyed) -> None:
        plan = Plan(
            schedds=surveyed.daemons["schedd"],
            with_jobs={ad.schedd for ad in pool.submitters if ad.idle or ad.running},
            wanted=self._wanted_of_jobs,
            interval=pool.config.number("NEGOTIATOR_INTERVAL"),
            configs={name: each.config for name, each in pool.schedds.items()},
        )
        self._runs.follow(plan)
