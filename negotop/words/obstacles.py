"""Puts into words what stops a job, and who or what is behind it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from negotop.classad.classads import number
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.lost_machines import Loss
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import BY_ITS_SCHEDD, FORBIDDING
from negotop.match.objections import objections, opens_at
from negotop.match.questions import Side
from negotop.model.causes import OF_A_HOLD, Cause, Gate, Trait
from negotop.model.codes import Basis, Verdict
from negotop.model.concluded import Finding
from negotop.pool.jobs import Job
from negotop.pool.transforms import transform_behind
from negotop.readable import clip, clock, count, from_now, stamp
from negotop.words import order, starts
from negotop.words.limits import limit_in_words, share_in_words
from negotop.words.room import groups_in_words, room_in_words
from negotop.words.withholding import elsewhere_in_words, withholding_in_words

OVER_A_WHOLE_LIMIT = "it needs more than a concurrency limit allows in all"
_HIDDEN = "the negotiator is set to ignore the machines that could run it"
_BARRED = "its schedd bars it from the free slots that could run it"
_GONE_MISSING = "none of the machines that are left takes it, but some have just gone missing"
_BY_THE_LOG = "The log's last cycle shows that. The negotiator's config is not known."
_CLAUSES_TRACED = 3

# What a log or the pool's daemons show to be wrong, by cause and submitter. None is everyone.
Told = Mapping[tuple[Cause, str | None], Finding]


class Obstacle(NamedTuple):
    summary: str
    basis: Basis
    before: list[str]  # the sentences that go before the census
    after: Sequence[str] = ()
    beyond: Sequence[str] = ()  # what would stop it next


class Obstacles:
    def __init__(self, gates: Gates, told: Told) -> None:
        self._gates = gates
        self._told = told
        self._analyst = gates.analyst
        self._pool = gates.analyst.pool

    def of(self, job: Job, cause: Cause) -> Obstacle:
        fault = self._told.get((cause, job.submitter)) or self._told.get((cause, None))
        if fault and key_of(job) not in self._gates.trials.of(job).refused_claims:
            return Obstacle(cause.summary, fault.basis, [fault.text])
        if cause is self._gates.logged_limit(job):
            return Obstacle(cause.summary, Basis.INFERRED, [_BY_THE_LOG])
        loss = self._gates.faults.loss
        if loss and cause is Cause.UNKNOWN and self._analyst.fit(job).verdict in FORBIDDING:
            return Obstacle(_GONE_MISSING, Basis.INFERRED, [_loss_in_words(loss)])
        obstacle = Obstacle(
            self._summary(job, cause), self._basis(job, cause), list(self._behind(job, cause))
        )
        if cause.gate is not Gate.ROOM:
            return obstacle
        after = list(room_in_words(self._gates, job, cause))
        return obstacle._replace(after=after, beyond=list(self._beyond_the_room(job)))

    def _summary(self, job: Job, cause: Cause) -> str:
        gates = self._gates
        if cause is Cause.NEXT_CYCLE:
            return starts.start_summary(gates, job)
        if cause is Cause.EXCLUDED and not gates.withholding.bar_on(job):
            return _HIDDEN
        if cause is Cause.SCHEDD_LIMIT and not gates.withholding.hold_on(job):
            return _BARRED
        if (
            cause is Cause.CONCURRENCY_LIMIT
            and gates.trials.of(job).stop(job).is_over_a_whole_limit
        ):
            return OVER_A_WHOLE_LIMIT
        return cause.summary

    def _basis(self, job: Job, cause: Cause) -> Basis:
        is_held = cause is Cause.SCHEDD_LIMIT and self._gates.withholding.hold_on(job)
        arises_in_the_cycle = is_held and not self._analyst.holds.on(job)
        return (
            Basis.SIMULATED if cause.has(Trait.SIMULATED) or arises_in_the_cycle else Basis.INFERRED
        )

    def _behind(self, job: Job, cause: Cause) -> Iterator[str]:
        gates = self._gates
        if cause.gate in (Gate.LIMITS, Gate.ORDER, Gate.LOG) and cause is not Cause.SCHEDD_LIMIT:
            yield from self._of_its_owner(job, cause)
        if cause.gate is Gate.MACHINES and gates.faults.loss:
            yield _loss_in_words(gates.faults.loss)
        match cause:
            case Cause.COOLING_DOWN:
                end = self._moment(number(job.ad, "jobcooldownexpiration"))
                yield f"Its schedd does not offer it before {end} (JobCoolDownExpiration)."
            case Cause.DEFERRED:
                yield self._deferral(job)
            case Cause.SCHEDD_LIMIT:
                yield from withholding_in_words(
                    gates, job, gates.withholding.hold_on(job), [BY_ITS_SCHEDD]
                )
            case Cause.EXCLUDED | Cause.ELSEWHERE:
                barriers = self._analyst.census(job).barriers
                yield from withholding_in_words(gates, job, gates.withholding.bar_on(job), barriers)
                yield from elsewhere_in_words(gates, job)
                yield from self._transforms(job)
            case Cause.NEVER_FITS:
                yield from self._hopeless(job)
                yield from self._transforms(job)
            case Cause.NO_MACHINES:
                yield "The collector has no slots: no startd is up, or none reaches it."
            case Cause.OFFLINE:
                yield "A match to one only asks for it to be woken, as condor_rooster does."
            case Cause.NEXT_CYCLE:
                yield from starts.start_in_words(gates, job)
            case Cause.OVERDUE:
                yield starts.overdue_in_words(gates, job)
            case Cause.REMATCH_LOOP:
                yield starts.refused_claim_in_words(gates, job)

    def _of_its_owner(self, job: Job, cause: Cause) -> Iterator[str]:
        gates = self._gates
        trial = gates.withholding.trial_for(job, self._analyst.fit(job))
        if cause.gate is Gate.LIMITS:
            yield limit_in_words(gates, trial, job, cause)
        elif cause is Cause.OVER_SHARE:
            yield from share_in_words(trial, job)
            yield from order.takers_in_words(gates, trial, job)
        elif cause is Cause.QUEUED:
            yield from order.ahead_in_words(gates, trial, job)
        else:
            yield order.puzzle_in_words(trial, job)
        if gates.withholding.is_behind_withheld_jobs(job):
            yield "Jobs ahead of it would start if its schedd offered them."
            yield from withholding_in_words(
                gates, job, gates.withholding.hold_on(job), [BY_ITS_SCHEDD]
            )

    def _deferral(self, job: Job) -> str:
        opens = self._moment(opens_at(self._analyst.census(job)) or 0)
        runs_at = number(job.ad, "deferraltime")
        if runs_at <= self._pool.now:
            return f"It is deferred: it cannot be matched until {opens}."
        return (
            f"It is set to run at {self._moment(runs_at)} (DeferralTime). It can be matched from "
            f"{opens}, and then waits on its slot."
        )

    def _hopeless(self, job: Job) -> Iterator[str]:
        census = self._analyst.census(job)
        too_wide = self._analyst.fit(job).too_wide
        if too_wide:
            yield f"{too_wide}."
        elif census.takes:
            yield from groups_in_words(census, census.takes, job)
        latest = number(job.ad, "deferraltime") + number(job.ad, "deferralwindow")
        if "deferraltime" in job.ad and latest < self._pool.now:
            yield f"It has missed its deferral time: it had to start by {self._moment(latest)}."

    def _transforms(self, job: Job) -> Iterator[str]:
        found = objections(self._analyst.census(job), Verdict.NEVER_FITS)
        for text, side in (each.clause for each in islice(found, _CLAUSES_TRACED)):
            schedd = self._pool.schedds[job.schedd]
            name = side is Side.JOB and transform_behind(text, schedd, job.ad)
            if name:
                yield f"Its schedd's job transform {name} adds the clause `{clip(text, 120)}`."

    def _moment(self, seconds: float) -> str:
        if not 0 < seconds < 2**33:
            return "a time far off"
        return f"{stamp(datetime.fromtimestamp(seconds))}, {from_now(seconds - self._pool.now)}"

    def _beyond_the_room(self, job: Job) -> Iterator[str]:
        gates, trial = self._gates, self._gates.trials.of(job)
        limit, hold = gates.rivalry.limit_on(job, trial), self._analyst.holds.on(job)
        if limit:
            yield f"Even with room it would wait, since {limit.summary}."
            yield limit_in_words(gates, trial, job, limit)
        elif hold:
            yield f"Even with room it would wait, since {OF_A_HOLD[hold].summary}."
            yield from withholding_in_words(gates, job, hold)
        yield from elsewhere_in_words(gates, job)


def _loss_in_words(loss: Loss) -> str:
    text = (
        f"The negotiator had {count(loss.before, 'slot')} at {clock(loss.seen)}, and now has "
        f"{loss.left:,}"
    )
    if loss.failed_at:
        text += f"; at {clock(loss.failed_at)} it could not reach the collector"
    return (
        f"{text}. A restarted collector learns of each machine only when that next reports, so ask "
        "again in a few minutes."
    )
