"""What a job history says of a job that is in no queue."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.past.history_ads import REMOVED, left_at
from negotop.pool.jobs import charged_name, schedd_named_by
from negotop.readable import short, stamp
from negotop.words.answers.subjects import JobName


class Departure(NamedTuple):
    schedd: str
    submitter: str
    moment: int
    was_removed: bool

    def in_words(self, called: str) -> str:
        whose = f" of {short(self.submitter)}" if self.submitter else ""
        ended = "was removed" if self.was_removed else "finished"
        when = stamp(datetime.fromtimestamp(self.moment))
        return f"Job {called}{whose} is in no queue: it {ended} at {when}, by the history."


# Reading a history is slow, so it is done only once a job has been found missing.
LookUp = Callable[[JobName], list[Departure]]


def departures_of(job: JobName, history: Iterable[Ad]) -> list[Departure]:
    """The last on each schedd, since one that is installed anew uses the same ids again."""
    cluster, proc = str(job.cluster), str(job.proc)
    found = []
    for ad in history:
        if ad.get("clusterid") != cluster or ad.get("procid") != proc:
            continue
        departure = Departure(
            schedd=schedd_named_by(ad),
            submitter=charged_name(ad),
            moment=left_at(ad),
            was_removed=ad.get("jobstatus") == REMOVED,
        )
        if departure.moment and job.may_be_on(departure.schedd):
            found.append(departure)
    found.sort(key=lambda each: each.moment)
    last_by_schedd = {each.schedd: each for each in found}
    return list(last_by_schedd.values())
