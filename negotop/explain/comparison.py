"""Two simulated runs side by side: who gains and who loses."""

from collections import Counter, defaultdict

from negotop.model.codes import Cause
from negotop.model.concluded import Explained, Standing
from negotop.model.names import WHOLE_POOL
from negotop.model.summaries import Comparison, Contrast, Tally


class Scorer:
    """Adds up one run."""

    def __init__(self) -> None:
        self.standings: dict[str, Standing] = {}
        self.remarks: dict[str, None] = {}
        self.cycles = 0
        self._matched: Counter[str] = Counter()
        self._usage: defaultdict[str, float] = defaultdict(float)
        self._last: dict[str, Standing] = {}

    def add(self, explained: Explained) -> None:
        self.cycles += 1
        self._last = {standing.name: standing for standing in explained.standings}
        self.standings |= self._last
        self.remarks |= dict.fromkeys(explained.cycle.remarks)
        for standing in explained.standings:
            self._matched[standing.name] += standing.matched or 0
            self._usage[standing.name] += standing.usage or 0

    def tally(self, name: str) -> Tally:
        if name not in self.standings:
            return Tally(outcome="absent")
        last = self._last.get(name)
        return Tally(
            matched=self._matched[name],
            usage=self._usage[name] / self.cycles,
            waiting=(last.waiting or 0) if last else 0,
            outcome=last.cause.label if last else Cause.RUNNING.label,
        )

    def total(self) -> Tally:
        tallies = [self.tally(name) for name, each in self.standings.items() if not each.is_group]
        return Tally(
            matched=sum(tally.matched for tally in tallies),
            usage=sum(tally.usage for tally in tallies),
            waiting=sum(tally.waiting for tally in tallies),
        )


def compare(before: Scorer, after: Scorer) -> Comparison:
    """The whole pool, then each group that anyone is in, with its submitters under it."""

    def contrast(name: str, depth: int, is_group: bool) -> Contrast:
        old, new = before.tally(name), after.tally(name)
        return Contrast(name=name, depth=depth, is_group=is_group, before=old, after=new)

    everyone = before.standings | after.standings
    members: dict[str, list[str]] = {}
    for name, standing in sorted(everyone.items()):
        if not standing.is_group:
            members.setdefault(standing.group or "", []).append(name)

    old, new = before.total(), after.total()
    rows = [Contrast(name=WHOLE_POOL, depth=0, is_group=True, before=old, after=new)]
    for group, names in sorted(members.items()):
        if group:
            rows.append(contrast(group, 0, is_group=True))
        depth = 1 if group else 0
        rows += [contrast(name, depth, is_group=False) for name in names]
    return Comparison(cycles=after.cycles, rows=rows, remarks=list(after.remarks))
