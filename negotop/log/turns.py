"""A turn while its lines are still arriving, and what the end of a pass tells about its turns."""

from dataclasses import dataclass, field
from datetime import datetime

from negotop.model import Stop, Turn


@dataclass(slots=True)
class OpenTurn:
    submitter: str
    group: str | None
    spin: int | None
    pie: float | None
    schedd: str | None
    announced: bool
    at: int
    began: datetime | None
    figures: dict[str, float] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    offered: int = 0
    tried: int = 0
    matched: int = 0
    stop: Stop | None = None
    rank_only: bool = False
    stayed: bool | None = None
    until: int | None = None
    seconds: float | None = None

    def freeze(self, end_of_text: int) -> Turn:
        figures = map(self.figures.get, ("Prio", "Share", "Limit", "Usage", "Final", "PrioFactor"))
        place = (self.submitter, self.group, self.spin, *figures, self.pie, self.schedd, self.announced)
        result = (self.offered, self.tried, self.matched, self.stop, self.rank_only, self.stayed, self.seconds)
        lines = (tuple(self.evidence), self.at, end_of_text if self.until is None else self.until)
        return Turn._make((*place, *result, (), *lines))


def deduce_who_stayed(turns: list[OpenTurn], left: int | None, halted: bool) -> None:
    """Work out which turns of one pass left their submitter on the list, which the default level never says.

    `left` is how many were on it at the end; `halted` is whether the group's cap cut the last spin short.
    """
    last: dict[tuple[str, str | None], OpenTurn] = {}
    for turn in turns:
        if turn.announced:
            if earlier := last.get((turn.submitter, turn.schedd)):
                earlier.stayed = True
            last[turn.submitter, turn.schedd] = turn
    if left is None or not last:
        return
    whole_spins = max(turn.spin or 0 for turn in last.values()) - halted
    for turn in last.values():
        if turn.stayed is None and (turn.spin or 0) < whole_spins:
            turn.stayed = False
    known = sum(turn.stayed is True for turn in last.values())
    unknown = [turn for turn in last.values() if turn.stayed is None]
    if known == left or (known + len(unknown) == left and not halted):
        for turn in unknown:
            turn.stayed = known != left
