"""Puts into words what stops a job, and who or what is behind it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.explain.hold_rules import hold_in_words
from negotop.model.codes import Basis, Cause, Hold
from negotop.model.observed import Withheld
from negotop.pool.classads import number as number_in
from negotop.pool.jobs import Job, charged_name
from negotop.pool.objections import opens_at
from negotop.why import cycle_words
from negotop.why.census_words import holders, holders_in_words
from negotop.why.gates import Gates
from negotop.why.limit_words import limit_in_words, share_in_words
from negotop.words import clip, count, from_now, short, stamp

SUMMARIES = {
    Cause.COOLING_DOWN: "it is cooling down",
    Cause.DEFERRED: "its time has not come yet",
    Cause.SCHEDD_LIMIT: "its schedd does not offer it",
    Cause.SCHEDD_ERROR: "the negotiator lost its link to the schedd",
    Cause.NEGOTIATOR_DOWN: "the negotiator is not running cycles",
    Cause.COLLECTOR_DOWN: "the negotiator cannot reach the collector",
    Cause.EXCLUDED: "the negotiator is set to leave it out",
    Cause.TIME_LIMIT: "the negotiator ran out of time before it came to it",
    Cause.NO_MACHINES: "the pool has no machines",
    Cause.NEVER_FITS: "no machine in the pool can run it, even if empty",
    Cause.REFUSED: "the machines that suit it refuse it",
    Cause.DRAINING: "the machines that suit it are draining",
    Cause.OFFLINE: "the machines that suit it are offline",
    Cause.BROKEN: "the slots that suit it are broken",
    Cause.BUSY: "the machines that suit it are busy",
    Cause.FITS_IF_DRAINED: "no machine has enough left for it",
    Cause.CONCURRENCY_LIMIT: "a concurrency limit is used up",
    Cause.CEILING: "its owner may hold no more",
    Cause.GROUP_QUOTA: "its group is at its quota",
    Cause.STARVED: "its group is allocated nothing",
    Cause.OVER_SHARE: "its owner has had its fair share, and the free slots go to others",
    Cause.QUEUED: "other jobs are ahead of it",
    Cause.NEXT_CYCLE: "nothing stops it",
    Cause.REMATCH_LOOP: "it gets a match, but does not start on it",
    Cause.UNKNOWN: "negotop cannot tell what stops it",
}
_SIMULATED = (
    Cause.GROUP_QUOTA,
    Cause.STARVED,
    Cause.OVER_SHARE,
    Cause.QUEUED,
    Cause.NEXT_CYCLE,
    Cause.CONCURRENCY_LIMIT,
    Cause.CEILING,
    Cause.REMATCH_LOOP,
    Cause.UNKNOWN,
)
_HIDDEN = "the machines that suit it are kept from it"
KNOB_BEHIND: dict[Hold | None, str] = {
    Hold.START_VANILLA: "START_VANILLA_UNIVERSE",
    Hold.CURBED: "CURB_MATCHMAKING",
    Hold.JOB_CONSTRAINT: "NEGOTIATOR_JOB_CONSTRAINT",
    Hold.SUBMITTER_CONSTRAINT: "NEGOTIATOR_SUBMITTER_CONSTRAINT",
}
_LACKS_ROOM = (Cause.BUSY, Cause.FITS_IF_DRAINED, Cause.DRAINING)


class Obstacle(NamedTuple):
    summary: str
    basis: Basis
    before: list[str]  # the sentences that go before the census
    after: Sequence[str] = ()
    beyond: Sequence[str] = ()  # what would stop it next


class Obstacles:
    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._analyst = gates.analyst
        self._trial = gates.trial
        self._pool = gates.analyst.pool

    def of(self, job: Job, cause: Cause) -> Obstacle:
        summary = SUMMARIES[cause]
        fault = self._gates.fault(job, cause)
        if fault:
            return Obstacle(summary, fault.basis, [fault.text])
        hold = self._gates.hold_on(job)
        if cause in (Cause.EXCLUDED, Cause.SCHEDD_LIMIT) and not hold:
            summary = _HIDDEN
        arises_in_the_cycle = (
            cause is Cause.SCHEDD_LIMIT and hold and not self._analyst.holds.on(job)
        )
        is_simulated = cause in _SIMULATED or arises_in_the_cycle
        basis = Basis.SIMULATED if is_simulated else Basis.INFERRED
        obstacle = Obstacle(summary, basis, list(self._behind(job, cause)))
        if cause not in _LACKS_ROOM:
            return obstacle
        after = list(self._about_the_room(job, cause))
        return obstacle._replace(after=after, beyond=list(self._beyond_the_room(job)))

    def _behind(self, job: Job, cause: Cause) -> Iterator[str]:
        gates = self._gates
        match cause:
            case Cause.COOLING_DOWN:
                end = self._moment(number_in(job.ad, "jobcooldownexpiration"))
                yield f"Its schedd does not offer it before {end} (JobCoolDownExpiration)."
            case Cause.DEFERRED:
                moment = opens_at(self._analyst.census(job)) or 0
                yield f"It is deferred: it cannot be matched until {self._moment(moment)}."
            case Cause.SCHEDD_LIMIT | Cause.EXCLUDED:
                yield from self._withholding(job)
            case Cause.NO_MACHINES:
                yield "The collector has no slots: no startd is up, or none reaches it."
            case Cause.OFFLINE:
                yield "A match to one only asks for it to be woken, as condor_rooster does."
            case Cause.CONCURRENCY_LIMIT | Cause.CEILING | Cause.GROUP_QUOTA | Cause.STARVED:
                yield limit_in_words(gates, job, cause)
            case Cause.OVER_SHARE:
                yield from share_in_words(gates, job)
                yield from cycle_words.takers_in_words(gates, job)
            case Cause.QUEUED:
                yield from cycle_words.ahead_in_words(gates, job)
            case Cause.NEXT_CYCLE:
                yield from cycle_words.start_in_words(gates, job)
            case Cause.REMATCH_LOOP:
                yield cycle_words.refused_claim_in_words(gates, job)
            case Cause.UNKNOWN:
                yield cycle_words.puzzle_in_words(gates, job)

    def _moment(self, seconds: float) -> str:
        if not 0 < seconds < 2**33:
            return "a time far off"
        return f"{stamp(datetime.fromtimestamp(seconds))}, {from_now(seconds - self._pool.now)}"

    def _withholding(self, job: Job) -> Iterator[str]:
        hold = self._gates.hold_on(job)
        if hold:
            known = Withheld(submitter=job.submitter, schedd=job.schedd, hold=hold, jobs=1)
            alike = (
                each
                for each in self._gates.story(job).withheld
                if (each.schedd, each.hold) == (job.schedd, hold)
            )
            if hold is Hold.MAX_JOBS_RUNNING:
                known = replace(known, limit=self._analyst.holds.policies[job.schedd].most_running)
            yield hold_in_words(next(alike, known), "this job")
        if hold is Hold.MAX_JOBS_RUNNING:
            running = self._pool.schedds[job.schedd].load.running
            rest = "" if self._analyst.holds.on(job) else ", and the next cycle would fill the rest"
            yield f"It is running {running:,}{rest}."
        for knob in [KNOB_BEHIND.get(hold)] if hold else self._gates.barriers(job):
            is_the_schedds = knob in ("START_VANILLA_UNIVERSE", "CURB_MATCHMAKING")
            config = self._pool.schedds[job.schedd].config if is_the_schedds else self._pool.config
            if knob and config.text(knob):
                yield f"{'That' if hold else knob} is `{clip(config.text(knob), 200)}`."

    def _about_the_room(self, job: Job, cause: Cause) -> Iterator[str]:
        census = self._analyst.census(job)
        if job.nodes > 1:
            free = census.fits.bit_count()
            yield f"It needs {job.nodes:,} slots at once, and {free:,} would take it now."
        cores = holders(census)
        if cores:
            who = holders_in_words(cores, charged_name(job.ad))
            yield f"The machines that could run it are held by {who}."
            yield from self._why_they_stay(job, cores.most_common(1)[0][0])
        if cause is Cause.FITS_IF_DRAINED and self._has_smaller_rivals(job):
            yield "Smaller jobs are waiting too, and may take any room that comes free."

    def _beyond_the_room(self, job: Job) -> Iterator[str]:
        limit = self._gates.limit_on(job)
        if limit:
            yield f"Even with room it would wait, since {SUMMARIES[limit]}."
            yield limit_in_words(self._gates, job, limit)

    def _has_smaller_rivals(self, job: Job) -> bool:
        cores = number_in(job.ad, "requestcpus", 1)
        others = (other for jobs in self._pool.idle.values() for other in jobs)
        return any(number_in(other.ad, "requestcpus", 1) < cores for other in others)

    def _why_they_stay(self, job: Job, holder: str) -> Iterator[str]:
        if holder == charged_name(job.ad):
            return
        config = self._pool.config
        if not config.flag("NEGOTIATOR_CONSIDER_PREEMPTION"):
            yield "Preemption is off."
        elif self._trial.fate(job).may_not_preempt and self._pool.has_config:
            rule = clip(config.text("PREEMPTION_REQUIREMENTS"), 160)
            yield f"PREEMPTION_REQUIREMENTS (`{rule}`) does not let it preempt them."
        waiting = sum(len(jobs) for (name, _), jobs in self._pool.idle.items() if name == holder)
        if waiting:
            yield (
                f"{short(holder)} has {count(waiting, 'more job')} waiting, and may reuse each "
                "claim for them until the machine's CLAIM_WORKLIFE is over."
            )
