"""Findings about groups: the chain from configured quota, through rescaling and surplus, to what is in use."""

from collections.abc import Iterator

from negotop.explain.outcomes import LIMIT_WORDS, takes_surplus
from negotop.explain.story import Scene
from negotop.model import ROOT, Finding, Group
from negotop.words import listing, number


def quota_rescaled(scene: Scene) -> Iterator[Finding]:
    families: dict[tuple[str, bool | None], list[Group]] = {}
    for group in scene.cycle.groups:
        if group.rescaled is not None and group.configured:
            families.setdefault((group.name.rpartition(".")[0], group.static), []).append(group)
    for (parent, static), groups in families.items():
        groups.sort(key=lambda group: (not group.requested, group.name))
        whose = f"The quotas under {parent}" if parent else "The group quotas"
        total, room = _sum_and_room(scene, groups[0])
        examples = [
            f"{group.name} {number(group.configured)} → {number(group.rescaled)}"
            + (f" ({scene.weight(group.quota)})" if group.quota is not None and not static else "")
            for group in groups
        ]
        text = (
            f"{whose} add up to {total}, {room}, so HTCondor shrinks each: {listing(examples)}. "
            f"Lower the GROUP_QUOTA_{'' if static else 'DYNAMIC_'}* values until they fit."
        )
        evidence = tuple(line for group in groups[:8] for line in group.evidence if "rescaled" in line)
        yield Finding("quota-rescaled", parent or None, text, "observed", "warning", evidence)


def _sum_and_room(scene: Scene, group: Group) -> tuple[str, str]:
    excess = (group.configured or 0) / group.rescaled if group.rescaled else None
    if not group.static:
        return number(excess), "not 1"
    siblings = [g for g in scene.cycle.groups if g.static and scene.parent(g) == scene.parent(group)]
    if group.quota is None or not excess:  # an excerpt may not list them all
        return (f"{number(excess)} times what there is" if excess else "more than there is"), "too much"
    total = sum(sibling.configured or 0 for sibling in siblings)
    return number(total), f"but there are only {number(total / excess)}"


def _origin_of_quota(scene: Scene, group: Group) -> str:
    """How the configured quota became the effective one."""
    if group.name == ROOT:
        return f"Its quota is what the named groups leave: {scene.weight(group.quota or 0)}"
    if group.configured is None:
        return "" if group.quota is None else f"Its quota is {scene.weight(group.quota)}"
    if not group.configured or (group.static and group.rescaled is None):
        return f"Its quota is configured as {scene.weight(group.configured)}"
    text = f"It is configured as {number(group.configured)}"
    if group.rescaled is not None:
        text += f", but the quotas add up to {_sum_and_room(scene, group)[0]}, so it gets {number(group.rescaled)}"
    fraction = group.configured if group.rescaled is None else group.rescaled
    has_children = any(scene.parent(other) is group for other in scene.cycle.groups)
    if group.static or group.quota is None or not fraction:
        return text
    if has_children:
        return f"{text}, of which it keeps {scene.weight(group.quota)}"
    return f"{text} of {scene.weight(round(group.quota / fraction, 1))} = {number(group.quota)}"


def _use(group: Group) -> str:
    if group.final_usage is not None:
        use = f"it uses {number(group.final_usage)}"
    elif group.usage is not None:
        use = f"it began the cycle with {number(group.usage)}"
    else:
        return ""
    wants_more = (group.requested or 0) > (group.final_usage or group.usage or 0)
    return f"{use} of the {number(group.requested)} it wants" if wants_more else use


def _cut_by_parent(group: Group) -> bool:
    return "." in group.name and group.cap is not None and group.cap < (group.quota or 0) - 1


def _chain(scene: Scene, group: Group) -> str:
    parts = [_origin_of_quota(scene, group)]
    if takes_surplus(group):
        parts.append(f"surplus raises that to {number(max(group.cap or 0, group.allocated or 0))}")
    elif group.cap is not None and group.quota is None:
        parts.append(f"it may hold {scene.weight(group.cap)}")
    elif _cut_by_parent(group):
        parts.append(f"its parent's quota cuts that to {number(group.cap)}")
    text = "; ".join(filter(None, [*parts, _use(group)]))
    return f" {text[0].upper()}{text[1:]}." if text else ""


def group_at_quota(scene: Scene, group: Group, causes: tuple[str, ...]) -> Iterator[Finding]:
    if "group-quota" not in causes:
        return
    said = [r for story in scene.members[group.name] for r in story.rejections if r.reason in LIMIT_WORDS]
    text = (
        f"{group.name} is at its quota" + (f', logged as "{said[0].reason}".' if said else ".") + _chain(scene, group)
    )
    takers = [other.name for other in scene.cycle.groups if other.name != ROOT and takes_surplus(other)]
    fixes = ["cut the others until the sum is 1" if group.rescaled and not group.static else "raise its quota"]
    if group.name == ROOT:
        fixes = ["lower the named groups' quotas"]
    elif _cut_by_parent(group):
        fixes = [f"raise the quota of {group.name.rpartition('.')[0]}"]
    elif group.accepts_surplus is False:
        text += f" It takes no surplus, unlike {listing(takers)}." if takers else ""
        fixes.append(f"set GROUP_ACCEPT_SURPLUS_{group.name} = true")
    elif group.accepts_surplus is None:
        fixes.append("let it accept surplus")
    text += f" To give it more, {', or '.join(fixes)}."
    evidence = (*group.evidence, *(line for r in said[:2] for line in scene.cycle.quote(r)))
    yield Finding("group-at-quota", group.name, text, "observed" if group.halted else "inferred", "info", evidence)


def surplus(scene: Scene, group: Group, causes: tuple[str, ...]) -> Iterator[Finding]:
    if "surplus" in causes:
        text = (
            f"{group.name} is given more than its quota, from what other groups leave unused.{_chain(scene, group)}"
            + (" Even a quota of 0 gets surplus." if not group.quota else "")
            + ("" if group.name == ROOT else f" GROUP_ACCEPT_SURPLUS_{group.name} = false would stop that.")
        )
        yield Finding("surplus", group.name, text, "observed", "info", group.evidence)


def group_starved(scene: Scene, group: Group, causes: tuple[str, ...]) -> Iterator[Finding]:
    if "starved" not in causes:
        return
    text = (
        f"{group.name} wants {scene.weight(group.requested or 0)} and is allocated nothing, so its submitters get no "
    )
    if group.name == ROOT:
        text += (
            "turn and appear in no log line. Jobs outside every group land here, and so do all parallel jobs "
            "(as DedicatedScheduler), whatever group they name. The named groups' quotas take the whole pool: "
            "lower them to leave it some."
        )
    else:
        why = "no surplus is left for it" if group.accepts_surplus else "it accepts no surplus"
        fix = "" if group.accepts_surplus else f", or set GROUP_ACCEPT_SURPLUS_{group.name} = true"
        text += f"turn. {_origin_of_quota(scene, group)}, and {why}. Give it a larger quota{fix}."
    yield Finding("group-starved", group.name, text, "observed", "warning", group.evidence)
