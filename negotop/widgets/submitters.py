"""Submitters under their groups."""

from collections.abc import Iterator, Sequence
from itertools import repeat

from textual.binding import Binding

from negotop.diagnose.standings import pool_standing
from negotop.model.causes import (
    Got,
)
from negotop.model.codes import LEVELS
from negotop.model.concluded import Explained
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.readable import short
from negotop.widgets.submitter_columns import Entry, columns_for, held
from negotop.widgets.table import Table

_CROWD = 50  # rows


def _weight(entry: Entry) -> tuple[int, float, float]:
    """Those in trouble first, then those with the most at stake, in cores held and jobs waiting."""
    standing = entry.standing
    level = entry.why.level
    stake = (held(standing) or 0) + (standing.waiting or 0) + (standing.matched or 0)
    return LEVELS.index(level), -stake, standing.order or float("inf")


class Submitters(Table[Entry]):
    BINDINGS = [
        Binding("left,h", "fold(True)", "fold a group", show=False),
        Binding("right", "fold(False)", "unfold it", show=False),
    ]

    def __init__(self) -> None:
        super().__init__((), key=lambda entry: entry.standing.name, id="submitters")
        self.add_class("-driver")
        self._folded: set[str] = set()
        self._has_folded = False
        self._explained: Explained | None = None
        self._filter = ""

    def on_resize(self) -> None:
        self.columns = columns_for(self._explained, self.size.width)
        self.refresh()

    def show_cycle(self, explained: Explained | None, text_filter: str) -> None:
        if explained is self._explained and text_filter == self._filter and self.rows:
            return
        self._explained, self._filter = explained, text_filter
        standings = explained.standings if explained else ()
        labels = [short(standing.name) for standing in standings]
        if len(set(labels)) < len(labels):  # the same user from two domains
            labels = [standing.name for standing in standings]
        self.on_resize()
        entries = []
        if explained:
            entries = [Entry(pool_standing(explained), explained, WHOLE_POOL)]
            entries += map(Entry, standings, repeat(explained), labels)
            self._fold_if_crowded(explained)
        title = "1 Submitters"
        if any({"priority", "share", "limit"}.intersection(each.queried) for each in standings):
            title += " · priorities asked of the pool"
        self.set_title(f"{title} · filter: {text_filter}" if text_filter else title)
        self.show(entries, "Waiting for a negotiation cycle…")

    def _fold_if_crowded(self, explained: Explained) -> None:
        """Else the first group would fill the table. What the user has unfolded stays so."""
        if self._has_folded or len(explained.standings) <= _CROWD or len(explained.groups) < 3:
            return
        parents = {each.group for each in explained.groups}
        self._folded |= {each.name for each in explained.groups} - (parents - {ROOT})
        self._has_folded = True

    def in_order(self, rows: Sequence[Entry]) -> Sequence[Entry]:
        if not rows:
            return rows
        weightiest = sorted(rows[1:], key=_weight)
        under: dict[str | None, list[Entry]] = {}
        groups = {entry.standing.name for entry in rows if entry.standing.is_group}
        for entry in super().in_order(weightiest):
            standing = entry.standing
            top_level = standing.group not in groups or (
                standing.is_group and standing.group == ROOT
            )
            under.setdefault(None if top_level else standing.group, []).append(entry)
        return [rows[0], *self._branch(under, None, 0, not self._filter)]

    def _branch(
        self, under: dict[str | None, list[Entry]], group: str | None, depth: int, wanted: bool
    ) -> Iterator[Entry]:
        for standing, explained, label, _, _ in under.pop(group, []):
            fits = wanted or self._filter in f"{standing.name} {standing.why.label}".lower()
            if group and label.lower().startswith(f"{group.lower()}."):
                label = label[len(group) + 1 :]
            if not standing.is_group:
                if fits:
                    yield Entry(standing, explained, label, depth + 1 if depth else 0)
                continue
            inside = list(self._branch(under, standing.name, depth + 1, wanted))
            folded = standing.name in self._folded and not self._filter
            idle_root = standing.name == ROOT and standing.outcome is Got.NONE_WAITING
            if inside:
                yield Entry(standing, explained, label, depth, folded)
            elif fits and not idle_root:
                yield Entry(standing, explained, label, depth + 1)
            if not folded:
                yield from inside

    def action_fold(self, fold: bool) -> None:
        entry = self.current
        if not entry or entry.folded is None:
            return
        if fold:
            self._folded.add(entry.standing.name)
        else:
            self._folded.discard(entry.standing.name)
        self.show(self._given)

    def clicked(self, x: int, times: int) -> None:
        entry = self.current
        if entry and entry.folded is not None and x <= 2 * entry.depth + 1:
            self.action_fold(not entry.folded)
        else:
            super().clicked(x, times)
