"""Finds one job in cycles that name only the first job of each request."""

from collections import Counter
from typing import NamedTuple

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.jobs.from_turns import FromTurns
from negotop.model.causes import Cause
from negotop.model.codes import Via
from negotop.model.concluded import Explained
from negotop.model.observed import Cycle, Match, Rejection, Start
from negotop.readable import clock, short
from negotop.words.answers.subjects import JobName

_VIA = {
    None: "",
    Via.MATCH: ", by its match",
    Via.REUSED_CLAIM: ", on a reused claim",
    Via.LEFTOVERS: ", on what another job's match left over",
}
_Made = Counter[tuple[str | None, str | None]]  # matches, by the request's job and submitter


class Sighting(NamedTuple):
    job: str
    explained: Explained
    event: Match | Rejection | Start
    is_named: bool  # else it follows from its place in a request

    @property
    def cause(self) -> Cause | None:
        """Of a rejection."""
        if not isinstance(self.event, Rejection):
            return None
        view = CycleView(self.explained.cycle, self.explained.recalled)
        return FromTurns(view).of_rejection(view.stories[self.event.submitter], self.event)

    @property
    def in_words(self) -> str:
        """What follows "Job 1.0"."""
        event, at = self.event, clock(self.explained.cycle.start)
        was = "was" if self.is_named else "seems to have been"
        if isinstance(event, Start):
            return f"started on {event.slot or 'a slot'} after the cycle at {at}{_VIA[event.via]}"
        if isinstance(event, Rejection):
            along = "" if self.is_named else f", along with job {event.job}"
            return f'{was} rejected at {at} ("{event.reason}"){along}'
        return f"{was} matched to {event.slot or 'a slot'} at {at}"


class Sightings:
    """Of a cluster it finds the last job to be named, and one that waits before any other."""

    def __init__(self, job: JobName) -> None:
        self._job = job
        self.latest: dict[str, Sighting] = {}  # by submitter
        self.lead: str | None = None  # a request of an earlier cluster that may stand for it
        self._got_a_slot: set[str] = set()  # the submitters whose job of that id did

    def add(self, explained: Explained) -> None:
        made = self._look_at_matches(explained)
        self._look_at_rejections(explained, made)
        for start in explained.cycle.starts or ():
            is_its_own = not self._job.schedd or start.submitter in self.latest
            if not (self._job.covers(start.job) and start.submitter and is_its_own):
                continue
            earlier = self.latest.get(start.submitter)
            is_rejected = earlier and isinstance(earlier.event, Rejection)
            if not (earlier and is_rejected and earlier.job != start.job):
                self.latest[start.submitter] = Sighting(start.job, explained, start, True)
                self._got_a_slot.add(start.submitter)

    def _is_of_its_schedd(self, cycle: Cycle, event: Match | Rejection) -> bool:
        return self._job.may_be_on(cycle.turns[event.turn].schedd_called or "")

    def _look_at_matches(self, explained: Explained) -> _Made:
        made: _Made = Counter()
        for match in explained.cycle.matches:
            earlier = made[match.job, match.submitter]
            made[match.job, match.submitter] += 1
            if not match.job or not match.submitter:
                continue
            cluster, proc = _parts(match.job)
            job = f"{cluster}.{proc + earlier}"
            is_likely = not earlier or match.submitter not in self._got_a_slot
            if (
                self._job.covers(job)
                and is_likely
                and self._is_of_its_schedd(explained.cycle, match)
            ):
                self.latest[match.submitter] = Sighting(job, explained, match, not earlier)
                self._got_a_slot.add(match.submitter)
        return made

    def _look_at_rejections(self, explained: Explained, made: _Made) -> None:
        job = self._job
        for rejection in explained.cycle.rejections:
            cluster, proc = _parts(rejection.job)
            first_left = proc + made[rejection.job, rejection.submitter]
            left = range(first_left, first_left + (rejection.waiting or 1))
            if not self._is_of_its_schedd(explained.cycle, rejection):
                continue
            own_proc = first_left if job.proc is None else job.proc
            own_id = f"{job.cluster}.{own_proc}"
            is_named = rejection.job == own_id
            # The ids in a request need not be consecutive, once some of its jobs have been matched.
            is_likely = is_named or job.proc is None or rejection.submitter not in self._got_a_slot
            if cluster == job.cluster and own_proc in left and is_likely:
                self.latest[rejection.submitter] = Sighting(own_id, explained, rejection, is_named)
            elif (cluster, proc) < (job.cluster, own_proc) and len(left) > 1:
                self.lead = f"job {rejection.job} of {short(rejection.submitter)}"


def _parts(job: str) -> tuple[int, int]:
    cluster, _, proc = job.partition(".")
    return int(cluster), int(proc)
