"""Two runs side by side: who gains and who loses."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from negotop.model import OUTCOMES, Cycle, Standing


class Tally(NamedTuple):
    """One submitter or group over a run."""

    matched: int = 0
    usage: float = 0.0  # the mean, after each cycle's matches
    waiting: int = 0  # after the last cycle
    outcome: str = "absent"


class Row(NamedTuple):
    name: str
    depth: int
    is_group: bool
    before: Tally
    after: Tally


class Experimenter(NamedTuple):
    """What the dashboard needs to ask what if."""

    # Takes the changes, the number of cycles and a test for giving up; returns the rows and any remarks.
    run: Callable[[Sequence[str], int, Callable[[], bool]], tuple[list[Row], list[str]]]
    changes: Sequence[str] = ()  # to begin with


class Run:
    def __init__(self) -> None:
        self.standings: dict[str, Standing] = {}
        self.remarks: dict[str, None] = {}
        self.cycles = 0
        self._matched: Counter[str] = Counter()
        self._usage: Counter[str] = Counter()
        self._last: dict[str, Standing] = {}

    @classmethod
    def of(cls, cycles: Iterable[Cycle]) -> "Run":
        run = cls()
        for cycle in cycles:
            run.cycles += 1
            run._last = {standing.name: standing for standing in cycle.standings}
            run.standings |= run._last
            run.remarks |= dict.fromkeys(cycle.remarks)
            run._matched.update({s.name: s.matched or 0 for s in cycle.standings})
            run._usage.update({s.name: s.usage or 0 for s in cycle.standings})
        return run

    def tally(self, name: str) -> Tally:
        if name not in self.standings:
            return Tally()
        last = self._last.get(name)
        waiting, outcome = (last.waiting or 0, last.outcome) if last else (0, OUTCOMES["running"])
        return Tally(self._matched[name], self._usage[name] / self.cycles, waiting, outcome)

    def total(self) -> Tally:
        tallies = [self.tally(name) for name, standing in self.standings.items() if not standing.is_group]
        return Tally(
            sum(t.matched for t in tallies), sum(t.usage for t in tallies), sum(t.waiting for t in tallies), ""
        )


def compare(before: Run, after: Run) -> list[Row]:
    """The whole pool, then each group that anyone is in, with its submitters under it."""
    everyone = before.standings | after.standings
    rows = [Row("whole pool", 0, True, before.total(), after.total())]
    members: dict[str | None, list[str]] = {}
    for name in sorted(everyone):
        if not everyone[name].is_group:
            members.setdefault(everyone[name].group, []).append(name)
    for group in sorted(members, key=lambda group: group or ""):
        if group:
            rows.append(Row(group, 0, True, before.tally(group), after.tally(group)))
        rows += [Row(name, int(bool(group)), False, before.tally(name), after.tally(name)) for name in members[group]]
    return rows
