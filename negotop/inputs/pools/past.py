"""Asks a live pool's schedds for a bounded part of their job history."""

from collections.abc import Callable

from negotop.classad import classads
from negotop.classad.classads import Ad, string
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import LOCATION, PastQuery, Query
from negotop.inputs.pools.queues import Queues
from negotop.inputs.pools.survey import Survey
from negotop.past.history_ads import PastJobs
from negotop.pool.notes import text_of

WEEK = 7 * 86400
_ROUNDS = 2  # each makes a schedd read its history again


def ask_for_history(survey: Survey, reader: PastJobs, since: float) -> tuple[list[Ad], list[str]]:
    """The ads of the jobs that have left the queues since then, and what is missing from them."""
    classads.load()
    [schedds] = survey.directory.ads(Query("schedd", LOCATION))
    queues = Queues(survey.directory, schedds, survey.roll)
    ads: list[Ad] = []
    for _ in range(_ROUNDS):
        asked = {name for name in reader.names if not allowlist.is_private(name)}
        ads = queues.history(PastQuery(sorted(asked), int(since)))
        has_learnt = [reader.learn(ad) for ad in ads]
        if not any(has_learnt):
            break
    remarks = [*queues.failures("the history of {} is missing"), *queues.remarks]
    return ads, list(map(text_of, remarks))


def search_history(survey: Survey, query: PastQuery, is_wanted: Callable[[str], bool]) -> list[Ad]:
    """Of the wanted schedds, as far as they answer."""
    [schedds] = survey.directory.ads(Query("schedd", LOCATION))
    wanted = [ad for ad in schedds if is_wanted(string(ad, "name") or "")]
    return Queues(survey.directory, wanted, survey.roll, call_all=False).history(query)
