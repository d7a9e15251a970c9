"""The accountant's priorities over time."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from negotop.engine.accountant import Accountant
from negotop.engine.quotas import GroupTree
from negotop.model.observed import Account
from negotop.pool.priorities import decayed
from negotop.pool.state import Pool


class Accounts(Mapping[str, Account]):
    """As of `now`. An account is written only when its usage changes, and is aged when read."""

    def __init__(self, pool: Pool) -> None:
        self.now = pool.now
        self._half_life = pool.config.number("PRIORITY_HALFLIFE", least=1)
        self._newcomer = Accountant(pool.accounts, pool.config, GroupTree(pool.config)).account
        self._written = {name: (account, pool.now) for name, account in pool.accounts.items()}
        self._usage = {name: each.usage for name, each in pool.accounts.items() if each.usage}
        self._last: Mapping[str, float] = {}  # that it was told

    def charge(self, usage: Mapping[str, float]) -> None:
        """From now on. The accountant hears of ended claims only in a cycle."""
        if usage is self._last:
            return
        self._last = usage
        before, self._usage = self._usage, {name: each for name, each in usage.items() if each}
        for name, _ in before.items() ^ self._usage.items():
            is_known = name in self._written and self._written[name][0].factor
            account = self[name] if is_known else self._newcomer(name)
            self._written[name] = replace(account, usage=self._usage.get(name, 0.0)), self.now

    def __getitem__(self, name: str) -> Account:
        account, since = self._written[name]
        if not account.factor or since == self.now:
            return account
        real = (account.priority or 0) / account.factor
        real = decayed(real, account.usage or 0, self.now - since, self._half_life)
        return replace(account, priority=real * account.factor)

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)
