"""Puts into words what stops a job, and who or what is behind it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.classad.classads import number as number_in
from negotop.diagnose.findings.hold_rules import hold_in_words
from negotop.diagnose.jobs.gates import Gates
from negotop.match.objections import opens_at
from negotop.model.codes import KNOB_BEHIND, Basis, Cause, Hold
from negotop.model.observed import Withheld
from negotop.pool.jobs import Job
from negotop.readable import clip, from_now, stamp
from negotop.words import next_cycle
from negotop.words.limits import limit_in_words, share_in_words
from negotop.words.room import room_in_words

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
    Cause.CEILING: "its owner's ceiling leaves no room for it",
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
OVER_A_WHOLE_LIMIT = "it needs more than a concurrency limit allows in all"
_HIDDEN = "the machines that suit it are kept from it"
LACKS_ROOM = (Cause.BUSY, Cause.FITS_IF_DRAINED, Cause.DRAINING)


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
        if cause is Cause.CONCURRENCY_LIMIT and self._trial.fate(job).is_over_a_whole_limit:
            summary = OVER_A_WHOLE_LIMIT
        arises_in_the_cycle = (
            cause is Cause.SCHEDD_LIMIT and hold and not self._analyst.holds.on(job)
        )
        is_simulated = cause in _SIMULATED or arises_in_the_cycle
        basis = Basis.SIMULATED if is_simulated else Basis.INFERRED
        obstacle = Obstacle(summary, basis, list(self._behind(job, cause)))
        if cause not in LACKS_ROOM:
            return obstacle
        after = list(room_in_words(self._gates, job, cause))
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
            case Cause.NEVER_FITS:
                yield from self._hopeless(job)
            case Cause.NO_MACHINES:
                yield "The collector has no slots: no startd is up, or none reaches it."
            case Cause.OFFLINE:
                yield "A match to one only asks for it to be woken, as condor_rooster does."
            case Cause.CONCURRENCY_LIMIT | Cause.CEILING | Cause.GROUP_QUOTA | Cause.STARVED:
                yield limit_in_words(gates, job, cause)
            case Cause.OVER_SHARE:
                yield from share_in_words(gates, job)
                yield from next_cycle.takers_in_words(gates, job)
            case Cause.QUEUED:
                yield from next_cycle.ahead_in_words(gates, job)
            case Cause.NEXT_CYCLE:
                yield from next_cycle.start_in_words(gates, job)
            case Cause.REMATCH_LOOP:
                yield next_cycle.refused_claim_in_words(gates, job)
            case Cause.UNKNOWN:
                yield next_cycle.puzzle_in_words(gates, job)

    def _hopeless(self, job: Job) -> Iterator[str]:
        too_wide = self._analyst.fit(job).diagnosis.reason
        if too_wide:
            yield f"{too_wide}."
        latest = number_in(job.ad, "deferraltime") + number_in(job.ad, "deferralwindow")
        if "deferraltime" in job.ad and latest < self._pool.now:
            yield f"It has missed its deferral time: it had to start by {self._moment(latest)}."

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
            if knob == "NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD":
                yield "A machine that would shut down within that many seconds is not offered."

    def _beyond_the_room(self, job: Job) -> Iterator[str]:
        limit = self._gates.limit_on(job)
        if limit:
            yield f"Even with room it would wait, since {SUMMARIES[limit]}."
            yield limit_in_words(self._gates, job, limit)
