"""Adds each group's subgroups to its figures. HTCondor counts a group's own submitters alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.standings import longest_of
from negotop.model.causes import (
    CONTENT,
    Cause,
    Got,
)
from negotop.model.concluded import Standing
from negotop.model.names import ROOT
from negotop.model.observed import Group

_SLACK = 0.01


def with_subgroups(view: CycleView, groups: list[Standing]) -> list[Standing]:
    children: dict[str | None, list[Standing]] = {}
    whole = {}
    for standing in sorted(groups, key=lambda each: -each.name.count(".")):
        below = children.get(standing.name) if standing.name != ROOT else None
        whole[standing.name] = _with(view, standing, below) if below else standing
        children.setdefault(standing.group, []).append(whole[standing.name])
    return [whole[standing.name] for standing in groups]


def _with(view: CycleView, own: Standing, below: list[Standing]) -> Standing:
    every = [own, *below]
    entitled = _entitled(view, own, below)
    weight = view.cycle.weight
    counted = [each.waiting for each in every if each.waiting is not None]
    exact = all(each.waiting_exact for each in every)
    return replace(
        own,
        outcome=max(every, key=_urgency).outcome,
        order=min((each.order for each in every if each.order), default=None),
        share=entitled / weight if weight and entitled is not None else None,
        usage=_sum([each.usage for each in every]),
        running=_sum([each.running for each in every]),
        entitled=entitled,
        matched=None if own.matched is None else sum(each.matched or 0 for each in every),
        waiting=sum(counted) if exact or any(counted) else None,
        waiting_exact=exact,
        longest=longest_of(every),
    )


def _urgency(standing: Standing) -> tuple[bool, int, bool]:
    is_held_up = standing.outcome not in CONTENT and standing.outcome is not Cause.UNKNOWN
    return is_held_up, standing.waiting or 0, standing.outcome is not Got.NONE_WAITING


def _sum(amounts: Sequence[float | None]) -> float | None:
    return None if None in amounts else sum(filter(None, amounts))


def _entitled(view: CycleView, own: Standing, below: list[Standing]) -> float | None:
    """A parent's quota is that of its whole subtree, unless oversubscription is switched off."""
    parts = _sum([each.entitled for each in below])
    if own.entitled is None or parts is None:
        return own.entitled
    children = [(view.groups[each.name.lower()], each.entitled or 0) for each in below]
    is_a_remainder = view.switched_off("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION")
    if is_a_remainder or not own.entitled or _are_cut_from_more(children, own.entitled):
        return own.entitled + parts
    return own.entitled


def _are_cut_from_more(children: list[tuple[Group, float]], quota: float) -> bool:
    """A log does not give that knob, but a dynamic quota shows what it is a fraction of."""
    for group, entitled in children:
        fraction = group.rescaled or group.configured
        if fraction and group.static is False:
            return entitled / fraction > quota * (1 + _SLACK)
    return False
