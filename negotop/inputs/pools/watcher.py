"""Keeps a live pool's figures fresh, in the background, asking as little as will do."""

import time
from contextlib import suppress
from threading import Event, Thread

from negotop.classad import classads
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.pools.accounts import Accounts, shown_settings
from negotop.inputs.pools.roll_call import REST
from negotop.inputs.pools.survey import Survey, Surveyed
from negotop.match.analysis import Analyst
from negotop.model.observed import Cycle
from negotop.pool.assemble import assemble
from negotop.pool.reading import Reading, is_recent

SURVEY_EVERY = 300  # seconds; knobs, and which attributes matter, seldom change
# The negotiator publishes its accounts just after it logs the end of a cycle.
_RETRIES = (0.5, 1, 2)
_TRUSTED = 600  # seconds without an answer, after which the last one would be recorded as a lie


class LivePool:
    """`reading` and `analyst` keep their last values through a failure, but not for ever."""

    def __init__(self, survey: Survey) -> None:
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
        return self._problems.get("reading") or self._problems.get("survey")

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
                pause = SURVEY_EVERY / 5 if self._problems["survey"] else SURVEY_EVERY
                whole_at = began + max(pause, rest)
                rest /= 4  # a whole survey has a rest of its own, and the slots are a small part
            self._rests_until = began + rest
            self._is_surveying = False
            self._closed.wait(self._rests_until - time.monotonic())
            self._stale.clear()  # a cycle that came during the rest has been shown by now
            self._stale.wait(whole_at - time.monotonic())

    def _take(self, earlier: Surveyed | None) -> Surveyed | None:
        try:
            surveyed = self._survey.refresh(earlier) if earlier else self._survey.take()
            self.analyst = Analyst(assemble(surveyed.dumps, self.name))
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
