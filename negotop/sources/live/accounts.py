"""The one light question that is put to the collector each cycle."""

import time

from negotop.pool.classads import Ad, number, string
from negotop.pool.reading import Reading, reading_from
from negotop.sources.live import allowlist
from negotop.sources.live.directory import Query, choose_negotiator
from negotop.sources.live.survey import Survey

FIGURES = ("time", "duration", "matches", "rejections", "totalslots")
KEPT = "012"  # the negotiator publishes its last three cycles
_QUERIES = (
    Query("accounting", sorted(allowlist.ACCOUNT)),
    Query("submitter", ("name", "idlejobs")),
    Query("negotiator", ["name", *(f"lastnegotiationcycle{figure}{n}" for figure in FIGURES for n in KEPT)]),
)


def read_accounts(survey: Survey, settings: dict[str, str]) -> tuple[Reading | None, Ad]:
    """The accounts as of the last cycle, if any are published, and the negotiator's own ad."""
    accounts, submitters, negotiators = survey.directory.ads(*_QUERIES)
    names = {string(ad, "negotiatorname") for ad in accounts} | {string(ad, "name") for ad in negotiators}
    name = choose_negotiator(set(filter(None, names)), survey.negotiator, survey.host)
    own = next((ad for ad in negotiators if string(ad, "name") == name), {})
    accounts = [ad for ad in accounts if string(ad, "negotiatorname") in (name, None)]
    if not accounts:  # nobody has jobs, or the collector has just restarted
        return None, own
    updated = max(number(ad, "lastupdate") for ad in accounts)
    current = [ad for ad in accounts if number(ad, "lastupdate") == updated]  # the collector keeps old ads a while
    return reading_from(updated or time.time(), current, submitters, settings), own
