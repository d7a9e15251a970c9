"""Finds one job in cycles that name only the first job of each request."""

import re
from collections import Counter

from negotop.model.codes import Via
from negotop.model.observed import Cycle
from negotop.words import clock, short

_VIA = {
    None: "",
    Via.MATCH: ", by its match",
    Via.REUSED_CLAIM: ", by a reused claim",
    Via.LEFTOVERS: ", by leftovers",
}
_Made = Counter[tuple[str | None, str | None]]  # matches, by the request's job and submitter


def job_id(name: str) -> str | None:
    """The job that a name stands for, if it is a job's: 12 is 12.0."""
    found = re.fullmatch(r"(\d{1,18})(?:\.(\d{1,18}))?", name.strip(), re.ASCII)
    if not found:
        return None
    return f"{int(found[1])}.{int(found[2] or 0)}"


class Sightings:
    def __init__(self, job: str) -> None:
        self._job = job
        self._cluster, self._proc = _parts(job)
        self.latest: dict[str, str] = {}  # the last thing that happened to it, by submitter
        self.lead: str | None = None  # a request of an earlier cluster that may stand for it

    def add(self, cycle: Cycle) -> None:
        made = self._look_at_matches(cycle)
        self._look_at_rejections(cycle, made)
        for start in cycle.starts or ():
            if start.job == self._job and start.submitter:
                slot = start.slot or "a slot"
                self.latest[start.submitter] = f"started on {slot}{_VIA[start.via]}"

    def _look_at_matches(self, cycle: Cycle) -> _Made:
        made: _Made = Counter()
        for match in cycle.matches:
            earlier = made[match.job, match.submitter]
            made[match.job, match.submitter] += 1
            if not match.job or not match.submitter:
                continue
            if _parts(match.job) != (self._cluster, self._proc - earlier):
                continue
            seen = f"was matched to {match.slot or 'a slot'} at {clock(cycle.start)}"
            if earlier:
                seen += (
                    f", it seems: that is match {earlier + 1} logged under job {match.job}, the "
                    "first of its request"
                )
            self.latest[match.submitter] = seen
        return made

    def _look_at_rejections(self, cycle: Cycle, made: _Made) -> None:
        for rejection in cycle.rejections:
            cluster, proc = _parts(rejection.job)
            first_left = proc + made[rejection.job, rejection.submitter]
            left = range(first_left, first_left + (rejection.waiting or 1))
            if cluster == self._cluster and self._proc in left:
                seen = f'was rejected at {clock(cycle.start)} ("{rejection.reason}")'
                if rejection.job != self._job:
                    seen += (
                        f", under job {rejection.job}: the log names only the first job of a "
                        "request"
                    )
                self.latest[rejection.submitter] = seen
            elif (cluster, proc) < (self._cluster, self._proc) and len(left) > 1:
                self.lead = f"job {rejection.job} of {short(rejection.submitter)}"


def _parts(job: str) -> tuple[int, int]:
    cluster, _, proc = job.partition(".")
    return int(cluster), int(proc)
