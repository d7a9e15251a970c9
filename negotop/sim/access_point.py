"""One schedd over time: its own limits, against the jobs that it is running."""

from dataclasses import replace

from negotop.pool.jobs import Job
from negotop.pool.schedd_policy import ScheddPolicy
from negotop.pool.schedds import Schedd

_PASSING = ("recentdaemoncoredutycycle", "transferqueuenumwaitingtoupload")


class AccessPoint:
    def __init__(self, schedd: Schedd) -> None:
        # How busy it was at one moment says nothing of the next.
        self.load = schedd.load.without_uploads()
        lasting = {name: text for name, text in schedd.ad.items() if name not in _PASSING}
        self._schedd = replace(schedd, ad=lasting)
        self.policy = ScheddPolicy(schedd, self.load)
        self.takes_leftovers = schedd.config.flag("CLAIM_PARTITIONABLE_LEFTOVERS")
        self.patience = schedd.config.number("UNUSED_CLAIM_TIMEOUT")

    def may_start(self, job: Job, now: int) -> bool:
        return self.load.running < self.policy.most_running and not self.policy.hold_on(job, now)

    def as_it_is(self) -> Schedd:
        return replace(self._schedd, load=self.load.without_uploads())
