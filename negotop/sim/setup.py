"""Everything that a run depends on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from negotop.classad.classads import Ad
from negotop.engine.groundwork import Groundwork
from negotop.model.forecast import Hindsight
from negotop.model.runs import PastJob
from negotop.past.history import JobHistory
from negotop.pool.state import Pool
from negotop.sim.workload import Workload

ASSUMED_RUNTIME = 3600
RECENT = 7 * 86400  # seconds of history from which arrivals are drawn
_USUAL_RUN, _USUAL_REPLAY = 4 * 3600, 86400  # seconds
_DAY = 86400
_FORGOTTEN = 7  # half-lives


@dataclass(frozen=True)
class Setup:
    pool: Pool
    workloads: tuple[Workload, ...] = ()
    seed: int = 0
    runtime: float = ASSUMED_RUNTIME  # of a job, where no history shows one like it
    about: str = ""
    history: JobHistory | None = None
    since: int | None = None  # from when the history is replayed; else the pool runs forward
    until: int | None = None
    is_forecast: bool = False  # so each seed also varies what the history leaves in doubt
    drains: tuple[str, ...] = ()  # machines that are drained as it begins, and then used again
    broken_from: Mapping[str, float] = field(default_factory=dict)  # machines that fail their jobs
    later_knobs: tuple[tuple[float, Mapping[str, str]], ...] = ()  # each after so many seconds
    hindsight: Hindsight | None = None  # on earlier forecasts for its pool
    as_found: Pool | None = None  # before any change was made to it
    groundwork: Groundwork = field(default_factory=Groundwork, compare=False)  # shared by its runs

    @property
    def is_snapshot(self) -> bool:
        """Whether its first cycle is the pool's own next one."""
        return not self.workloads and self.since is None

    @property
    def knows_run_times(self) -> bool:
        return self.history is not None and any(job.runtime for job in self.history.jobs)

    @property
    def size(self) -> int:
        """How many ads its pool has, with a scenario's first jobs."""
        return (
            len(self.pool.slots) + len(self.pool.jobs) + sum(each.count for each in self.workloads)
        )

    @property
    def begins(self) -> int:
        return self.pool.now if self.since is None else self.since

    @property
    def usual_interval(self) -> int:
        """Seconds from one cycle to the next, if no submission calls one sooner."""
        config = self.pool.config
        interval = config.number("NEGOTIATOR_INTERVAL", least=1)
        return round(max(interval, config.number("NEGOTIATOR_CYCLE_DELAY")))

    @property
    def recent_jobs(self) -> list[PastJob]:
        """Those of its history that had not left a day before it begins."""
        return self.groundwork.call("recent jobs", _left_after, self.history, self.begins - _DAY)

    def with_a_period(self) -> "Setup":
        """If it has none: the last day of its history, or else the next hours."""
        if self.until is not None:
            return self
        if not (self.knows_run_times and self.history and self.history.ends):
            return replace(self, until=self.begins + _USUAL_RUN)
        first, last = self.history.first_queued, self.history.ends
        return replace(self, since=max(first, last - _USUAL_REPLAY), until=last)

    def trimmed(self) -> "Setup":
        """Without the part of a long history that bears on neither priorities nor run times."""
        if not self.history:
            return self
        half_life = self.pool.config.number("PRIORITY_HALFLIFE", least=1)
        first = self.begins - max(RECENT, _FORGOTTEN * half_life)
        return replace(self, history=self.history.between(first, max(self.until or 0, self.begins)))

    def job_ads(self) -> Iterator[Ad]:
        """Of every kind of job that a run may have."""
        yield from (job.ad for job in self.pool.jobs)
        yield from (workload.ad for workload in self.workloads)
        if self.history:
            yield from (kind.ad for kind in self.history.kinds)


def _left_after(history: JobHistory | None, moment: int) -> list[PastJob]:
    return [job for job in history.jobs if job.left > moment] if history else []
