"""A turn while its lines are still arriving, and what the end of a pass tells about its turns."""

from dataclasses import dataclass, field
from datetime import datetime

from negotop.model.codes import Stop
from negotop.model.observed import Turn


@dataclass(slots=True, kw_only=True)
class OpenTurn:
    submitter: str
    group: str | None
    spin: int | None
    pie: float | None
    schedd: str | None
    announced: bool
    at: int
    began: datetime | None
    schedd_name: str | None = None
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
        figure = self.figures.get
        return Turn(
            submitter=self.submitter,
            group=self.group,
            spin=self.spin,
            priority=figure("Prio"),
            share=figure("Share"),
            limit=figure("Limit"),
            usage=figure("Usage"),
            final_usage=figure("Final"),
            factor=figure("PrioFactor"),
            pie=self.pie,
            schedd=self.schedd,
            schedd_name=self.schedd_name,
            announced=self.announced,
            offered=self.offered,
            tried=self.tried,
            matched=self.matched,
            stop=self.stop,
            rank_only=self.rank_only,
            stayed=self.stayed,
            seconds=self.seconds,
            evidence=tuple(self.evidence),
            at=self.at,
            until=end_of_text if self.until is None else self.until,
        )


def deduce_who_stayed(turns: list[OpenTurn], left: int | None, halted: bool) -> None:
    """Work out which turns of one pass left their submitter on the list, which the default level
    never says.

    `left` is how many were on it at the end; `halted` is whether the group's cap cut the last spin
    short.
    """
    last: dict[tuple[str, str | None], OpenTurn] = {}
    for turn in turns:
        if turn.announced:
            earlier = last.get((turn.submitter, turn.schedd))
            if earlier:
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
