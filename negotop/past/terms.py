"""The policy against which use is measured: today's, and that of the times which cycles show."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isclose
from typing import NamedTuple

from negotop.classad.classads import number
from negotop.engine.accountant import Accountant
from negotop.engine.cycle import negotiate
from negotop.engine.quotas import GroupTree
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.observed import Account
from negotop.model.series import Totals
from negotop.model.usage import Period, Quota
from negotop.pool.empty_slots import emptied
from negotop.pool.state import Pool

_ALIKE = 0.05


class Allowance(NamedTuple):
    """What there was to share out at one time."""

    cores: float
    gpus: float
    weight: float  # the cores in slot weight, as the quotas are
    quotas: Mapping[str, Quota]  # by lower-cased name; none if the pool has no groups
    is_todays: bool


@dataclass(frozen=True)
class Terms:
    today: Allowance
    accounts: Callable[[str], Account]
    half_life: float
    earlier: Sequence[tuple[Period, Allowance]] = ()  # in order

    @classmethod
    def of(cls, pool: Pool) -> "Terms":
        weight = negotiate(replace(pool, jobs=(), submitters=())).cycle.weight or 0
        tree = GroupTree(pool.config)
        tree.divide(weight)
        quotas = {
            key: Quota(node.name, node.quota, node.quota if key == ROOT else node.subtree_quota)
            for key, node in tree.named.items()
        }
        slots = list(emptied(list(pool.slots)))
        cores = sum(number(slot, "cpus", 1) for slot in slots)
        gpus = sum(number(slot, "gpus") for slot in slots)
        return cls(
            today=Allowance(cores, gpus, weight, quotas if tree.active else {}, is_todays=True),
            accounts=Accountant(pool.accounts, pool.config, tree).account,
            half_life=pool.config.number("PRIORITY_HALFLIFE", least=1),
        )

    def with_the_past(self, sums: Mapping[Period, Mapping[str, Totals]]) -> "Terms":
        """`sums` are of the cycles that began in each period. The last of them may outlast it."""
        earlier = []
        for (since, until), totals in sums.items():
            allowance = self._shown_by(totals)
            if allowance:
                earlier.append(((since, until + totals[WHOLE_POOL].entitled.seconds), allowance))
        return replace(self, earlier=earlier)

    def at(self, moment: float) -> Allowance:
        """A time that no cycle shows is known too, if the policy was the same before and after."""
        place = bisect_right(self.earlier, moment, key=lambda each: each[0][0]) - 1
        if place < 0:
            return self.today
        (_, until), before = self.earlier[place]
        after = self.earlier[place + 1][1] if place + 1 < len(self.earlier) else self.today
        return before if moment < until or _are_alike(before, after) else self.today

    @property
    def groups(self) -> set[str]:
        """All that there have been."""
        allowances = (self.today, *(each for _, each in self.earlier))
        return {quota.name for each in allowances for quota in each.quotas.values()}

    def _shown_by(self, totals: Mapping[str, Totals]) -> Allowance | None:
        """Cycles give the pool's size in cores if the pool was at hand, and else in weight."""
        whole, today = totals.get(WHOLE_POOL), self.today
        if not whole or not whole.entitled.seconds:
            return None
        size = whole.entitled.mean or 0
        cores_weigh = today.weight / today.cores if today.weight and today.cores else 1
        cores = size if whole.held.seconds else size / cores_weigh
        gpus = today.gpus if whole.gpus_offered.mean is None else whole.gpus_offered.mean
        quotas = _quotas_in(totals)
        if today.quotas and not quotas and not whole.held.seconds:
            return None
        return Allowance(cores, gpus, cores * cores_weigh, quotas, is_todays=False)


def _are_alike(one: Allowance, other: Allowance) -> bool:
    pairs = [(one.cores, other.cores)]
    pairs += [
        (quota.whole, other.quotas[key].whole)
        for key, quota in one.quotas.items()
        if key in other.quotas
    ]
    is_of_the_same_groups = one.quotas.keys() - {ROOT} == other.quotas.keys() - {ROOT}
    return is_of_the_same_groups and all(isclose(*pair, rel_tol=_ALIKE) for pair in pairs)


def _quotas_in(totals: Mapping[str, Totals]) -> dict[str, Quota]:
    """A group's figure includes its subgroups'."""
    wholes = {
        name: each.entitled.mean
        for name, each in totals.items()
        if each.is_group and name != WHOLE_POOL and each.entitled.mean is not None
    }
    quotas = {}
    for name, whole in wholes.items():
        below = sum(wholes[each] for each in wholes if each.rpartition(".")[0] == name)
        quotas[name.lower()] = Quota(name, max(0, whole - below), whole)
    return quotas
