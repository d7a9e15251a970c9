"""The tree of accounting groups, and how the pool is divided among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from negotop import limits
from negotop.model.names import ROOT, group_of
from negotop.pool.config.settings import Config


@dataclass(eq=False)
class Node:
    name: str
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    configured: float = 0.0  # slot weight if static, else a fraction of what the parent has left
    static: bool = False
    accepts_surplus: bool = True
    autoregroup: bool = False

    subtree_quota: float = 0.0
    quota: float = 0.0  # for its own submitters
    rescaled: float | None = None

    allocated: float = 0.0
    unmet: float = 0.0  # its own demand that is not yet allocated
    want: float = 0.0  # the same with that of the subgroups that accept surplus

    last_served: float = 0.0  # when it last got an odd slot, or wanted none
    waiting_since: float = 0.0  # the earliest such time among those behind `want`
    got_an_odd_slot: bool = False

    @property
    def key(self) -> str:
        return self.name.lower()

    def subtree(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.subtree()

    def ancestry(self) -> Iterator["Node"]:
        yield self
        if self.parent:
            yield from self.parent.ancestry()


class GroupTree:
    def __init__(self, config: Config) -> None:
        self.root = Node(ROOT, autoregroup=config.flag("GROUP_AUTOREGROUP"))
        self.named = {ROOT: self.root}
        self.orphans: list[str] = []
        self.any_surplus = surplus = config.flag("GROUP_ACCEPT_SURPLUS")
        self._oversubscribe = config.flag("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION")
        regroup = self.root.autoregroup
        for name in sorted(config.names("GROUP_NAMES"), key=str.lower):
            if name.count(".") >= limits.NESTING:
                raise config.error(
                    "GROUP_NAMES", f"groups are nested more than {limits.NESTING} deep"
                )
            parent = self.named.get(name.lower().rpartition(".")[0] or ROOT)
            if not parent:
                self.orphans.append(name)
            elif name.lower() not in self.named:
                static = config.optional_number(f"GROUP_QUOTA_{name}")
                node = self.named[name.lower()] = Node(name, parent, static=static is not None)
                dynamic = config.optional_number(f"GROUP_QUOTA_DYNAMIC_{name}", most=1)
                node.configured = (dynamic or 0.0) if static is None else static
                node.accepts_surplus = config.flag(f"GROUP_ACCEPT_SURPLUS_{name}", surplus)
                node.autoregroup = config.flag(f"GROUP_AUTOREGROUP_{name}", regroup)
                parent.children.append(node)
                self.any_surplus |= node.accepts_surplus
                self.root.autoregroup |= node.autoregroup
        self.nodes = [self.root]  # breadth first, siblings by name
        for node in self.nodes:
            self.nodes.extend(node.children)
        self.active = len(self.nodes) > 1
        # The lower-cased name of a submitter's group.
        self.key_of = cache(partial(group_of, groups=self.named))

    def divide(self, total: float) -> None:
        """All that a cycle has left in the nodes is set anew."""
        for node in self.nodes:
            node.subtree_quota = node.quota = 0.0
            node.rescaled = None
        self._divide(self.root, total)

    def _divide(self, node: Node, total: float) -> None:
        """Static quotas are served first.

        Dynamic ones share the rest, and shrink if they add up to more than 1.
        """
        if total <= 0:
            return
        statics = sum(child.configured for child in node.children if child.static)
        fractions = max(1.0, sum(child.configured for child in node.children if not child.static))
        for_statics = statics if self._oversubscribe else min(statics, total)
        given = 0.0
        for child in node.children:
            if child.static:
                share = child.configured * (for_statics / (statics or 1))
                child.rescaled = share if share < child.configured else None
            else:
                share = child.configured * (max(0.0, total - for_statics) / fractions)
                child.rescaled = child.configured / fractions if fractions > 1.0001 else None
            self._divide(child, share)
            given += share
        node.subtree_quota = total
        node.quota = total if self._oversubscribe and node.parent else max(0.0, total - given)
