"""What a cycle did with each job that it left waiting. The log shows this of few jobs."""

from typing import NamedTuple

from negotop.classad.classads import string
from negotop.engine.autoclusters import Autocluster
from negotop.engine.concurrency import Full
from negotop.engine.negotiation import Negotiation
from negotop.model.codes import Hold, Rejected
from negotop.pool.jobs import Job

JobKey = tuple[str, str]  # the schedd and the id


class StopReason(NamedTuple):
    autocluster: Autocluster | None = None
    hold: Hold | None = None  # what kept its schedd from offering it
    rejection: Rejected | None = None  # of the last job of its autocluster that was tried
    full: tuple[Full, ...] = ()  # the concurrency limits that have no room for it

    @property
    def is_over_a_whole_limit(self) -> bool:
        return any(full.needed > full.most for full in self.full)

    @property
    def may_not_preempt(self) -> bool:
        return self.rejection is Rejected.PREEMPTION_POLICY


_NOT_STOPPED = StopReason()


def key_of(job: Job) -> JobKey:
    return job.schedd, job.id


class StopReasons:
    """Each queue's are worked out when one of its jobs is first asked about."""

    def __init__(self, state: Negotiation) -> None:
        self._state = state
        self._queues: dict[tuple[str, str], dict[str, StopReason]] = {}

    def of(self, job: Job) -> StopReason:
        queue = (job.submitter, job.schedd)
        if queue not in self._queues:
            self._queues[queue] = self._left_waiting(*queue)
        stop = self._queues[queue].get(job.id, _NOT_STOPPED)
        if stop is _NOT_STOPPED or "concurrencylimits" not in job.ad:
            return stop
        limits = string(job.ad, "concurrencylimits") or ""
        return stop._replace(full=self._state.concurrency.full(limits))

    def _left_waiting(self, submitter: str, schedd: str) -> dict[str, StopReason]:
        offering = self._state.schedds.get(schedd)
        if not offering or submitter not in offering.backlogs:
            return {}
        stops = {}
        for jobs, autocluster, hold in offering.left_waiting(submitter):
            rejection = self._state.last_rejection.get((submitter, schedd, autocluster))
            stop = StopReason(autocluster, hold, rejection)
            for job in jobs:
                stops[job.id] = stop
        return stops
