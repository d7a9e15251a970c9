"""Allocation: each group gets its demand up to its quota, and quota that goes unused is shared out
as surplus.
"""

from collections.abc import Callable
from math import floor
from typing import NamedTuple

from negotop.engine.quotas import Node


class _Claim(NamedTuple):
    weight: float
    want: float


# Takes spare weight, the claims on it and their total; returns the grants, the spare left and the
# want left.
_Sharing = Callable[[float, list[_Claim], float], tuple[list[float], float, float]]


def allocate(root: Node, demand: dict[Node, float], whole_slots: bool) -> None:
    for node in root.subtree():
        node.allocated = min(demand[node], node.quota)
        node.unmet = demand[node] - node.allocated
    _gather(root, lambda node: node.quota - node.allocated, _in_proportion)
    if whole_slots:
        _gather(root, _round_down, _in_rotation)


def _gather(node: Node, own_spare: Callable[[Node], float], sharing: _Sharing) -> float:
    """From the leaves up: a subtree uses its own spare first, and hands up the rest."""
    spare = own_spare(node)
    node.want = node.unmet
    for child in node.children:
        spare += _gather(child, own_spare, sharing)
        if child.accepts_surplus:
            node.want += child.want
    return _share(node, spare, sharing) if node.children else spare


def _share(node: Node, spare: float, sharing: _Sharing) -> float:
    if spare <= 0 or node.want <= 0:
        return max(0.0, spare)
    children = [child for child in node.children if child.accepts_surplus and child.want > 0]
    claims = [
        *(_Claim(child.subtree_quota, child.want) for child in children),
        _Claim(node.quota, node.unmet),
    ]
    grants, spare, node.want = sharing(spare, claims, node.want)
    for child, grant in zip(children, grants, strict=False):
        _share(child, grant, sharing)
    node.allocated += grants[-1]
    node.unmet -= grants[-1]
    return spare


def _in_proportion(
    spare: float, claims: list[_Claim], want: float
) -> tuple[list[float], float, float]:
    """By quota; and when only groups with no quota still want more, equally.

    That is how a quota of 0 gets slots.
    """
    wants = [max(0.0, claim.want) for claim in claims]
    if spare >= want:
        return wants, spare - want, 0.0
    grants = [0.0] * len(claims)
    for weights in ([claim.weight for claim in claims], [1.0] * len(claims)):
        while spare > 0 and (
            total := sum(weight for weight, more in zip(weights, wants, strict=True) if more > 0)
        ):
            offers = [
                spare * (weight / total) if more > 0 else 0.0
                for weight, more in zip(weights, wants, strict=True)
            ]
            taken = list(map(min, offers, wants))
            for n, amount in enumerate(taken):
                grants[n] += amount
                wants[n] -= amount
            want -= sum(taken)
            spare = max(0.0, spare - sum(taken)) if taken != offers else 0.0
    return grants, spare, want


def _round_down(node: Node) -> float:
    """With weights off only whole slots can be used, so the fractions are pooled.

    No tolerance is applied.
    """
    fraction = node.allocated - floor(node.allocated)
    node.allocated = floor(node.allocated)
    node.unmet = floor(node.unmet + fraction + 0.5)
    return fraction


def _in_rotation(
    spare: float, claims: list[_Claim], want: float
) -> tuple[list[float], float, float]:
    """Whole slots, a few at a time, the largest quota first."""
    grants = [0.0] * len(claims)
    order = sorted(range(len(claims)), key=claims.__getitem__, reverse=True)
    while spare >= 1 and (wanting := [n for n in order if claims[n].want > grants[n]]):
        step = max(1, floor(spare / len(wanting)))
        for n in wanting:
            amount = min(claims[n].want - grants[n], step)
            grants[n] += amount
            spare -= amount
            want -= amount
            if spare < step:
                break
    return grants, spare, want
