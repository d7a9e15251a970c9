"""In words: what keeps a job from this negotiator, and who else may take it."""

from collections.abc import Iterator, Sequence

from negotop.diagnose.findings.hold_rules import hold_in_words
from negotop.diagnose.jobs.gates import Gates
from negotop.model.codes import KNOB_BEHIND, Hold
from negotop.pool.beyond import Taker
from negotop.pool.jobs import Job
from negotop.readable import clip, count, listing, number

_TAKERS = {
    Taker.JOB_ROUTER: (
        "Its schedd has a job router{names}, which has not taken it yet: a route may be at its "
        "MaxIdleJobs or MaxJobs, or none may want it. `condor_router_q` and the JobRouterLog tell."
    ),
    Taker.NEGOTIATOR: (
        "The pool has another negotiator{names}, which may serve what this one leaves out; ask "
        "again with --negotiator."
    ),
    Taker.FLOCKING: (
        "Its schedd flocks to another pool{names}, where it may run; ask there with --pool."
    ),
}


def elsewhere_in_words(gates: Gates, job: Job) -> Iterator[str]:
    for taker, names in gates.elsewhere(job):
        yield _TAKERS[taker].format(names=f" ({listing(names)})" if names else "")


def withholding_in_words(
    gates: Gates, job: Job, hold: Hold | None, barriers: Sequence[str] = ()
) -> Iterator[str]:
    """`barriers` are the knobs that keep it from some machines, if it has no hold."""
    pool = gates.analyst.pool
    if hold:
        yield hold_in_words(gates.withholding.withheld(job), "this job")
    if hold is Hold.MAX_JOBS_RUNNING:
        yield _running(gates, job)
    if hold in (Hold.MAX_JOBS_RUNNING, Hold.OFFERS_PER_TURN):
        yield from _backlog(gates, job)
    for knob in [KNOB_BEHIND.get(hold)] if hold else barriers:
        is_the_schedds = knob in ("START_VANILLA_UNIVERSE", "CURB_MATCHMAKING")
        config = pool.schedds[job.schedd].config if is_the_schedds else pool.config
        if knob and config.text(knob):
            yield f"{'That' if hold else knob} is `{clip(config.text(knob), 200)}`."
        if knob == "NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD":
            yield "A machine that would shut down within that many seconds is not offered."


def _running(gates: Gates, job: Job) -> str:
    running = gates.analyst.pool.schedds[job.schedd].load.running
    if gates.analyst.holds.on(job):
        return f"It is running {running:,}."
    if gates.trials.of(job).is_full(job):
        return f"It is running {running:,}, and the next cycle would fill the rest."
    offers = (gates.withholding.withheld(job).limit or 0) - running
    return f"It is running {running:,}, so it offers only {number(offers)} in a turn."


def _backlog(gates: Gates, job: Job) -> Iterator[str]:
    rejections = gates.trials.of(job).wasted_offers(job)
    if rejections:
        offers = sum(each.waiting or 1 for each in rejections)
        yield (
            f"Jobs ahead of it that match nothing, such as {rejections[0].job}, "
            f"use up {count(offers, 'offer')} in every turn."
        )
