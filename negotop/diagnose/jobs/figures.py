"""The numbers that decide a job's cause."""

from negotop.diagnose.jobs.fit_details import in_brief
from negotop.diagnose.jobs.gates import Gates
from negotop.model.causes import Cause, Gate
from negotop.pool.jobs import Job
from negotop.pool.tries import tries_of


def figures_of(gates: Gates, job: Job, cause: Cause) -> dict[str, float]:
    figures = _figures(gates, job, cause)
    return {name: value for name, value in figures.items() if value is not None}


def _figures(gates: Gates, job: Job, cause: Cause) -> dict[str, float | None]:
    fit = gates.analyst.fit(job)
    if cause.gate in (Gate.MACHINES, Gate.ROOM) or cause is Cause.QUEUED:
        slots = in_brief(gates.analyst, job)
        return {"slots": slots.slots, "if_drained": slots.if_drained, "free": slots.free}
    if cause is Cause.FAILING and (tries := tries_of(job.ad)):
        return {"tries": tries.tries, "starts": tries.starts, "holds": tries.holds}
    if cause is Cause.SCHEDD_LIMIT:
        running = gates.analyst.pool.schedds[job.schedd].load.running
        limit = gates.withholding.withheld(job).limit if gates.withholding.hold_on(job) else None
        return {"limit": limit, "running": running}
    if cause.gate not in (Gate.LIMITS, Gate.ORDER) or cause is gates.logged_limit(job):
        return {}
    trial = gates.withholding.trial_for(job, fit)
    story = trial.story(job)
    if cause is Cause.CONCURRENCY_LIMIT:
        full = trial.stop(job).full[0]
        return {"limit": full.most, "held": full.before + full.taken, "needed": full.needed}
    if cause in (Cause.GROUP_QUOTA, Cause.STARVED) and story.group:
        return {"quota": story.group.quota, "limit": story.group.cap, "held": story.group.usage}
    ceiling = (
        story.account.ceiling if story.account and not gates.rivalry.capped(job, trial) else None
    )
    limit = ceiling if cause is Cause.CEILING else trial.share_of(story)
    return {"limit": limit, "held": trial.holds_after(story)}
