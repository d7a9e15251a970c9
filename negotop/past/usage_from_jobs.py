"""Who got what, from the jobs themselves: a history's, or a simulation's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from math import inf

from negotop.model.causes import Cause
from negotop.model.names import ROOT, WHOLE_POOL, group_of
from negotop.model.observed import Account
from negotop.model.usage import HOUR, Quota, UsageRow
from negotop.past.dues import Demand, is_short, lineage, shared_out
from negotop.past.ledger import Counts, Ledger
from negotop.pool.priorities import BEST_PRIORITY, decayed

_FULL = 0.95  # of the pool's cores; the rest are between jobs


@dataclass(frozen=True)
class Terms:
    """The policy against which use is measured."""

    size: float  # cores
    weight: float  # the same in slot weight, as the quotas are
    quotas: Mapping[str, Quota]  # by lower-cased name; none if the pool has no groups
    accounts: Callable[[str], Account]
    half_life: float
    priorities: Mapping[str, float]  # the real ones, at the beginning
    weights: Mapping[str, float]  # of one core, by submitter


def in_order(rows: Iterable[UsageRow]) -> list[UsageRow]:
    """Each group, then its own submitters, then its subgroups."""

    def place(row: UsageRow) -> tuple[object, ...]:
        group = (row.name if row.is_group else row.group) or ROOT
        return group == ROOT, group.lower().split("."), not row.is_group, -(row.used or 0), row.name

    return sorted(rows, key=place)


def percentile(ordered: Sequence[float], part: float) -> float | None:
    return ordered[min(len(ordered) - 1, int(part * len(ordered)))] if ordered else None


class Reckoning:
    def __init__(self, ledger: Ledger, groups: Iterable[str], terms: Terms | None) -> None:
        self._ledger, self._terms = ledger, terms
        self._groups = {name.lower(): name for name in groups}
        if self._groups:
            self._groups[ROOT] = ROOT
        self._group_of = {name: group_of(name, self._groups) for name in ledger.running}
        self._members: defaultdict[str, list[str]] = defaultdict(list)
        for name, key in self._group_of.items():
            self._members[name].append(name)
            self._members[WHOLE_POOL].append(name)
            for each in filter(self._groups.__contains__, lineage(key)):
                self._members[self._groups[each]].append(name)
        # These three are the mean cores in each step, by submitter or group.
        self.running = self._added_up(ledger.running)
        waiting = self._added_up(ledger.waiting)
        self._wanted = {name: _sum([self.running[name], waiting[name]]) for name in waiting}
        self._due = self._dues(terms) if terms else {}

    def uses(self, place: int, covered: float = 1.0) -> list[UsageRow]:
        """For one period, of those that ran or waited in it."""
        names = (name for name in self._members if name != WHOLE_POOL)
        rows = (self.use(name, place, covered) for name in names)
        return in_order(row for row in rows if row.wanted)

    def use(self, name: str, place: int, covered: float = 1.0) -> UsageRow:
        ledger = self._ledger
        since, until = map(datetime.fromtimestamp, ledger.periods[place])
        steps, own = ledger.steps[place], ledger.counts[place]
        counts = [own.get(member) or Counts() for member in self._members[name]]
        waits = sorted(chain.from_iterable(each.waits for each in counts))

        def hours(levels: Mapping[str, list[float]]) -> float:
            if name not in levels:
                return 0.0
            return sum(levels[name][step] * ledger.width(step) for step in steps) / HOUR

        is_group = name not in self._group_of
        key = next(iter(list(lineage(name.lower()))[1:]), "") if is_group else self._group_of[name]
        return UsageRow(
            name=name,
            is_group=is_group,
            group=self._groups.get(key),
            since=since,
            until=until,
            used=hours(self.running),
            due=hours(self._due) if name in self._due else None,
            wanted=hours(self._wanted),
            starts=sum(each.starts for each in counts),
            wait_median=percentile(waits, 0.5),
            wait_90=percentile(waits, 0.9),
            evicted=sum(each.evicted for each in counts),
            lost=sum(each.lost for each in counts) / HOUR,
            short=self._short(name, steps) if name in self._due else None,
            covered=covered,
        )

    def mostly_still_wait(self, name: str, place: int) -> bool:
        """If so, the median wait is only a lower bound."""
        own = self._ledger.counts[place]
        counts = [own[member] for member in self._members[name] if member in own]
        return sum(len(each.waits) - 2 * each.starts for each in counts) > 0

    def _added_up(self, levels: Mapping[str, list[float]]) -> dict[str, list[float]]:
        return {name: _sum([levels[each] for each in own]) for name, own in self._members.items()}

    def _dues(self, terms: Terms) -> dict[str, list[float]]:
        """Reckoned in slot weight, and given in cores."""
        weights = {name: terms.weights.get(name, 1.0) for name in self._group_of}
        weighed = {
            name: [cores * each for cores in self._wanted[name]] for name, each in weights.items()
        }
        weighed = self._added_up(weighed)
        dues = {
            quota.name: [
                cores * quota.whole / weight if weight > quota.whole else cores
                for cores, weight in zip(self._wanted[quota.name], weighed[quota.name], strict=True)
            ]
            for quota in terms.quotas.values()
            if quota.name in weighed
        }
        by_group: defaultdict[str, list[str]] = defaultdict(list)
        for name, key in self._group_of.items():
            by_group[key].append(name)
        for key, names in by_group.items():
            room = terms.quotas[key].own if key in terms.quotas else terms.weight
            each_step = zip(
                *(self._demands(name, weighed[name], terms) for name in names), strict=True
            )
            steps = [shared_out(room, dict(zip(names, each, strict=True))) for each in each_step]
            dues |= {name: [step[name] / weights[name] for step in steps] for name in names}
        return dues

    def _demands(self, name: str, wanted: list[float], terms: Terms) -> Iterator[Demand]:
        """In each step. Its priority follows what it really used."""
        account, real = terms.accounts(name), terms.priorities.get(name, BEST_PRIORITY)
        most = inf if account.ceiling is None or account.ceiling < 0 else account.ceiling
        for step, cores in enumerate(self.running[name]):
            yield Demand(min(wanted[step], most), real * (account.factor or 1))
            charged = cores * terms.weights.get(name, 1)
            real = decayed(real, charged, self._ledger.width(step), terms.half_life)

    def _short(self, name: str, steps: range) -> dict[Cause, float]:
        """Jobs' own records show only whether the pool was full at the time."""
        assert self._terms
        hours: Counter[Cause] = Counter()
        for step in steps:
            if is_short(self.running[name][step], self._due[name][step]):
                is_full = self.running[WHOLE_POOL][step] >= _FULL * self._terms.size
                cause = Cause.BUSY if is_full else Cause.UNKNOWN
                hours.update({cause: self._ledger.width(step) / HOUR})
        return dict(hours.most_common())


def _sum(levels: list[list[float]]) -> list[float]:
    return levels[0] if len(levels) == 1 else list(map(sum, zip(*levels, strict=True)))
