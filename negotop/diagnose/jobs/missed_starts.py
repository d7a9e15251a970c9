"""Whether a job that the engine would start has had its chance already."""

from enum import Enum, auto
from functools import cached_property
from math import inf

from negotop.classad.classads import Ad, number
from negotop.diagnose.jobs.trial import Trial
from negotop.match.objections import reads_the_clock
from negotop.model.codes import Reality
from negotop.pool.jobs import Job, is_running, status_since
from negotop.pool.slot_ads import charged_user, is_claimed, is_free, is_partitionable, machine_of
from negotop.pool.state import Pool
from negotop.pool.tries import tries_of

_GAPS = ("NEGOTIATOR_INTERVAL", "NEGOTIATOR_CYCLE_DELAY")  # the longer sets the pace
_TO_CLAIM = 15  # seconds from a match until the queue and the slot's ad show the start
_SLOTS_A_SECOND = 50  # a cycle is given this long to reach the job, since its end is not known


class Chance(Enum):
    FIRST = auto()  # the job or the room came after the last cycle began
    UNKNOWN = auto()  # the room may not have been there, or the start is on its way
    MISSED = auto()


class MissedStarts:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.interval_knob = max(_GAPS, key=pool.config.number)
        self.interval = max(1, pool.config.number(self.interval_knob))
        self._settling = _TO_CLAIM + len(pool.slots) / _SLOTS_A_SECOND
        self._last_began = pool.last_cycle or pool.now - self.interval
        self._is_observed = pool.reality is Reality.OBSERVED

    @cached_property
    def seen_by(self) -> float:
        """A cycle has begun since this moment, and its starts would show by now."""
        pool = self._pool
        settled = self._slots_read - self._settling
        if pool.last_cycle and pool.last_cycle <= settled:
            return pool.last_cycle
        return min(pool.last_cycle or settled, settled) - self.interval

    @property
    def _slots_read(self) -> float:
        """Slots that were saved before the jobs show room that may have been taken since."""
        heard = max((number(slot, "lastheardfrom") for slot in self._pool.slots), default=0)
        started = max(map(status_since, self._running), default=0)
        return heard if 0 < heard < started - _TO_CLAIM else self._pool.now

    @cached_property
    def _running(self) -> list[Job]:
        return list(filter(is_running, self._pool.jobs))

    @property
    def next_cycle_in(self) -> float | None:
        """Seconds, at the latest; negative once it is late."""
        pool = self._pool
        is_known = pool.last_cycle and pool.has_config and pool.reality is not Reality.SIMULATED
        return (pool.last_cycle or 0) + self.interval - pool.now if is_known else None

    @property
    def are_cycles_late(self) -> bool:
        """By more than a cycle could take."""
        return -(self.next_cycle_in or 0) > self._settling + self.interval

    def has_had_a_cycle(self, job: Job) -> bool:
        return self._is_observed and status_since(job) < self._last_began

    def chance_of(self, job: Job, slot: Ad, trial: Trial) -> Chance:
        if not self.has_had_a_cycle(job) or number(slot, "enteredcurrentstate") >= self._last_began:
            return Chance.FIRST
        is_missed = self.has_stood_free(slot) and self.was_on_offer(job, trial)
        return Chance.MISSED if is_missed else Chance.UNKNOWN

    def has_stood_free(self, slot: Ad) -> bool:
        """Since before a cycle whose starts would show by now."""
        if number(slot, "enteredcurrentstate") >= self._last_began:
            return False
        is_carved = is_partitionable(slot) and machine_of(slot) in self._carved
        return (_free_since(slot) or inf) < self.seen_by and not is_carved

    def was_on_offer(self, job: Job, trial: Trial) -> bool:
        """Since before such a cycle, with nothing known that may have held it back."""
        if job.submitter in self._moving or self._offered_since(job) >= self.seen_by:
            return False
        return not _may_have_been_limited(job, trial)

    def _offered_since(self, job: Job) -> float:
        ends = (number(job.ad, name) for name in ("jobcooldownexpiration", "jobmaterializedate"))
        since = max(status_since(job) or self._pool.now, *ends)
        # A schedd tells the collector of a new job at once, but not of one that has come back.
        if tries_of(job.ad) or (job.submitter, job.schedd) in self._pool.unheard:
            since += self._pool.schedds[job.schedd].config.number("SCHEDD_INTERVAL")
        return since

    @cached_property
    def _carved(self) -> set[str]:
        """The machines with a new claim. A partitionable slot takes only one match in a cycle."""
        claimed = filter(is_claimed, self._pool.slots)
        new = (slot for slot in claimed if number(slot, "enteredcurrentstate") >= self.seen_by)
        return set(map(machine_of, new))

    @cached_property
    def _moving(self) -> set[str | None]:
        """The submitters that have started a job since, which may have used up their turn."""
        claimed = filter(is_claimed, self._pool.slots)
        moving = {charged_user(slot) for slot in claimed if _began(slot) >= self.seen_by}
        return moving | {
            job.submitter for job in self._running if status_since(job) >= self.seen_by
        }


def _began(slot: Ad) -> float:
    return max(number(slot, "enteredcurrentstate"), number(slot, "jobstart"))


def _free_since(slot: Ad) -> float:
    """At the latest; 0 if that is not known. A startd sends its ad anew whenever a job leaves."""
    if not is_free(slot):
        return 0
    none_has_left = 0 <= number(slot, "jobstarts", -1) <= number(slot, "numdynamicslots")
    if none_has_left or not is_partitionable(slot):
        return number(slot, "enteredcurrentstate") or number(slot, "lastheardfrom")
    return number(slot, "lastheardfrom")


def _may_have_been_limited(job: Job, trial: Trial) -> bool:
    """Room under a limit comes when a job ends anywhere, which no ad dates."""
    story = trial.story(job)
    group, ceiling = story.group, story.account and story.account.ceiling
    fills_its_quota = group and (group.final_usage or 0) + 1 > (group.quota or 0)
    has_a_limit = "concurrencylimits" in job.ad or (ceiling or 0) > 0 or trial.is_full(job)
    is_timed = reads_the_clock(job.ad["requirements"])
    return bool(fills_its_quota or has_a_limit or is_timed or not trial.pool.has_config)
