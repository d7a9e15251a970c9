"""Findings about groups."""

from collections.abc import Iterator

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.findings.log_lines import quote
from negotop.diagnose.findings.quota_chain import Quotas, cut_by_parent, excess
from negotop.errors import NEARLY, nearest_word
from negotop.model.causes import (
    Cause,
    Got,
    Outcome,
)
from negotop.model.codes import Basis, Code, Level
from negotop.model.concluded import Finding
from negotop.model.names import ROOT
from negotop.model.observed import Group
from negotop.readable import agree, listing, number, short


def quota_rescaled(view: CycleView) -> Iterator[Finding]:
    quotas = Quotas(view)
    families: dict[tuple[str, bool | None], list[Group]] = {}
    for group in view.cycle.groups:
        if group.rescaled is not None and group.configured:
            parent = group.name.rpartition(".")[0]
            families.setdefault((parent, group.static), []).append(group)
    for (parent, static), groups in families.items():
        groups.sort(key=lambda group: (not group.requested, group.name))
        whose = f"The quotas under {parent}" if parent else "The group quotas"
        knobs = "GROUP_QUOTA_*" if static else "GROUP_QUOTA_DYNAMIC_*"
        total, room = quotas.sum_and_room(groups[0])
        examples = listing([_shrinking(view, group) for group in groups])
        lines = [line for group in groups[:8] for line in group.evidence]
        yield Finding(
            code=Code.QUOTA_RESCALED,
            subject=parent or None,
            text=(
                f"{whose} add up to {total}, {room}, so HTCondor shrinks each: {examples}. "
                f"Lower the {knobs} values until they fit."
            ),
            basis=Basis.OBSERVED,
            level=Level.WARNING,
            evidence=tuple(line for line in lines if "rescaled" in line),
            figures={"groups": len(groups), "excess": excess(groups[0])},
        )


def _shrinking(view: CycleView, group: Group) -> str:
    text = f"{group.name} {number(group.configured)} → {number(group.rescaled)}"
    if group.quota is None or group.static:
        return text
    return f"{text} ({view.weight(group.quota)})"


def group_at_quota(quotas: Quotas, group: Group, facts: set[Outcome]) -> Iterator[Finding]:
    if Cause.GROUP_QUOTA not in facts:
        return
    view = quotas.view
    rejections = [each for story in view.members[group.name] for each in story.rejections]
    said = [rejection for rejection in rejections if rejection.why.is_for_a_limit]
    text = f"{group.name} is at its quota"
    if said:
        text += f', logged as "{said[0].reason}"'
    text += f".{quotas.chain(group)}"
    if not view.has_pool:
        text += f" {_how_to_get_more(quotas, group)}"
    yield Finding(
        code=Code.GROUP_AT_QUOTA,
        subject=group.name,
        text=text,
        basis=Basis.OBSERVED if group.halted else Basis.INFERRED,
        evidence=(*group.evidence, *quote(view.cycle, *said[:2])),
        figures=_figures(group),
    )


def _how_to_get_more(quotas: Quotas, group: Group) -> str:
    if group.name == ROOT:
        return "To give it more, lower the named groups' quotas."
    if cut_by_parent(group):
        return f"To give it more, raise the quota of {group.name.rpartition('.')[0]}."
    if group.rescaled and not group.static:
        advice = "To give it more, cut the others until the sum is 1"
    else:
        advice = "To give it more, raise its quota"
    if group.accepts_surplus:
        return f"{advice}."
    if group.accepts_surplus is None:
        return f"{advice}, or let it accept surplus."
    advice += f", or set GROUP_ACCEPT_SURPLUS_{group.name} = true."
    if quotas.surplus_takers:
        return f"It takes no surplus, unlike {quotas.surplus_takers}. {advice}"
    return advice


def surplus(quotas: Quotas, group: Group, facts: set[Outcome]) -> Iterator[Finding]:
    """It is news only while a submitter outside the group waits."""
    if Got.SURPLUS not in facts:
        return
    others = quotas.waiting_outside(group)
    if not others:
        return
    text = f"{group.name} has more than its quota, from what other groups leave unused."
    text += quotas.chain(group)
    if not group.quota:
        text += " Even a quota of 0 gets surplus."
    text += f" Meanwhile {listing(others, 2)} {agree(len(others), 'wait')}."
    yield Finding(
        code=Code.SURPLUS,
        subject=group.name,
        text=text,
        basis=Basis.OBSERVED,
        evidence=group.evidence,
        figures=_figures(group),
    )


def group_starved(quotas: Quotas, group: Group, facts: set[Outcome]) -> Iterator[Finding]:
    if Cause.STARVED not in facts:
        return
    wanted = quotas.view.weight(group.requested or 0)
    text = f"{group.name} wants {wanted} and is allocated nothing, so its submitters get no turn"
    if group.name == ROOT:
        text += (
            " and appear in no log line. Jobs outside every group land here, and so do all "
            "parallel jobs (as DedicatedScheduler), whatever group they name. The named groups' "
            "quotas take the whole pool."
        )
        advice = "Lower them to leave it some."
    elif group.accepts_surplus:
        text += f". {quotas.origin(group)}, and no surplus is left for it."
        advice = "Give it a larger quota."
    else:
        text += f". {quotas.origin(group)}, and it accepts no surplus."
        advice = f"Give it a larger quota, or set GROUP_ACCEPT_SURPLUS_{group.name} = true."
    if not quotas.view.has_pool:
        text += f" {advice}"
    yield Finding(
        code=Code.GROUP_STARVED,
        subject=group.name,
        text=text,
        basis=Basis.OBSERVED,
        level=Level.WARNING,
        evidence=group.evidence,
        figures=_figures(group),
    )


def unknown_group(view: CycleView, story: Story) -> Iterator[Finding]:
    """A user's own name may have a dot in it, so only a likely group is taken for one."""
    named = short(story.name).rpartition(".")[0]
    if not named or not story.group or named.lower() in view.groups or ROOT not in view.groups:
        return
    parent = named.lower().rpartition(".")[0]
    siblings = {
        _own_part(key): each.name
        for key, each in view.groups.items()
        if key.rpartition(".")[0] == parent
    }
    near = nearest_word(_own_part(named.lower()), siblings, NEARLY)
    is_a_stranger = story.group.name == ROOT and named.lower().startswith("group")
    if not near and not is_a_stranger:
        return
    hint = f" Did you mean {siblings[near]}?" if near else ""
    yield Finding(
        code=Code.UNKNOWN_GROUP,
        subject=story.name,
        text=(
            f"{short(story.name)} names the group {named}, which is not in GROUP_NAMES, so its "
            f"jobs count in {story.group.name}.{hint}"
        ),
        basis=Basis.INFERRED,
        level=Level.WARNING,
        evidence=tuple(line for turn in story.turns[:1] for line in turn.evidence[:1]),
    )


def _own_part(group: str) -> str:
    return group.rpartition(".")[2].removeprefix("group_")


def _figures(group: Group) -> dict[str, float | None]:
    return {
        "configured": group.configured,
        "rescaled": group.rescaled,
        "quota": group.quota,
        "cap": group.cap,
        "requested": group.requested,
        "usage": group.usage if group.final_usage is None else group.final_usage,
    }
