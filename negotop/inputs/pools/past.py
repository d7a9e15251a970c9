"""Asks a live pool's schedds for a bounded part of their job history."""

from negotop.classad import classads
from negotop.classad.classads import Ad
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import LOCATION, Query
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
        ads = queues.history(asked, int(since))
        has_learnt = [reader.learn(ad) for ad in ads]
        if not any(has_learnt):
            break
    return ads, _lacks(queues)


def _lacks(queues: Queues) -> list[str]:
    remarks = [*queues.failures("the history of {} is missing"), *queues.remarks]
    return list(map(text_of, remarks))
