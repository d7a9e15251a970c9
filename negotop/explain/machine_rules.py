"""Findings that rest on the pool's slots and jobs."""

from collections.abc import Iterator

from negotop.explain.evidence import quote
from negotop.explain.outcomes import MISFITS, is_starved
from negotop.explain.scene import Scene, Story
from negotop.model.codes import Basis, Code, Level, Verdict
from negotop.model.concluded import Finding
from negotop.model.names import ROOT
from negotop.model.observed import Diagnosis
from negotop.words import clip, count, listing, short


def misfits(scene: Scene, story: Story) -> Iterator[Finding]:
    if not story.diagnoses:
        return
    for verdict, cause in MISFITS.items():
        alike = [each for each in story.diagnoses.values() if each.verdict is verdict]
        if not alike or cause not in story.causes:
            continue
        first, *others = alike
        text = describe(first)
        if others:
            text += f" The same goes for {listing([other.job for other in others])}."
        rejections = [each for each in story.rejections if each.job == first.job]
        yield Finding(
            code=Code(verdict.value),
            subject=story.name,
            text=text,
            basis=Basis.INFERRED,
            level=Level.INFO if verdict is Verdict.FITS_IF_DRAINED else Level.WARNING,
            evidence=quote(scene.cycle, *rejections),
            figures={"requests": len(alike), "slots": first.slots, "if_drained": first.if_drained},
        )


def describe(diagnosis: Diagnosis) -> str:
    job = f"job {diagnosis.job} of {short(diagnosis.submitter)}"
    clause = f"`{clip(diagnosis.culprit or '', 90)}`"
    nearest = f" Nearest: {diagnosis.nearest}." if diagnosis.nearest else ""
    match diagnosis.verdict:
        case Verdict.FITS:
            free = count(diagnosis.free, "free slot")
            return f"{free} would take {job}, so it is not the machines that hold it up."
        case Verdict.BUSY:
            suitable = count(diagnosis.if_drained or diagnosis.willing, "slot")
            return (
                f"{suitable} could run {job}, but none is free. It can start as running jobs end."
            )
        case Verdict.FITS_IF_DRAINED:
            return (
                f"{count(diagnosis.if_drained, 'machine')} could run {job} if empty, but what is "
                f"left free on them fails {clause}.{nearest} It waits until one drains: ask for "
                "less, or run condor_defrag."
            )
        case Verdict.REFUSED:
            return (
                f"Machines that suit {job} exist, but their own policy refuses it: {clause} is "
                f"not true.{nearest} Change the job to meet it, or change START."
            )
    if not diagnosis.slots:
        return f"The pool has no machines, so {job} has nowhere to run."
    if not diagnosis.culprit:
        return f"No machine in the pool could ever run {job}."
    passing = dict(diagnosis.clauses).get(diagnosis.culprit)
    where = f"{count(passing, 'slot')}, but on none that meets the rest" if passing else "none"
    return (
        f"No machine could ever run {job}, even if empty: {clause} holds on {where}.{nearest} "
        "Change what it asks for."
    )


def parallel_outside_groups(scene: Scene) -> Iterator[Finding]:
    root = scene.groups.get(ROOT)
    for job in scene.cycle.parallel_jobs:
        if not root or not job.group:
            continue
        if is_starved(root):
            plight, level = "is allocated nothing", Level.WARNING
        else:
            plight, level = f"has a quota of {scene.weight(root.quota or 0)}", Level.INFO
        yield Finding(
            code=Code.PARALLEL_OUTSIDE_GROUPS,
            subject=job.submitter,
            text=(
                f"Parallel job {job.job} names {job.group}, but a schedd negotiates for all its "
                f"parallel jobs as {job.submitter}, which is in no group. That puts it in {ROOT}, "
                f"which {plight}. Lower the named groups' quotas to leave {ROOT} at least "
                f"{scene.weight(job.nodes)}."
            ),
            basis=Basis.INFERRED,
            level=level,
            evidence=root.evidence,
            figures={"nodes": job.nodes, "quota": root.quota},
        )
