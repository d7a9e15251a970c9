"""Runs every rule over a cycle."""

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.findings import (
    cycle_rules,
    fault_rules,
    hold_rules,
    machine_rules,
    pool_rules,
    quota_rules,
    share_rules,
    stall_rule,
    start_rules,
    symptom_rules,
)
from negotop.diagnose.findings.quota_chain import Quotas
from negotop.diagnose.findings.scopes import with_scopes
from negotop.diagnose.jobs.from_turns import FromTurns
from negotop.diagnose.jobs.outcomes import of_a_group, settle, with_their_jobs_causes
from negotop.diagnose.lately import spells_after
from negotop.diagnose.memory import match_streaks, recalled, remembered, with_run
from negotop.diagnose.standings import group_standing, submitter_standing, within_their_groups
from negotop.diagnose.subgroups import with_subgroups
from negotop.model.codes import LEVELS, Basis, Origin, Scope
from negotop.model.concluded import Explained, Memory
from negotop.model.observed import Cycle

CYCLE_RULES = (
    cycle_rules.collector_down,
    hold_rules.no_machines,
    symptom_rules.symptoms,
    cycle_rules.long_interval,
    stall_rule.stalled,
    cycle_rules.log_gap,
    cycle_rules.reasons_not_logged,
    cycle_rules.cycle_delay,
    fault_rules.time_limit,
    quota_rules.quota_rescaled,
    machine_rules.parallel_outside_groups,
    start_rules.claim_reuse,
    pool_rules.pool_shrank,
    pool_rules.evicted,
    pool_rules.draining,
    pool_rules.pool_full,
    machine_rules.many_autoclusters,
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
    pool_rules.offline,
    hold_rules.withheld,
    hold_rules.offered_nothing,
    quota_rules.unknown_group,
)


def explain(cycle: Cycle, memory: Memory) -> tuple[Explained, Memory]:
    """The cycle with its standings and findings, and what to remember for the next one."""
    view = CycleView(cycle, memory)
    if view.timing.gap:  # nothing is known to have held all through it
        view.memory = replace(memory, matched={}, runs={}, unoffered={}, spells={})
    streaks = match_streaks(cycle, view.memory.matched)
    findings = list(fault_rules.rematch_loop(view, streaks))
    looping = {finding.subject for finding in findings}
    turns = FromTurns(view)

    submitters = {}
    for story in view.stories.values():
        settle(view, turns, story, is_looping=story.name in looping)
        for submitter_rule in SUBMITTER_RULES:
            findings += submitter_rule(view, story)
        submitters[story.name] = submitter_standing(view, story)
    waiting = tuple(record for story in view.stories.values() for record in story.records)

    groups = []
    quotas = Quotas(view)
    for group in cycle.groups:
        outcome = of_a_group(view, turns.limits, group)
        facts = {outcome, *turns.limits.facts_of(group)}
        for group_rule in GROUP_RULES:
            findings += group_rule(quotas, group, facts)
        members = [submitters[story.name] for story in view.members[group.name]]
        groups.append(group_standing(view, group, outcome, members))
    groups = with_their_jobs_causes(view, with_subgroups(view, groups))

    for cycle_rule in CYCLE_RULES:
        findings += cycle_rule(view)

    if cycle.origin is Origin.ENGINE:
        findings = [replace(finding, basis=Basis.SIMULATED) for finding in findings]
    findings = [with_run(finding, view) for finding in with_scopes(findings, view)]
    findings.sort(key=lambda finding: (LEVELS.index(finding.level), finding.scope is Scope.USER))
    standings = (*groups, *within_their_groups(view, submitters.values()))
    explained = Explained(
        cycle=cycle,
        standings=standings,
        spells=spells_after(view.memory.spells, standings, cycle.start),
        waiting=waiting,
        findings=tuple(findings),
        recalled=recalled(view, streaks, findings),
    )
    return explained, remembered(view, streaks, explained)
