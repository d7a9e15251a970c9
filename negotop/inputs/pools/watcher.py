"""Keeps a live pool's figures fresh, in the background, asking as little as will do."""

from contextlib import suppress
from threading import Event, Thread

from negotop.errors import NegotopError
from negotop.inputs.pools.accounts import Accounts
from negotop.inputs.pools.survey import Survey
from negotop.pool import classads, knobs
from negotop.pool.analysis import Analyst
from negotop.pool.assemble import assemble
from negotop.pool.classads import Ad
from negotop.pool.config import Config
from negotop.pool.reading import Reading

SURVEY_EVERY = 300  # seconds; slots and jobs are much dearer to fetch than accounts
# The negotiator publishes its accounts just after it logs the end of a cycle.
_RETRIES = (0.5, 1, 2)


class LivePool:
    """`reading` and `analyst` keep their last values through any failure."""

    is_live = True

    def __init__(self, survey: Survey) -> None:
        self.reading: Reading | None = None
        self.analyst: Analyst | None = None
        self.figures: Ad = {}  # the negotiator's own ad
        self.busy = False
        self.name = survey.directory.name
        self._survey, self._accounts = survey, Accounts(survey)
        self._settings: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        self._wanted, self._closed = Event(), Event()
        self._since = 0.0
        with suppress(NegotopError):  # each question will report it
            classads.load()  # it changes the environment for a moment, so it goes before any thread
        for work in (self._read_when_asked, self._survey_now_and_then):
            Thread(target=work, daemon=True).start()

    @property
    def problem(self) -> str | None:
        return self._problems.get("reading") or self._problems.get("survey")

    def ask(self, since: float = 0) -> None:
        """Have the accounts read again, as of a cycle that began at `since` or later."""
        self._since, self.busy = since, True
        self._wanted.set()

    def close(self) -> None:
        self._closed.set()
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
            self.busy = self._wanted.is_set()

    def _is_up_to_date(self) -> bool:
        reading, self.figures = self._accounts.read(self._settings)
        self.reading = reading or self.reading
        return not reading or reading.taken >= int(self._since)

    def _survey_now_and_then(self) -> None:
        while not self._closed.is_set():
            try:
                dumps, failures = self._survey.take()
                self.analyst = Analyst(assemble(dumps, self.name))
                self._settings = _shown(dumps.config) if dumps.config else {}
                self._problems["survey"] = next(iter(failures), "")
            except NegotopError as error:
                self._problems["survey"] = str(error)
            self._closed.wait(SURVEY_EVERY / 5 if self._problems["survey"] else SURVEY_EVERY)


def _shown(config: Config) -> dict[str, str]:
    """The knobs that findings quote."""
    quoted = (knob for knob in config.settings if knob in knobs.QUOTED or knob.endswith("_LIMIT"))
    return {knob: config.text(knob) for knob in quoted}
