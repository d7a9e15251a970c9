"""Runs every rule over a cycle."""

from dataclasses import replace
from datetime import timedelta

from negotop.explain import cycle_rules, fault_rules, machine_rules, quota_rules, share_rules, starts
from negotop.explain.outcomes import Outcomes
from negotop.explain.standings import group_standing, submitter_standing
from negotop.explain.story import Memory, Scene
from negotop.model import LEVELS, Cycle, Finding
from negotop.pool.analysis import Analyst

CYCLE_RULES = (
    cycle_rules.collector_down,
    cycle_rules.long_interval,
    cycle_rules.reasons_not_logged,
    cycle_rules.cycle_delay,
    fault_rules.time_limit,
    quota_rules.quota_rescaled,
    machine_rules.parallel_outside_groups,
    starts.claim_reuse,
)
GROUP_RULES = (quota_rules.group_starved, quota_rules.group_at_quota, quota_rules.surplus)
SUBMITTER_RULES = (
    fault_rules.schedd_error,
    share_rules.over_share,
    share_rules.pool_busy,
    share_rules.no_match,
    share_rules.concurrency_limit,
    share_rules.ceiling,
    machine_rules.misfits,
)


def explain(cycle: Cycle, memory: Memory, analyst: Analyst | None = None) -> tuple[Cycle, Memory]:
    """The cycle with its standings and findings, and what to remember for the next one."""
    scene = Scene(cycle, memory)
    diagnoses = machine_rules.diagnose(scene, analyst) if analyst else cycle.diagnoses
    outcomes = Outcomes(scene)
    streaks = fault_rules.match_streaks(scene)
    findings = list(fault_rules.rematch_loop(scene, streaks))
    looping = {finding.subject for finding in findings}

    submitters = {}
    for story in scene.stories.values():
        reasons = outcomes.reasons(story)
        story.causes = outcomes.of_submitter(story, reasons)
        findings += [finding for rule in SUBMITTER_RULES for finding in rule(scene, story)]
        if story.name in looping:
            story.causes = ("rematch-loop", *story.causes)
        submitters[story.name] = submitter_standing(scene, story, reasons)
    groups = []
    for group in cycle.groups:
        causes = outcomes.of_group(group)
        findings += [finding for rule in GROUP_RULES for finding in rule(scene, group, causes)]
        groups.append(group_standing(scene, group, causes, [submitters[s.name] for s in scene.members[group.name]]))
    findings += [finding for rule in CYCLE_RULES for finding in rule(scene)]

    findings = sorted((_with_span(finding, scene) for finding in findings), key=lambda f: LEVELS.index(f.level))
    explained = replace(cycle, diagnoses=diagnoses, standings=(*groups, *submitters.values()), findings=tuple(findings))
    ended = cycle.duration is not None or cycle.origin == "engine"
    pauses = [pause for pause in (scene.pause, memory.shortest_pause) if pause is not None and pause > 0]
    return explained, Memory(
        start=cycle.start,
        end=cycle.start + timedelta(seconds=cycle.duration or 0) if cycle.start and ended else None,
        pause=scene.pause,
        shortest_pause=min(pauses, default=None),
        matched=streaks,
        findings={(finding.code, finding.subject): finding for finding in findings},
    )


def _with_span(finding: Finding, scene: Scene) -> Finding:
    before = scene.memory.findings.get((finding.code, finding.subject))
    if before is None:
        return finding
    start, last = scene.cycle.start, scene.memory.start
    known = start and last and before.lasted is not None
    lasted = (before.lasted or 0) + max(0.0, (start - last).total_seconds()) if known and start and last else None
    return finding._replace(cycles=before.cycles + 1, lasted=lasted)
