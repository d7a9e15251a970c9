"""What a job history says of a job that is in no queue."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.past.history_ads import REMOVED, left_at
from negotop.pool.jobs import charged_name, schedd_named_by
from negotop.readable import short, stamp
from negotop.words.answers.subjects import JobName


class Departure(NamedTuple):
    schedd: str
    id: str  # of a cluster, if several of its jobs have left
    submitter: str
    moment: int  # when the last of those did
    was_removed: bool

    @property
    def whose(self) -> str:
        return f" of {short(self.submitter)}" if self.submitter else ""

    @property
    def ending(self) -> str:
        ended = "was removed" if self.was_removed else "finished"
        return f"{ended} at {stamp(datetime.fromtimestamp(self.moment))}"

    def in_words(self, called: str) -> str:
        kind, which = ("Job", "it") if "." in self.id else ("Cluster", "its last job")
        return f"{kind} {called}{self.whose} is in no queue: {which} {self.ending}, by the history."


def departures_of(job: JobName, history: Iterable[Ad]) -> list[Departure]:
    """The last on each schedd, since one that is installed anew uses the same ids again."""
    found = []
    for ad in history:
        job_id = f"{ad.get('clusterid')}.{ad.get('procid')}"
        if not job.covers(job_id):
            continue
        departure = Departure(
            schedd=schedd_named_by(ad),
            id=job_id,
            submitter=charged_name(ad),
            moment=left_at(ad),
            was_removed=ad.get("jobstatus") == REMOVED,
        )
        if departure.moment and job.may_be_on(departure.schedd):
            found.append(departure)
    last_by_schedd: dict[str, Departure] = {}
    for departure in sorted(found, key=lambda each: each.moment):
        earlier = last_by_schedd.get(departure.schedd, departure)
        if earlier.id != departure.id:
            departure = departure._replace(id=job.id)
        last_by_schedd[departure.schedd] = departure
    return list(last_by_schedd.values())
