"""The rows of the submitter table: where each group and submitter stands."""

from negotop.explain.story import Scene, Story
from negotop.model import Group, Reason, Standing


def submitter_standing(scene: Scene, story: Story, reasons: tuple[Reason, ...]) -> Standing:
    cycle, account, turn = scene.cycle, story.account, story.share_turn
    logged = [t for t in story.turns if "usage" not in t.queried and (t.usage, t.final_usage) != (None, None)]
    pie = max((t.pie or 0 for t in story.turns if turn and t.group == turn.group), default=0)
    known = {
        "priority": next((t.priority for t in story.turns if t.priority and "priority" not in t.queried), None),
        "share": turn.share if turn and "share" not in turn.queried else None,
        "entitled": (turn.share or 0) * pie if turn and pie and "share" not in turn.queried else None,
        "usage": next((t.usage if t.final_usage is None else t.final_usage for t in reversed(logged)), None),
    }
    queried = []
    for name, value in known.items() if account else ():
        if (value is None or (name == "usage" and cycle.origin == "engine")) and getattr(account, name) is not None:
            known[name] = getattr(account, name)
            queried.append(name)
    if turn and "limit" in turn.queried:
        queried.append("limit")

    waiting: int | None = story.waiting or None
    exact = story.causes[0] in ("served", "running")
    if exact:
        waiting = 0
    elif account and account.idle is not None and account.idle >= story.waiting:
        waiting, exact = account.idle, True
        queried.append("waiting")
    return Standing(
        name=story.name,
        group=story.group.name if story.group else None,
        causes=story.causes,
        order=story.order,
        priority=known["priority"],
        share=known["share"],
        limit=turn.limit if turn else None,
        usage=known["usage"],
        entitled=known["entitled"],
        matched=None if cycle.origin == "collector" else story.matched,
        waiting=waiting,
        waiting_exact=exact,
        reasons=reasons,
        queried=() if cycle.origin == "engine" else tuple(queried),
    )


def group_standing(scene: Scene, group: Group, causes: tuple[str, ...], members: list[Standing]) -> Standing:
    weight, parent = scene.cycle.weight, scene.parent(group)
    counted = [member.waiting for member in members if member.waiting is not None]
    everyone = len(counted) == len(members) >= (group.submitters or 0)
    exact = causes[0] == "running" or (everyone and all(member.waiting_exact for member in members))
    return Standing(
        name=group.name,
        group=parent.name if parent else None,
        causes=causes,
        is_group=True,
        order=min((member.order for member in members if member.order), default=None),
        share=group.quota / weight if weight and group.quota is not None else None,
        usage=group.usage if group.final_usage is None else group.final_usage,
        entitled=group.quota,
        matched=None if scene.cycle.origin == "collector" else sum(member.matched or 0 for member in members),
        waiting=sum(counted) if exact or any(counted) else None,
        waiting_exact=exact,
        queried=tuple({"quota": "entitled"}.get(name, name) for name in group.queried),
    )
