"""Quota that goes from one group to another, and quotas that add up to too much."""

from negotop.engine import trimming
from negotop.engine.quotas import GroupTree, Node
from negotop.engine.stock import take_stock
from negotop.errors import UsageError, suggest
from negotop.model.names import ROOT
from negotop.pool.state import Pool
from negotop.readable import number

STATIC, DYNAMIC = "GROUP_QUOTA_", "GROUP_QUOTA_DYNAMIC_"
_SLACK = 1e-4


def knobs_of_a_move(pool: Pool, groups: str, amount: float) -> dict[str, str]:
    """`groups` is `FROM:TO`. The amount is in the unit of their quotas."""
    names = [name.strip() for name in groups.split(":")]
    if len(names) != 2:
        raise UsageError("a move names two groups: move:GROUP_A:GROUP_B=0.1")
    tree = GroupTree(pool.config)
    giver, taker = (_group_called(name, tree) for name in names)
    both = f"{giver.name} and {taker.name}"
    if giver is taker or giver.parent is not taker.parent:
        raise UsageError(f"quota moves between two groups of one parent, and {both} are not")
    if giver.static != taker.static and taker.configured:
        raise UsageError(
            f"of {both}, one has a static quota and one a dynamic one; set each itself"
        )
    if not 0 <= amount <= giver.configured + _SLACK:
        raise UsageError(
            f"{giver.name} has {giver.configured:g} to give, so {amount:g} cannot move"
        )
    prefix = STATIC if giver.static else DYNAMIC
    quotas = {giver.name: max(0, giver.configured - amount), taker.name: taker.configured + amount}
    knobs = {prefix + name: f"{quota:.10g}" for name, quota in quotas.items()}
    if taker.static and not giver.static:
        knobs[STATIC + taker.name] = ""  # it would overrule the dynamic one
    return knobs


def _group_called(name: str, tree: GroupTree) -> Node:
    known = {key: node for key, node in tree.named.items() if key != ROOT}
    node = known.get(name.lower()) or known.get(f"group_{name.lower()}")
    if not node:
        raise UsageError(
            f"no group is {name}{suggest(name, (each.name for each in known.values()))}"
        )
    return node


def excess_beside(knob: str, pool: Pool) -> str | None:
    """In words, if that knob is a group's quota, and it and its siblings' exceed their parent's."""
    tree = GroupTree(pool.config)
    name = knob.upper().removeprefix(DYNAMIC).removeprefix(STATIC)
    node = tree.named.get(name.lower()) if knob.upper().startswith(STATIC) else None
    if not node or not node.parent:
        return None
    visible = trimming.visible(pool.slots, pool.config, pool.now)
    tree.divide(take_stock(visible, pool.config, pool.now).totals.quota_total)
    parent = "the pool" if node.parent is tree.root else node.parent.name
    total = sum(each.configured for each in node.parent.children if each.static == node.static)
    most = node.parent.subtree_quota if node.static else 1
    if total <= most + _SLACK:
        return None
    if node.static:
        return f"the static quotas in {parent} add up to {number(total)}, and it has {number(most)}"
    return f"the dynamic quotas in {parent} add up to {total:.4g}, which is more than all of it"
