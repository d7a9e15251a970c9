"""One schedd over time: its own limits, against the jobs that it is running."""

from collections import Counter
from dataclasses import replace

from negotop.classad.classads import Ad
from negotop.pool.jobs import Job
from negotop.pool.schedd_policy import ScheddPolicy
from negotop.pool.schedds import Schedd

_PASSING = ("recentdaemoncoredutycycle", "transferqueuenumwaitingtoupload")


class AccessPoint:
    def __init__(self, schedd: Schedd) -> None:
        # How busy it was at one moment says nothing of the next.
        self.load = schedd.load.without_uploads()
        lasting = {name: text for name, text in schedd.ad.items() if name not in _PASSING}
        self.schedd = replace(schedd, ad=lasting, load=self.load)
        self.policy = ScheddPolicy(schedd, self.load)
        self.takes_leftovers = schedd.config.flag("CLAIM_PARTITIONABLE_LEFTOVERS")
        self.patience = schedd.config.number("UNUSED_CLAIM_TIMEOUT")
        # These two are by submitter.
        self.jobs_running: Counter[str] = Counter()
        self.cores_running: Counter[str] = Counter()

    def may_start(self, job: Job, now: int) -> bool:
        return self.load.running < self.policy.most_running and not self.policy.hold_on(job, now)

    def count(self, submitter: str, cores: int, jobs: int, ad: Ad | None) -> None:
        """`jobs` is 1 or -1. With no ad, the job is in its load already."""
        self.jobs_running[submitter] += jobs
        self.cores_running[submitter] += jobs * cores
        if ad is not None:
            self.load.add(ad, jobs)

    def as_it_is(self) -> Schedd:
        """With a load that stays as it is now."""
        return replace(self.schedd, load=self.load.without_uploads())
