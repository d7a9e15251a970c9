"""What each submitter and group was due in each step of a ledger.

It is reckoned in slot weight, as the quotas are, and given in cores.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import inf

import numpy as np

from negotop.past.charges import priorities_after
from negotop.past.dues import Demand, shared_out
from negotop.past.job_table import Array
from negotop.past.ledger import Ledger, Levels
from negotop.past.terms import Allowance, Terms
from negotop.pool.priorities import BEST_PRIORITY, part_kept


class DuesOverTime:
    """It must be given the ledger's levels in order, since priorities follow what was used."""

    def __init__(self, terms: Terms, ledger: Ledger) -> None:
        self._terms, self._ledger = terms, ledger
        names = ledger.names
        at_first = priorities_after(ledger.stints, ledger.edges[0], terms.half_life)
        accounts = list(map(terms.accounts, names))
        ceilings = (each.ceiling for each in accounts)
        self._real = np.array([at_first.get(name, BEST_PRIORITY) for name in names])
        self._factors = np.array([each.factor or 1 for each in accounts])
        self._ceilings = np.array([inf if each is None or each < 0 else each for each in ceilings])
        self._weights = ledger.stints.weights

    def allowances(self, steps: slice) -> list[Allowance]:
        edges = self._ledger.edges
        return list(map(self._terms.at, ((edges[:-1] + edges[1:]) / 2)[steps].tolist()))

    def weighed(self, cores: Array) -> Array:
        weights: Array = cores * self._weights[:, None]
        return weights

    def of_a_group(
        self, name: str, cores: Array, weight: Array, allowances: Sequence[Allowance]
    ) -> Array:
        """Of one that wanted those cores, which have that weight."""
        quotas = (each.quotas.get(name.lower()) for each in allowances)
        most = np.array([quota.whole if quota else inf for quota in quotas])
        due: Array = cores * np.minimum(1, most / weight.clip(1e-9))
        return due

    def of_submitters(
        self, levels: Levels, allowances: Sequence[Allowance], groups: Sequence[str]
    ) -> Array:
        """`groups` has the lower-cased group of each."""
        demands = np.minimum(self.weighed(levels.running + levels.waiting), self._ceilings[:, None])
        priorities = self._priorities(levels)
        members: defaultdict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(groups):
            members[key].append(row)
        dues = demands.copy()
        for key, rows in members.items():
            rooms = [
                each.quotas[key].own if key in each.quotas else each.weight for each in allowances
            ]
            for step in np.flatnonzero(demands[rows].sum(axis=0) > rooms):
                wanting = np.take(rows, np.flatnonzero(demands[rows, step]))
                figures = (demands[wanting, step].tolist(), priorities[wanting, step].tolist())
                shares = shared_out(rooms[step], dict(enumerate(map(Demand, *figures))))
                dues[wanting[list(shares)], step] = list(shares.values())
        in_cores: Array = dues / self._weights[:, None]
        return in_cores

    def _priorities(self, levels: Levels) -> Array:
        """The effective ones, at the beginning of each step."""
        widths = np.diff(self._ledger.edges)[levels.steps]
        charged = self.weighed(levels.running)
        priorities = np.empty_like(charged)
        for step, seconds in enumerate(widths.tolist()):
            priorities[:, step] = self._real * self._factors
            kept = part_kept(seconds, self._terms.half_life)
            self._real = np.maximum(
                BEST_PRIORITY, kept * self._real + (1 - kept) * charged[:, step]
            )
        return priorities
