"""Holds a cycle's waiting jobs against the pool, while the pool is at hand."""

from collections.abc import Iterator

from msgspec.structs import replace

from negotop.explain.outcomes import BUSY_WORDS, LIMIT_WORDS, is_starved
from negotop.explain.scene import Scene, Story
from negotop.model.codes import Origin, Verdict
from negotop.model.concluded import Memory
from negotop.model.names import ROOT, group_of
from negotop.model.observed import Cycle, ParallelJob
from negotop.pool.analysis import Analyst
from negotop.pool.jobs import Job, charged_name


def examine(cycle: Cycle, analyst: Analyst) -> Cycle:
    """The cycle with a diagnosis of each job that found no match, and with its parallel jobs."""
    scene = Scene(cycle, Memory())
    parallel_jobs = _parallel_jobs(scene, analyst)
    if parallel_jobs:
        scene = Scene(replace(cycle, parallel_jobs=parallel_jobs), Memory())
    # Only the engine's cycle is of the very moment that the pool shows.
    slots = (match.slot or "" for match in cycle.matches)
    matched = frozenset(slots) if cycle.origin is Origin.ENGINE else None
    for story in scene.stories.values():
        _diagnose(scene, story, analyst, matched)
    diagnoses = [each for story in scene.stories.values() for each in story.diagnoses.values()]
    return replace(scene.cycle, diagnoses=tuple(diagnoses))


def _parallel_jobs(scene: Scene, analyst: Analyst) -> tuple[ParallelJob, ...]:
    """One for each dedicated scheduler in the cycle: the first that names a group, if any does."""
    root = scene.groups.get(ROOT)
    if not root:
        return ()
    chosen: dict[str, ParallelJob] = {}
    for job in analyst.parallel_jobs:
        # The log never names the dedicated scheduler while the root group is starved.
        if job.submitter not in scene.stories and not is_starved(root):
            continue
        key = group_of(charged_name(job.ad), scene.groups)
        group = None if key == ROOT else scene.groups[key].name
        earlier = chosen.get(job.submitter)
        if earlier is None or (group and not earlier.group):
            chosen[job.submitter] = ParallelJob(
                job=job.id, submitter=job.submitter, group=group, nodes=job.nodes
            )
    return tuple(chosen.values())


def _diagnose(scene: Scene, story: Story, analyst: Analyst, matched: frozenset[str] | None) -> None:
    """The largest request of each verdict gets the details."""
    detailed = {Verdict.FITS, Verdict.BUSY}
    for schedd, job in _jobs_in_question(scene, story, analyst):
        diagnosis = analyst.diagnose(job, in_detail=False)
        if diagnosis.verdict not in detailed:
            detailed.add(diagnosis.verdict)
            diagnosis = analyst.diagnose(job, in_detail=True)
        if matched is not None and diagnosis.verdict is Verdict.FITS and story.turns:
            diagnosis = analyst.with_barriers(diagnosis, job, matched)
        story.diagnoses[schedd, job.id] = replace(diagnosis, schedd=schedd)


def _jobs_in_question(
    scene: Scene, story: Story, analyst: Analyst
) -> Iterator[tuple[str | None, Job]]:
    if not story.turns:
        for sample in analyst.samples(story.name):
            yield sample.schedd, sample
    for rejection in sorted(story.rejections, key=lambda each: -(each.waiting or 0)):
        if rejection.reason in BUSY_WORDS or rejection.reason in LIMIT_WORDS:
            continue
        schedd = scene.cycle.turns[rejection.turn].schedd
        job = analyst.find(story.name, rejection.job, schedd)
        if job:
            yield schedd, job
