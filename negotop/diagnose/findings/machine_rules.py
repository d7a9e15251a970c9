"""Findings that rest on the pool's slots and jobs."""

from collections.abc import Iterator

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.findings.log_lines import quote
from negotop.diagnose.jobs.turn_limits import is_starved
from negotop.model.causes import (
    CAUSES,
    OF_A_VERDICT,
)
from negotop.model.codes import Basis, Code, Level, Verdict
from negotop.model.concluded import Finding
from negotop.model.names import ROOT
from negotop.model.observed import Diagnosis, Splintered
from negotop.readable import clip, listing, short


def misfits(view: CycleView, story: Story) -> Iterator[Finding]:
    if not story.diagnoses:
        return
    for verdict, cause in OF_A_VERDICT.items():
        alike = [each for each in story.diagnoses.values() if each.verdict is verdict]
        if not alike or cause not in story.causes or verdict in (Verdict.DEFERRED, Verdict.BUSY):
            continue
        first, *others = alike
        text = describe(first)
        if others:
            text += f" Also stopped: {listing([other.job for other in others])}."
        rejections = [each for each in story.rejections if each.job == first.job]
        yield Finding(
            code=Code(verdict.value),
            subject=story.name,
            job=first.job,
            text=text,
            basis=Basis.INFERRED,
            level=CAUSES[cause].level,
            evidence=quote(view.cycle, *rejections),
            figures={"requests": len(alike), "slots": first.slots, "if_drained": first.if_drained},
        )


def describe(diagnosis: Diagnosis) -> str:
    job = f"job {diagnosis.job} of {short(diagnosis.submitter)}"
    match diagnosis.verdict:
        case Verdict.FITS_IF_DRAINED:
            suitable = (
                diagnosis.machines.get(each, 0) for each in (Verdict.BUSY, diagnosis.verdict)
            )
            machines = sum(suitable) or diagnosis.if_drained
            text = f"No machine has enough left for {job}; {machines:,} could run it if empty."
        case Verdict.REFUSED:
            text = f"The machines that suit {job} refuse it."
        case Verdict.EXCLUDED:
            text = (
                f"The machines that suit {job} are kept from it by {listing(diagnosis.barriers)}."
            )
        case Verdict.NEVER_FITS if not diagnosis.slots:
            text = f"The pool has no machines, so {job} has nowhere to run."
        case Verdict.NEVER_FITS:
            text = f"No machine in the pool can run {job}, even if empty."
        case state:
            text = f"The machines that suit {job} are {state}."
    if diagnosis.reason:
        return f"{text} {diagnosis.reason}."
    if diagnosis.culprit:  # a recording from before reasons were kept
        text += f" It fails `{clip(diagnosis.culprit, 90)}`."
    return f"{text} Nearest: {diagnosis.nearest}." if diagnosis.nearest else text


def parallel_outside_groups(view: CycleView) -> Iterator[Finding]:
    root = view.groups.get(ROOT)
    for job in view.cycle.parallel_jobs:
        if not root or not job.group:
            continue
        if is_starved(root):
            plight, level = "is allocated nothing", Level.WARNING
        else:
            plight, level = f"has a quota of {view.weight(root.quota or 0)}", Level.INFO
        yield Finding(
            code=Code.PARALLEL_OUTSIDE_GROUPS,
            subject=job.submitter,
            text=(
                f"Parallel job {job.job} names {job.group}, but a schedd negotiates for all its "
                f"parallel jobs as {job.submitter}, which is in no group. That puts it in {ROOT}, "
                f"which {plight}. The job needs {view.weight(job.nodes)} of what the named "
                "groups' quotas leave."
            ),
            basis=Basis.INFERRED,
            level=level,
            evidence=root.evidence,
            figures={"nodes": job.nodes, "quota": root.quota},
        )


def many_autoclusters(view: CycleView) -> Iterator[Finding]:
    for queue in view.cycle.splintered:
        yield Finding(
            code=Code.MANY_AUTOCLUSTERS,
            subject=queue.submitter,
            text=splintering_in_words(queue),
            basis=Basis.INFERRED,
            figures={"jobs": queue.jobs, "autoclusters": queue.autoclusters},
        )


def splintering_in_words(queue: Splintered) -> str:
    return (
        f"The {queue.jobs:,} waiting jobs of {short(queue.submitter)} on {queue.schedd} make "
        f"{queue.autoclusters:,} autoclusters, mostly because {queue.attribute} has "
        f"{queue.values:,} different values. The negotiator tries each one separately."
    )
