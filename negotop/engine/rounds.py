"""Serving the groups: allocate, give each its pass, and allocate again what could not be used."""

from collections.abc import Mapping
from math import floor
from typing import Any

from msgspec.structs import replace

from negotop import limits
from negotop.classad import classads, syntax
from negotop.engine.negotiation import Negotiation
from negotop.engine.quotas import Node
from negotop.engine.spins import Pass, serve
from negotop.engine.surplus import allocate
from negotop.model.observed import Group
from negotop.pool.config.settings import Config
from negotop.pool.submitters import SubmitterAd

# When each group, by its lower-cased name, last got an odd slot or wanted none.
Rotation = Mapping[str, float]


class Rounds:
    def __init__(
        self, state: Negotiation, ads: list[SubmitterAd], config: Config, rotation: Rotation
    ) -> None:
        self._state, self._tree, self._config = state, state.groups, config
        self._sweeps = 0.0
        self._most_rounds = int(config.number("GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", least=1))
        self._step = config.number("GROUP_QUOTA_ROUND_ROBIN_RATE", least=1)
        self._strict = config.flag("NEGOTIATOR_STRICT_ENFORCE_QUOTA")
        self._sort_key = config.expression("GROUP_SORT_EXPR") or "0"
        weighted = config.flag("NEGOTIATOR_USE_WEIGHTED_DEMAND")

        nodes = self._tree.nodes
        for node in nodes:
            node.last_served = rotation.get(node.key, 0)
        # These lists last the whole cycle.
        self._ads: dict[Node, list[SubmitterAd]] = {node: [] for node in nodes}
        self._demand = dict.fromkeys(nodes, 0.0)
        for ad in ads:
            node = self._tree.named[state.accountant.group(ad.name)]
            self._ads[node].append(ad)
            self._demand[node] += ad.weighted if weighted else ad.idle + ad.running
        for node in nodes[1:]:
            if node.autoregroup:
                self._ads[self._tree.root] += self._ads[node]
        self._usage = self._live_usage()  # as at the start of the round
        self._records = {node: self._record(node) for node in nodes}

    def run(self) -> None:
        root, nodes = self._tree.root, self._tree.nodes
        for number in range(self._most_rounds):
            allocate(root, self._demand, whole_slots=not self._state.policy.use_weights)
            if root.autoregroup:
                root.quota = root.allocated = self._state.slots.stock.totals.quota_total
            if number == 0:
                for node in nodes:
                    self._note(node, allocated=node.allocated, passed_over=node.allocated <= 0)
            self._sweep_until_done(first_round=number == 0)
            self._usage = usage = self._live_usage()
            for node in nodes:
                self._demand[node] = (
                    usage[node] if usage[node] < node.allocated else node.unmet + node.allocated
                )
            used = sum(min(usage[node], node.allocated) for node in nodes)
            if used >= sum(node.allocated for node in nodes):
                break

    def groups(self) -> tuple[Group, ...]:
        nodes = self._tree.nodes
        return tuple(replace(self._records[node], final_usage=self._usage[node]) for node in nodes)

    def rotation(self, now: int) -> Rotation:
        return {
            node.key: now if node.got_an_odd_slot or self._demand[node] <= 0 else node.last_served
            for node in self._tree.nodes
        }

    @property
    def order_mattered(self) -> bool:
        """Whether one group got an odd slot that another could have had."""
        nodes = self._tree.nodes
        passed_over = (node for node in nodes if node.accepts_surplus and not node.got_an_odd_slot)
        some_were_given = any(node.got_an_odd_slot for node in nodes)
        return some_were_given and any(node.unmet > 0 for node in passed_over)

    def _sweep_until_done(self, first_round: bool) -> None:
        """With a round-robin rate, the groups' caps rise in steps, so that they take turns."""
        tree = self._tree
        order = sorted(
            filter(self._is_worth_a_pass, tree.nodes),
            key=lambda node: (node is tree.root and node.autoregroup, self._precedence(node)),
        )
        gaps = (
            (node.allocated if tree.any_surplus else node.quota) - self._usage[node]
            for node in tree.nodes
        )
        widest = max(0.0, *gaps)
        self._sweeps += 1 + widest / self._step
        if self._sweeps > limits.SWEEPS:
            raise self._config.error(
                "GROUP_QUOTA_ROUND_ROBIN_RATE", f"the cycle takes over {limits.SWEEPS:,} steps"
            )
        reach = 0.0
        while True:
            reach = min(reach + self._step, widest)
            for node in order:
                self._offer(node, reach / widest if widest else None, first_round)
            if reach >= widest:
                return

    def _is_worth_a_pass(self, node: Node) -> bool:
        """Where only the matches are wanted, a group that can get none is left out."""
        prospects = self._state.prospects
        return not prospects or any(map(prospects.of, self._ads[node]))

    def _offer(self, node: Node, progress: float | None, first_round: bool) -> None:
        state, usage = self._state, self._usage[node]
        if node.allocated <= 0:
            return
        if not state.policy.preemption and usage >= node.allocated:
            if first_round:
                self._note(node, halted=True)
            return
        if not self._ads[node]:
            return
        cap = target = max(node.allocated, node.quota)
        if target > usage and progress is not None:
            cap = min(target, usage + (target - usage) * progress)
        if not state.policy.use_weights:
            cap = floor(cap)
        if self._strict:
            cap = self._strictly(node, cap)
        if target > usage and progress is None:  # the daemon divides 0 by 0, and finds no room
            cap = 0
        highest = self._records[node].cap
        if highest is None or cap > highest:
            self._note(node, cap=cap, halted=False, passed_over=False)
        regrouped = node is self._tree.root and node.autoregroup
        halted = serve(
            state, self._ads[node], Pass(node.name, None if regrouped else node.key, int(cap))
        )
        if halted and int(cap) > (self._records[node].cap or 0) - 1:
            self._note(node, halted=True)

    def _strictly(self, node: Node, cap: float) -> float:
        """No subtree that refuses surplus may grow past its quota."""
        usage = self._usage[node]
        growth = cap - usage
        for bound in node.ancestry():
            if not bound.accepts_surplus:
                in_use = sum(
                    self._state.accountant.group_usage[member.key] for member in bound.subtree()
                )
                growth = min(
                    growth,
                    max(0.0, (bound.configured if bound.static else bound.subtree_quota) - in_use),
                )
        return growth + usage

    def _precedence(self, node: Node) -> float:
        ad = {
            "accountinggroup": syntax.quote(node.name),
            "groupquota": repr(float(node.quota)),
            "groupresourcesallocated": repr(float(node.allocated)),
            "groupresourcesinuse": repr(self._usage[node]),
        }
        key = classads.as_number(
            classads.evaluate(self._sort_key, ad, {}, self._state.slots.table.now)
        )
        return float("inf") if key is None else key

    def _live_usage(self) -> dict[Node, float]:
        return {node: self._state.accountant.group_usage[node.key] for node in self._tree.nodes}

    def _record(self, node: Node) -> Group:
        return Group(
            name=node.name,
            quota=node.quota,
            requested=self._demand[node],
            usage=self._usage[node],
            configured=node.configured,
            static=node.static,
            accepts_surplus=node.accepts_surplus,
            autoregroup=node.autoregroup,
            submitters=len(self._ads[node]),
            rescaled=node.rescaled,
        )

    def _note(self, node: Node, **changes: Any) -> None:
        self._records[node] = replace(self._records[node], **changes)
