"""What a cycle did with each job that it left waiting. The log shows this of few jobs."""

from collections.abc import Container
from typing import NamedTuple

from negotop.classad.classads import string
from negotop.engine.concurrency import Full
from negotop.engine.negotiation import Negotiation
from negotop.model.codes import Hold, Rejected
from negotop.pool.jobs import Job
from negotop.pool.state import Pool

JobKey = tuple[str, str]  # the schedd and the id


class StopReason(NamedTuple):
    autocluster: int | None = None
    hold: Hold | None = None  # what kept its schedd from offering it
    rejection: Rejected | None = None  # of the last job of its autocluster that was tried
    full: tuple[Full, ...] = ()  # the concurrency limits that have no room for it

    @property
    def is_over_a_whole_limit(self) -> bool:
        return any(full.needed > full.most for full in self.full)

    @property
    def may_not_preempt(self) -> bool:
        return self.rejection is Rejected.PREEMPTION_POLICY


def key_of(job: Job) -> JobKey:
    return job.schedd, job.id


def submitters_waiting(pool: Pool) -> set[str]:
    return {submitter for submitter, _ in pool.idle}


def stop_reasons_of(state: Negotiation, submitters: Container[str]) -> dict[JobKey, StopReason]:
    reasons = {}
    for schedd, offering in state.schedds.items():
        for submitter in filter(submitters.__contains__, offering.queues):
            alike: dict[tuple[int, Hold | None, str | None], StopReason] = {}
            for job, autocluster, hold in offering.left_waiting(submitter):
                key = (autocluster, hold, job.ad.get("concurrencylimits"))
                if key not in alike:
                    alike[key] = StopReason(
                        autocluster=autocluster,
                        hold=hold,
                        rejection=state.last_rejection.get((submitter, schedd, autocluster)),
                        full=state.concurrency.full(string(job.ad, "concurrencylimits") or ""),
                    )
                reasons[schedd, job.id] = alike[key]
    return reasons
