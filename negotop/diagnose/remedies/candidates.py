"""The changes that might get a job past what stops it. None is offered before it has been tried."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import number
from negotop.diagnose.jobs.fit_details import failure_of
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.match.analysis import BY_ITS_SCHEDD, FORBIDDING
from negotop.match.failures import Failure
from negotop.match.objections import objections, shortages
from negotop.model.causes import Cause
from negotop.model.codes import KNOB_BEHIND, Hold, Verdict
from negotop.model.names import ROOT
from negotop.model.observed import Group
from negotop.pool.jobs import Job, cores_of
from negotop.pool.slot_ads import amount
from negotop.readable import quantity, resource_name
from negotop.sim.changes.deployment import userprio_command

_USUAL_PREEMPTION = "RemoteUserPrio > SubmitterUserPrio * 1.2"
_SOME_NAME = '"name"'
_LOOK_AT_THE_RULE = "lift the rule that keeps it out, if it is not meant for such jobs"
# A job could have any of these, but should not claim to be someone else's.
_WHO_IT_IS = re.compile(r"(?i)group|owner|user|acct|account|x509|token|member|vo$")
_BOUND = re.compile(r"(?i)(?:TARGET\.)?(\w+) *<= *(\d+)")
_STRING = re.compile(r'"[^"\\]+"')


class Proposal(NamedTuple):
    action: str  # in words, to follow "If you"
    change: str | None = None  # for --set
    edits: Mapping[str, str] = {}  # or the job's new attributes
    # To follow "Could you". None for a favour at others' cost, which no user is prompted to ask.
    request: str | None = None


def _knob(name: str, value: object, request: str | None) -> Proposal:
    action = f"set {name} = {value}" if value != "" else f"unset {name}"
    return Proposal(action, f"{name}={value}", request=request)


def to_the_pool(gates: Gates, job: Job, cause: Cause, ahead: list[Job]) -> Iterator[Proposal]:
    """`ahead` are all the jobs that must start for the asker to be content, this one included."""
    if not gates.analyst.pool.has_config:  # a trial on assumed knobs proves nothing of them
        return
    cores = sum(map(cores_of, ahead))
    trial = gates.trials.of(job)
    match cause:
        case Cause.SCHEDD_LIMIT | Cause.EXCLUDED:
            yield from _lifting(gates, job)
        case Cause.CONCURRENCY_LIMIT:
            for full in trial.stop(job).full:
                most = full.before + full.taken + full.needed * len(ahead)
                request = f"raise the concurrency limit {full.name}"
                yield _knob(f"{full.name.upper()}_LIMIT", amount(most), request)
        case Cause.CEILING if not gates.rivalry.capped(job, trial):
            yield _account("ceiling", job.submitter, -1)._replace(request="lift my ceiling")
        case Cause.GROUP_QUOTA | Cause.STARVED:
            yield from _for_its_group(trial, job, cores)
        case Cause.OVER_SHARE:
            account = trial.story(job).account
            if account and account.factor:
                yield _account("factor", job.submitter, max(1, ceil(account.factor / 2)))
                yield _account("floor", job.submitter, ceil((account.usage or 0) + cores))
        case Cause.BUSY if trial.stop(job).may_not_preempt:
            yield _knob("PREEMPTION_REQUIREMENTS", _USUAL_PREEMPTION, request=None)


def _account(field: str, submitter: str, value: int) -> Proposal:
    command = userprio_command(field, submitter, str(value))
    return Proposal(f"run `{command}`", f"{field}:{submitter}={value}")


def _lifting(gates: Gates, job: Job) -> Iterator[Proposal]:
    hold, pool = gates.withholding.hold_on(job), gates.analyst.pool
    if hold is Hold.MAX_JOBS_RUNNING:
        idle = sum(len(jobs) for (_, schedd), jobs in pool.idle.items() if schedd == job.schedd)
        most = pool.schedds[job.schedd].load.running + idle
        yield _knob("MAX_JOBS_RUNNING", most, "let the schedd run more jobs at once")
    elif hold is Hold.OFFERS_PER_TURN:
        yield _knob("MAX_CONCURRENT_UPLOADS_PER_USER", 0, "let the schedd offer more in a turn")
    elif hold is Hold.CURBED:
        yield _knob("CURB_MATCHMAKING", "false", "let the schedd offer jobs again")
    elif hold in KNOB_BEHIND:
        yield _knob(KNOB_BEHIND[hold], "", _LOOK_AT_THE_RULE)
    elif not hold:
        barriers = gates.analyst.census(job).barriers or (BY_ITS_SCHEDD,)
        yield from (_knob(name, "", _LOOK_AT_THE_RULE) for name in barriers if name.isupper())


def _for_its_group(trial: Trial, job: Job, cores: float) -> Iterator[Proposal]:
    group, groups = trial.story(job).group, trial.view.groups
    assert group
    if group.name == ROOT:
        named = (each for each in groups.values() if each.name != ROOT and "." not in each.name)
        largest = max(named, key=lambda each: each.quota or 0)
        request = "leave some quota for jobs that are in no group"
        yield _resized(largest, (largest.quota or 0) - cores - 1, request)
        return
    lineage = [groups[name] for name in accumulate(group.name.lower().split("."), "{}.{}".format)]
    closed = [each for each in reversed(lineage) if not each.accepts_surplus]
    request = f"let {group.name} use the cores that other groups leave idle"
    if len(closed) > 1:
        yield _knob("GROUP_ACCEPT_SURPLUS", "true", request)
    for each in closed[:1]:
        yield _knob(f"GROUP_ACCEPT_SURPLUS_{each.name}", "true", request)
    for each in reversed(lineage):
        needed = max(each.quota or 0, each.usage or 0) + cores
        yield _resized(each, needed, f"raise the quota of {each.name}", trial.view.cycle.weight)


def _resized(group: Group, quota: float, request: str, whole_pool: float | None = None) -> Proposal:
    if group.static or not group.configured or not group.quota:
        weight = max(0, ceil(min(quota, whole_pool or quota)))
        return _knob(f"GROUP_QUOTA_{group.name}", weight, request)
    fraction = (group.rescaled or group.configured) * quota / group.quota
    rounded = min(1, max(0, ceil(fraction * 100) / 100))
    return _knob(f"GROUP_QUOTA_DYNAMIC_{group.name}", rounded, request)


def to_the_job(gates: Gates, job: Job, cause: Cause, which: str = "the job") -> Iterator[Proposal]:
    """`which` is what to call the jobs that would be changed."""
    analyst, verdict = gates.analyst, gates.analyst.fit(job).verdict
    is_behind_others = cause is Cause.QUEUED or (
        cause is Cause.SCHEDD_LIMIT and gates.trials.of(job).wasted_offers(job)
    )
    if is_behind_others and analyst.pool.place_of(job) > 1:
        queue = analyst.pool.idle[job.submitter, job.schedd]
        best = int(max(number(each.ad, "jobprio") for each in queue)) + 1
        yield Proposal(f"run `condor_prio -p {best} {job.id}`", edits={"JobPrio": str(best)})
    if verdict is not analyst.census(job).verdict:  # one node of it fits, or will in time
        return
    if cause.value != verdict.value or verdict not in (*FORBIDDING, Verdict.FITS_IF_DRAINED):
        return
    census = analyst.census(job)
    found = objections(census, verdict) if verdict in FORBIDDING else shortages(census, verdict)
    for objection in found:
        yield from _mending(failure_of(analyst, census, objection), job, analyst.pool.now, which)


def _mending(failure: Failure, job: Job, now: int, which: str) -> Iterator[Proposal]:
    resource = failure.resource
    if resource:
        most = number(failure.slot, resource)
        has_used_more = resource == "memory" and _memory_used(job, now) > most
        is_far_less = most * 2 < failure.asked(resource)  # that would be another job
        if not has_used_more and not is_far_less:
            ask = quantity(resource, most)
            if resource in ("memory", "disk"):
                ask += f" of {resource_name(resource)}"
            name = f"Request{resource.title()}"
            action = f"let {which} ask for only {ask} ({name} = {amount(most)})"
            yield Proposal(action, edits={name: amount(most)})
    elif (bound := _BOUND.fullmatch(failure.objection.clause.text)) and bound[1].lower() in job.ad:
        name, most_allowed = bound.groups()
        action = f"can lower {name} to {most_allowed} in {which}"
        yield Proposal(action, edits={name: most_allowed})
    elif failure.misspelling:
        wrong, right = failure.misspelling
        yield Proposal(f"write {right} for {wrong} in {which}", edits=_respelt(job, wrong, right))
    elif len(failure.missing_from_job) == 1 and not _WHO_IT_IS.search(failure.missing_from_job[0]):
        [name], clause = failure.missing_from_job, failure.objection.clause
        for value in (_SOME_NAME, *_STRING.findall(clause.text), "true"):
            if classads.holds(clause.value({**job.ad, name.lower(): value}, failure.slot, now)):
                what = f"a {name}" if value == _SOME_NAME else f"{name} = {value}"
                yield Proposal(f"give {which} {what}", edits={name: value})
                return


def _memory_used(job: Job, now: int) -> float:
    """In an earlier run; 0 if it has had none."""
    return classads.as_number(classads.evaluate("MY.MemoryUsage", job.ad, {}, now)) or 0


def _respelt(job: Job, wrong: str, right: str) -> dict[str, str]:
    if wrong.lower() in job.ad:
        return {right: job.ad[wrong.lower()]}

    def mended(scope: str, name: str) -> str | None:
        return f"TARGET.{right}" if name == wrong.lower() else None

    return {"Requirements": syntax.rewritten(job.ad["requirements"], mended)}
