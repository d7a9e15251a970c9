"""The light questions that are put to a pool after each cycle."""

import time
from contextlib import suppress

from negotop.classad.classads import Ad, flag, number, string
from negotop.errors import NegotopError
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import LOCATION, Query, choose_negotiator
from negotop.inputs.pools.survey import Survey
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from negotop.pool.reading import Reading, reading_from

FIGURES = ("time", "duration", "matches", "rejections", "totalslots")
KEPT = "012"  # the negotiator publishes its last three cycles
_QUERIES = (
    Query("accounting", sorted(allowlist.ACCOUNT)),
    Query("submitter", ("name", "idlejobs", "runningjobs")),
    Query(
        "negotiator",
        [*LOCATION, *(f"lastnegotiationcycle{figure}{n}" for figure in FIGURES for n in KEPT)],
    ),
)
_NEWCOMER = {"name", "priority", "priorityfactor", "weightedresourcesused", "floor", "ceiling"}
# Seconds. With no usage, a priority moves only when an admin changes its factor.
_NEWCOMERS_KEPT = 300


class Accounts:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._newcomers: dict[str | None, Ad] = {}
        self._asked = 0.0

    def read(self, settings: dict[str, str]) -> tuple[Reading | None, Ad]:
        """The accounts as of the last cycle, if any are published, and the negotiator's own ad."""
        survey = self._survey
        accounts, submitters, negotiators = survey.directory.ads(*_QUERIES)
        names = {string(ad, "negotiatorname") for ad in accounts} | {
            string(ad, "name") for ad in negotiators
        }
        name = choose_negotiator(set(filter(None, names)), survey.negotiator, survey.host)
        own = next((ad for ad in negotiators if string(ad, "name") == name), {})
        accounts = [ad for ad in accounts if string(ad, "negotiatorname") in (name, None)]
        updated = max((number(ad, "lastupdate") for ad in accounts), default=0)
        current = _current(accounts, submitters)
        waiting = {ad.get("name") for ad in submitters if number(ad, "idlejobs")}
        current += self._of_newcomers(waiting - {ad.get("name") for ad in accounts}, own)
        if not current:  # nobody has jobs, or the collector has just restarted
            return None, own
        return reading_from(updated or time.time(), current, submitters, settings), own

    def _of_newcomers(self, names: set[str | None], negotiator: Ad) -> list[Ad]:
        """The negotiator publishes no account until it has run a job, so for those it is asked
        itself.
        """
        stale = time.monotonic() > self._asked + _NEWCOMERS_KEPT
        if names and negotiator and (stale or not names <= self._newcomers.keys()):
            with suppress(NegotopError):  # it is in a cycle; they stay unknown until the next
                ads = allowlist.only(
                    self._survey.directory.accounts(negotiator, patient=False), _NEWCOMER
                )
                self._newcomers = {ad["name"]: ad for ad in ads if ad.get("name") in names}
                self._asked = time.monotonic()
        return [ad for name, ad in self._newcomers.items() if name in names]


def _current(accounts: list[Ad], submitters: list[Ad]) -> list[Ad]:
    """The collector keeps old ads a while, and may have only some of the last cycle's yet.

    So an ad of the cycle before counts too, if the negotiator has reason to send it again.
    """
    generations = sorted({number(ad, "lastupdate") for ad in accounts}, reverse=True)
    active = {
        ad.get("name") for ad in submitters if number(ad, "idlejobs") or number(ad, "runningjobs")
    }

    def counts(ad: Ad) -> bool:
        age = generations.index(number(ad, "lastupdate"))
        is_awaited = flag(ad, "isaccountinggroup") or ad.get("name") in active
        return age == 0 or (age == 1 and is_awaited)

    return list(filter(counts, accounts))


def shown_settings(config: Config) -> dict[str, str]:
    """The knobs that findings quote."""
    quoted = (knob for knob in config.settings if knob in knobs.QUOTED or knob.endswith("_LIMIT"))
    return {knob: config.text(knob) for knob in quoted}
