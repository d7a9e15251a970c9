"""Findings that need the pool's slots and jobs."""

from collections.abc import Iterator

from negotop.explain.outcomes import BUSY_WORDS, LIMIT_WORDS, MISFITS, is_starved
from negotop.explain.story import Scene, Story
from negotop.model import ROOT, Diagnosis, Finding, Level, group_of
from negotop.pool.analysis import Analyst
from negotop.pool.state import Job, charged_name
from negotop.words import clip, count, listing, short


def diagnose(scene: Scene, analyst: Analyst) -> tuple[Diagnosis, ...]:
    """Hold each job that found no match against the pool. The largest request of each verdict gets the details."""
    scene.parallel_jobs = analyst.parallel_jobs
    root = scene.groups.get(ROOT)
    if root and is_starved(root):  # then the log never names the dedicated scheduler
        for job in analyst.parallel_jobs:
            scene.story(job.submitter)
    for story in scene.stories.values():
        detailed = {"fits", "busy"}
        for schedd, job in _jobs_in_question(scene, story, analyst):
            diagnosis = analyst.diagnose(job, in_detail=False)
            if diagnosis.verdict not in detailed:
                detailed.add(diagnosis.verdict)
                diagnosis = analyst.diagnose(job, in_detail=True)
            story.diagnoses[schedd, job.id] = diagnosis._replace(schedd=schedd)
    return tuple(diagnosis for story in scene.stories.values() for diagnosis in story.diagnoses.values())


def _jobs_in_question(scene: Scene, story: Story, analyst: Analyst) -> Iterator[tuple[str | None, Job]]:
    if not story.turns:
        yield from ((job.schedd, job) for job in analyst.samples(story.name))
    for rejection in sorted(story.rejections, key=lambda rejection: -(rejection.waiting or 0)):
        schedd = scene.cycle.turns[rejection.turn].schedd
        if rejection.reason not in BUSY_WORDS + LIMIT_WORDS and (
            job := analyst.find(story.name, rejection.job, schedd)
        ):
            yield schedd, job


def misfits(scene: Scene, story: Story) -> Iterator[Finding]:
    for verdict in MISFITS:
        alike = [diagnosis for diagnosis in story.diagnoses.values() if diagnosis.verdict == verdict]
        if alike and verdict in story.causes:
            more = f" The same goes for {listing([d.job for d in alike[1:]])}." if len(alike) > 1 else ""
            evidence = tuple(line for r in story.rejections if r.job == alike[0].job for line in scene.cycle.quote(r))
            level: Level = "info" if verdict == "fits-if-drained" else "warning"
            yield Finding(verdict, story.name, describe(alike[0]) + more, "inferred", level, evidence)


def describe(diagnosis: Diagnosis) -> str:
    job = f"job {diagnosis.job} of {short(diagnosis.submitter)}"
    clause = f"`{clip(diagnosis.culprit or '', 90)}`"
    nearest = f" Nearest: {diagnosis.nearest}." if diagnosis.nearest else ""
    match diagnosis.verdict:
        case "fits":
            return f"{count(diagnosis.free, 'free slot')} would take {job}, so it is not the machines that hold it up."
        case "busy":
            suitable = count(diagnosis.if_drained or diagnosis.willing, "slot")
            return f"{suitable} could run {job}, but none is free. It can start as running jobs end."
        case "fits-if-drained":
            return (
                f"{count(diagnosis.if_drained, 'machine')} could run {job} if empty, but what is left free on them "
                f"fails {clause}.{nearest} It waits until one drains: ask for less, or run condor_defrag."
            )
        case "refused":
            return (
                f"Machines that suit {job} exist, but their own policy refuses it: {clause} is not true.{nearest} "
                "Change the job to meet it, or change START."
            )
    if not diagnosis.culprit:
        return f"No machine in the pool could ever run {job}."
    passing = dict(diagnosis.clauses).get(diagnosis.culprit)
    alone = f"holds on {count(passing, 'slot')}, but on none that meets the rest" if passing else "holds on none"
    return f"No machine could ever run {job}, even if empty: {clause} {alone}.{nearest} Change what it asks for."


def parallel_outside_groups(scene: Scene) -> Iterator[Finding]:
    root = scene.groups.get(ROOT)
    grouped = {job.submitter: job for job in reversed(scene.parallel_jobs) if _group(scene, charged_name(job.ad))}
    for submitter, job in grouped.items():
        if root and submitter in scene.stories:
            group = _group(scene, charged_name(job.ad))
            plight = "is allocated nothing" if is_starved(root) else f"has a quota of {scene.weight(root.quota or 0)}"
            text = (
                f"Parallel job {job.id} names {group}, but a schedd negotiates for all its parallel jobs as "
                f"{submitter}, which is in no group. That puts it in {ROOT}, which {plight}. Lower the named "
                f"groups' quotas to leave {ROOT} at least {scene.weight(job.nodes)}."
            )
            level: Level = "warning" if is_starved(root) else "info"
            yield Finding("parallel-outside-groups", submitter, text, "inferred", level, root.evidence)


def _group(scene: Scene, name: str) -> str | None:
    key = group_of(name, scene.groups)
    return None if key == ROOT else scene.groups[key].name
