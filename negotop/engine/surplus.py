"""Allocation: each group gets its demand up to its quota, and unused quota is shared as surplus."""

from collections.abc import Callable
from math import floor, inf
from typing import NamedTuple

from negotop.engine.quotas import Node


class _Claim(NamedTuple):
    node: Node
    weight: float
    want: float
    since: float


class _Shares(NamedTuple):
    grants: list[float]
    spare: float  # what is left of it, and of the want
    want: float


_Sharing = Callable[[float, list[_Claim], float], _Shares]


def allocate(root: Node, demand: dict[Node, float], whole_slots: bool) -> None:
    for node in root.subtree():
        node.allocated = min(demand[node], node.quota)
        node.unmet = demand[node] - node.allocated
        node.got_an_odd_slot = False
    _gather(root, lambda node: node.quota - node.allocated, _in_proportion)
    if whole_slots:
        _gather(root, _round_down, _in_rotation)


def _gather(node: Node, own_spare: Callable[[Node], float], sharing: _Sharing) -> float:
    """From the leaves up: a subtree uses its own spare first, and hands up the rest."""
    spare = own_spare(node)
    node.want = node.unmet
    node.waiting_since = node.last_served if node.unmet > 0 else inf
    for child in node.children:
        spare += _gather(child, own_spare, sharing)
        if child.accepts_surplus:
            node.want += child.want
            if child.want > 0:
                node.waiting_since = min(node.waiting_since, child.waiting_since)
    return _share(node, spare, sharing) if node.children else spare


def _share(node: Node, spare: float, sharing: _Sharing) -> float:
    if spare <= 0 or node.want <= 0:
        return max(0.0, spare)
    children = [child for child in node.children if child.accepts_surplus and child.want > 0]
    claims = [_Claim(each, each.subtree_quota, each.want, each.waiting_since) for each in children]
    claims.append(_Claim(node, node.quota, node.unmet, node.last_served))
    grants, spare, node.want = sharing(spare, claims, node.want)
    for child, grant in zip(children, grants, strict=False):
        _share(child, grant, sharing)
    node.allocated += grants[-1]
    node.unmet -= grants[-1]
    return spare


def _in_proportion(spare: float, claims: list[_Claim], want: float) -> _Shares:
    """By quota; and when only groups with no quota still want more, equally.

    That is how a quota of 0 gets slots.
    """
    wants = [max(0.0, claim.want) for claim in claims]
    if spare >= want:
        return _Shares(wants, spare - want, 0.0)
    grants = [0.0] * len(claims)
    for weights in ([claim.weight for claim in claims], [1.0] * len(claims)):
        while spare > 0:
            wanting = [
                weight if more > 0 else 0 for weight, more in zip(weights, wants, strict=True)
            ]
            total = sum(wanting)
            if not total:
                break
            offers = [spare * (weight / total) for weight in wanting]
            taken = list(map(min, offers, wants))
            for n, amount in enumerate(taken):
                grants[n] += amount
                wants[n] -= amount
            want -= sum(taken)
            spare = max(0.0, spare - sum(taken)) if taken != offers else 0.0
    return _Shares(grants, spare, want)


def _round_down(node: Node) -> float:
    """With weights off only whole slots can be used, so the fractions are pooled.

    No tolerance is applied.
    """
    fraction = node.allocated - floor(node.allocated)
    node.allocated = floor(node.allocated)
    node.unmet = floor(node.unmet + fraction + 0.5)
    return fraction


def _in_rotation(spare: float, claims: list[_Claim], want: float) -> _Shares:
    """Whole slots, a few at a time: first to whoever has waited longest, then by quota."""

    def precedence(n: int) -> tuple[float, float, float]:
        return claims[n].since, -claims[n].weight, -claims[n].want

    grants = [0.0] * len(claims)
    order = sorted(range(len(claims)), key=precedence)
    while spare >= 1:
        wanting = [n for n in order if claims[n].want > grants[n]]
        if not wanting:
            break
        step = max(1, floor(spare / len(wanting)))
        for n in wanting:
            amount = min(claims[n].want - grants[n], step)
            grants[n] += amount
            claims[n].node.got_an_odd_slot = True
            spare -= amount
            want -= amount
            if spare < step:
                break
    return _Shares(grants, spare, want)
