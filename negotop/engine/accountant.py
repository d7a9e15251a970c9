"""The accountant: each submitter's priority, and what each submitter and group is using."""

from collections import defaultdict
from collections.abc import Mapping

from negotop.engine.quotas import GroupTree
from negotop.model.names import ROOT
from negotop.model.observed import Account
from negotop.pool.config.settings import Config
from negotop.pool.priorities import BEST_PRIORITY


class Accountant:
    """Priorities stand still during a cycle. Usage is live: every match changes it at once."""

    def __init__(self, accounts: Mapping[str, Account], config: Config, groups: GroupTree) -> None:
        self._known = accounts
        self._config = config
        self.group = groups.key_of
        self._accounts: dict[str, Account] = {}
        self.usage: defaultdict[str, float] = defaultdict(float)
        # By lower-cased name, without subgroups.
        self.group_usage: defaultdict[str, float] = defaultdict(float)

    def account(self, name: str) -> Account:
        if name not in self._accounts:
            known = self._known.get(name) or Account(name=name)
            factor = known.factor or self._first_factor(name)
            priority = known.priority or BEST_PRIORITY * factor
            self._accounts[name] = Account(
                name=name,
                priority=priority,
                factor=factor,
                floor=known.floor or 0,
                ceiling=known.ceiling,
            )
        return self._accounts[name]

    def priority(self, name: str) -> float:
        """Effective priority: real priority times factor. Lower is better."""
        return self.account(name).priority or BEST_PRIORITY

    def floor(self, name: str) -> float:
        return self.account(name).floor or 0

    def room_under_ceiling(self, name: str) -> float:
        ceiling = self.account(name).ceiling
        if ceiling is None or ceiling < 0:
            return float("inf")
        return max(0, ceiling - int(self.usage[name]))

    def open_with(self, usage: Mapping[str, float]) -> None:
        self.usage.update(usage)
        for name, weight in usage.items():
            self.group_usage[self.group(name)] += weight

    def charge(self, name: str, weight: float) -> None:
        group = self.group(name)
        self.usage[name] = max(0.0, self.usage[name] + weight)
        self.group_usage[group] = max(0.0, self.group_usage[group] + weight)

    def _first_factor(self, name: str) -> float:
        config = self._config
        if name.startswith("nice-user"):
            return config.number("NICE_USER_PRIO_FACTOR", least=1)
        group = self.group(name)
        of_its_group = 0 if group == ROOT else config.number(f"GROUP_PRIO_FACTOR_{group}")
        if of_its_group:
            return of_its_group
        if config.text("ACCOUNTANT_LOCAL_DOMAIN") not in ("", name.rpartition("@")[2]):
            return config.number("REMOTE_PRIO_FACTOR", least=1)
        return config.number("DEFAULT_PRIO_FACTOR", least=1)
