"""Jobs that wait for no match: those that run or are held, and those that their schedd starts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from negotop.classad.classads import Ad, number, string
from negotop.model.causes import Cause
from negotop.model.codes import Basis
from negotop.past.history_ads import PastJobs
from negotop.pool.dags import Report, report_in
from negotop.pool.jobs import IDLE, Job, out_of_touch_since, waited
from negotop.pool.slot_ads import charged_user, name_of, time_to_eviction
from negotop.pool.state import Pool
from negotop.readable import agree, count, from_now, short, span
from negotop.words.answers.departures import how_it_went
from negotop.words.tries import hold_reason_in_words

HELD = "5"
_HOLDS_TOLD = 2
_OVER = {"3": "is being removed", "4": "has finished"}
_RUNNING = {"2": "is running", "6": "is sending its output", "7": "is suspended"}
_STARTED_BY = {
    "7": (
        "a scheduler universe job",
        "Its schedd starts it by itself, once START_SCHEDULER_UNIVERSE is true; "
        "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER limits them too.",
    ),
    "12": (
        "a local universe job",
        "Its schedd starts it by itself, once START_LOCAL_UNIVERSE is true.",
    ),
    "9": (
        "a grid universe job",
        "The gridmanager sends it to another system, where it may be waiting; the GridmanagerLog "
        "says more.",
    ),
}
_ROUTED = (
    "The job router has made a copy of it, which may itself be waiting, in this pool or another. "
    "The JobRouterLog names the copy."
)
_DISCONNECTED = (
    "The machine or the network may be down. Unless they meet again within JobLeaseDuration, the "
    "job goes back to the queue."
)
_PACED = "JOB_START_COUNT and JOB_START_DELAY set the pace of its starts."


class State(NamedTuple):
    cause: Cause
    basis: Basis
    predicate: str  # follows "Job 1.0 of alice"
    details: list[str]


def state_of(job: Job, pool: Pool) -> State:
    ad, status = job.ad, job.ad.get("jobstatus", IDLE)
    seconds = waited(job, pool.now) if "enteredcurrentstatus" in ad else None
    lately = "" if seconds is None else f", and has been for {span(seconds)}"
    if status in _OVER:
        past = PastJobs(None, Counter()).of([ad], pool.now)
        lines = [line for each in past if each.start for line in how_it_went(each)]
        return State(Cause.FINISHED, Basis.OBSERVED, _OVER[status], lines)
    if status == HELD:
        why = f"The reason: {hold_reason(ad)}. It gets no match until it is released."
        return State(Cause.HELD, Basis.OBSERVED, f"is held{lately}", [why])
    if status != IDLE:
        host = string(ad, "remotehost")
        early = number(ad, "deferraltime") - pool.now
        if early > 0:
            predicate = f"holds {host or 'a slot'}, and waits there for its DeferralTime"
            return State(Cause.DEFERRED, Basis.INFERRED, f"{predicate}, {from_now(early)}", [])
        if _has_no_shadow_yet(ad):
            predicate = "has a slot, and its schedd has yet to start it there"
            return State(Cause.RUNNING, Basis.INFERRED, predicate, [_PACED])
        if lost := out_of_touch_since(job):
            predicate = f"counts as running on {host or 'a slot'}, but its schedd lost touch "
            predicate += f"with that machine {from_now(lost - pool.now)}"
            return State(Cause.RUNNING, Basis.OBSERVED, predicate, [_DISCONNECTED])
        predicate = _RUNNING.get(status, "is not idle") + (f" on {host}" if host else "")
        if status == "2":  # the other two do not reset EnteredCurrentStatus
            predicate += lately
        throttles = list(_throttles_of_a_dag(ad, pool.now))
        return State(Cause.RUNNING, Basis.OBSERVED, predicate, throttles)
    if ad.get("jobuniverse") not in _STARTED_BY:
        predicate = "is a routed job, so the negotiator never sees it"
        return State(Cause.NOT_NEGOTIATED, Basis.INFERRED, predicate, [_ROUTED])
    kind, starter = _STARTED_BY[ad["jobuniverse"]]
    predicate = f"is {kind}, so it needs no slot of this pool and the negotiator never sees it"
    return State(Cause.NOT_NEGOTIATED, Basis.INFERRED, predicate, [starter])


def _has_no_shadow_yet(ad: Ad) -> bool:
    """The schedd calls a job running once it has a claim, and names the slot only later."""
    needs_a_slot = ad.get("jobuniverse") == "5" and ad.get("jobstatus") == "2"
    return needs_a_slot and ad.get("numjobstarts") == "0" and "remotehost" not in ad


def hold_reason(ad: Ad) -> str:
    reason = string(ad, "holdreason")
    words = hold_reason_in_words(reason, int(number(ad, "holdreasoncode")))
    return words if reason else f"{words} (`condor_q -hold` has the whole of it)"


def promised(slot: Ad) -> State:
    victim, left = short(charged_user(slot) or "someone"), time_to_eviction(slot)
    if left > 0:
        why = "MaxJobRetirementTime, less the time to vacate"
        fate = f"may run for {span(left)} more ({why}), and is then evicted"
    else:
        fate = "is being evicted"
    predicate = f"seems to have its match already: {name_of(slot)} is promised to its owner"
    return State(Cause.BUSY, Basis.INFERRED, predicate, [f"The job of {victim} there {fate}."])


def about_the_held(jobs: Iterable[Job], name_of: Callable[[Job], str]) -> Iterator[str]:
    """A sentence for each of the commonest reasons."""
    by_code: dict[str | None, list[Job]] = {}
    for job in jobs:
        if job.ad.get("jobstatus") == HELD:
            by_code.setdefault(job.ad.get("holdreasoncode"), []).append(job)
    lists = sorted(by_code.values(), key=len, reverse=True)
    for held in lists[:_HOLDS_TOLD]:
        name, reason = name_of(held[0]), hold_reason(held[0].ad)
        if len(held) == 1:
            yield f"Job {name} is held: {reason}."
        else:
            yield f"{len(held):,} jobs are held, such as {name}: {reason}."
    rest = [job for held in lists[_HOLDS_TOLD:] for job in held]
    if rest:
        jobs_are = f"{count(len(rest), 'more job')} {agree(len(rest), 'are')}"
        yield f"{jobs_are} held for other reasons, such as {name_of(rest[0])}."


def _throttles_of_a_dag(ad: Ad, now: int) -> Iterator[str]:
    report = report_in(ad)
    if report.is_the_first:
        yield "It is a DAG, and has not reported on its nodes since it began."
    elif report.ready:
        yield f"It is a DAG. By its report{age_of(report, now)}, {ready_nodes(ad)}"


def age_of(report: Report, now: int) -> str:
    return f" of {span(max(0, now - report.made_at))} ago" if report.made_at else ""


def ready_nodes(dagman: Ad) -> str:
    """What keeps them back."""
    report = report_in(dagman)
    most_jobs, most_idle = number(dagman, "dagman_maxjobs"), number(dagman, "dagman_maxidle")
    text = f"{count(report.ready, 'node')} {agree(report.ready, 'are')} ready but not submitted"
    if 0 < most_jobs <= report.queued:
        return f"{text}: it may have {most_jobs:g} queued (-maxjobs, DAGMAN_MAX_JOBS_SUBMITTED)."
    if 0 < most_idle <= number(dagman, "dag_jobsidle"):
        return f"{text}: it may have {most_idle:g} idle (-maxidle, DAGMAN_MAX_JOBS_IDLE)."
    return f"{text}. A category's MAXJOBS can cause that; its dagman.out says."


def unmaterialized(siblings: list[Job], proc: int | None) -> State | None:
    """For an id that is in no queue, or with None for the next one.

    `siblings` are the jobs of its cluster that are in the queue.
    """
    ad = siblings[-1].ad
    made = number(ad, "jobmaterializenextprocid", -1)
    total = number(ad, "totalsubmitprocs", float("inf"))
    if not 0 <= made <= (made if proc is None else proc) < total:
        return None
    whole = f" of {total:,.0f}" if total < float("inf") else ""
    cluster = "It" if proc is None else "Its cluster"
    text = f"{cluster} is a job factory, which has made {made:,.0f}{whole} so far."
    return State(
        Cause.NOT_MATERIALIZED,
        Basis.INFERRED,
        "is not in the queue yet",
        [f"{text} {_throttle(siblings)}"],
    )


def _throttle(siblings: list[Job]) -> str:
    ad = siblings[-1].ad
    statuses = [job.ad.get("jobstatus", IDLE) for job in siblings]
    idle = statuses.count(IDLE) + statuses.count(HELD)
    most_idle = number(ad, "jobmaterializemaxidle", float("inf"))
    most = number(ad, "jobmaterializelimit", float("inf"))
    if number(ad, "jobmaterializepaused"):
        return "It is paused; `condor_q -factory` says why."
    if len(siblings) >= most:
        return f"It keeps at most {most:,.0f} in the queue (max_materialize)."
    if idle >= most_idle:
        return f"It makes no more while {most_idle:,.0f} are idle or held (max_idle)."
    return "A limit of the schedd's, such as MAX_JOBS_PER_OWNER, may hold it back."
