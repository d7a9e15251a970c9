"""Submitters under their groups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.binding import Binding

from negotop.model import ROOT, Cycle, Standing
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.charts import usage_bar
from negotop.widgets.table import Column, Table
from negotop.words import MARKS, UNKNOWN, number, percent, short, waiting

POOL = "whole pool"
QUERIED = "*"
_TROUBLE = {
    **dict.fromkeys(("schedd-error", "rematch-loop"), "fault"),
    **dict.fromkeys(("starved", "time-limit", "never-fits", "refused", "no-reason"), "warning"),
}
_QUIET = {"served": "good", "filled": "good", "running": "dim", "unknown": "dim"}


class Entry(NamedTuple):
    standing: Standing
    label: str
    depth: int = 0
    folded: bool | None = None  # None for what cannot be folded


def outcome_ink(standing: Standing) -> Ink:
    if level := _TROUBLE.get(standing.cause):
        return Ink(f"{MARKS[level]} {standing.outcome}", level)
    return Ink(standing.outcome, _QUIET.get(standing.cause, ""))


def _name(entry: Entry) -> Line:
    fold = {None: "", False: "▾ ", True: "▸ "}[entry.folded]
    return [Ink("  " * entry.depth + fold, "dim"), Ink(entry.label, "strong" if entry.standing.is_group else "")]


def _figure(entry: Entry, field: str, text: str, for_groups: bool = True) -> Line:
    standing = entry.standing
    if text == UNKNOWN and (
        standing.name == POOL or (standing.is_group and not for_groups) or standing.cause == "running"
    ):
        return []
    return [
        Ink(text, "dim" if text in (UNKNOWN, "0") else ""),
        Ink(QUERIED if field in standing.queried else " ", "dim"),
    ]


def _use(entry: Entry) -> Line:
    used, entitled = entry.standing.usage, entry.standing.entitled
    if entitled is None and (used is None or entry.standing.cause == "running"):
        return _figure(entry, "usage", number(used))
    return _figure(entry, "usage", f"{number(used)}/{number(entitled)}")


def _numeric(field: str, width: int, spare: int, for_groups: bool = True) -> Column[Entry]:
    show = percent if field == "share" else number

    def cell(entry: Entry) -> Line:
        return _figure(entry, field, show(getattr(entry.standing, field)), for_groups)

    return Column(
        f"{field} "[:width], width, cell, lambda entry: getattr(entry.standing, field), right=True, spare=spare
    )


def _order(entry: Entry) -> Ink:
    return Ink("" if entry.standing.is_group else f"{entry.standing.order or ''}", "dim")


def _waiting(entry: Entry) -> Line:
    return _figure(entry, "waiting", waiting(entry.standing.waiting, entry.standing.waiting_exact))


def _bar(width: int) -> Column[Entry]:
    return Column("", width + 1, lambda entry: usage_bar(entry.standing.usage, entry.standing.entitled, width), spare=2)


def _outcome(entry: Entry) -> str | Ink:
    return "" if entry.standing.name == POOL else outcome_ink(entry.standing)


_NAME: Column[Entry] = Column("name", 13, _name, lambda entry: entry.label.lower(), grow=20)
_ORDER: Column[Entry] = Column("#", 3, _order, lambda entry: entry.standing.order, right=True, spare=4)
_PRIORITY, _SHARE = _numeric("priority", 9, 1, for_groups=False), _numeric("share", 7, 5)
_USE: Column[Entry] = Column("use/due ", 9, _use, lambda entry: entry.standing.usage, right=True, grow=5, spare=1)
_LIMIT = _numeric("limit", 6, 3, for_groups=False)
_RESULT: list[Column[Entry]] = [
    _numeric("matched", 7, 0),
    Column("waiting", 7, _waiting, lambda entry: entry.standing.waiting, right=True, grow=2),
    Column("outcome", 15, _outcome, lambda entry: entry.standing.outcome, grow=2),
]
_WIDE = [_NAME, _ORDER, _PRIORITY, _SHARE, _bar(20), _USE, _LIMIT, *_RESULT]
_NARROW = [_NAME, _ORDER, _PRIORITY, _SHARE, _bar(4), _USE, _LIMIT, *_RESULT]
_NARROW_WITHOUT_LIMITS = [column for column in _NARROW if column is not _LIMIT]  # the order is then all there is


class Submitters(Table[Entry]):
    BINDINGS = [
        Binding("left,h", "fold(True)", "fold a group", show=False),
        Binding("right", "fold(False)", "unfold it", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(_NARROW, key=lambda entry: entry.standing.name, id="submitters")
        self.add_class("-driver")
        self._folded: set[str] = set()
        self._cycle: Cycle | None = None
        self._filter = ""

    def on_resize(self) -> None:
        has_limits = self._cycle and any(standing.limit is not None for standing in self._cycle.standings)
        self.columns = _WIDE if self.size.width >= 115 else _NARROW if has_limits else _NARROW_WITHOUT_LIMITS

    def show_cycle(self, cycle: Cycle | None, text_filter: str) -> None:
        if cycle is self._cycle and text_filter == self._filter and self.rows:
            return
        self._cycle, self._filter = cycle, text_filter
        standings = cycle.standings if cycle else ()
        labels = [short(standing.name) for standing in standings]
        if len(set(labels)) < len(labels):  # the same user from two domains
            labels = [standing.name for standing in standings]
        self.on_resize()
        entries = list(map(Entry, standings, labels))
        self.show([Entry(_whole_pool(cycle), POOL), *entries] if cycle else [], "Waiting for a negotiation cycle…")

    def in_order(self, rows: Sequence[Entry]) -> Sequence[Entry]:
        if not rows:
            return rows
        in_turn = sorted(rows[1:], key=lambda entry: entry.standing.order or float("inf"))
        under: dict[str | None, list[Entry]] = {}
        groups = {entry.standing.name for entry in rows if entry.standing.is_group}
        for entry in super().in_order(in_turn):
            standing = entry.standing
            top_level = standing.group not in groups or (standing.is_group and standing.group == ROOT)
            under.setdefault(None if top_level else standing.group, []).append(entry)
        return [rows[0], *self._branch(under, None, 0, not self._filter)]

    def _branch(
        self, under: dict[str | None, list[Entry]], group: str | None, depth: int, wanted: bool
    ) -> Iterator[Entry]:
        for standing, label, _, _ in under.pop(group, []):
            fits = wanted or self._filter in f"{standing.name} {standing.outcome}".lower()
            if group and label.lower().startswith(f"{group.lower()}."):
                label = label[len(group) + 1 :]
            if not standing.is_group:
                yield from [Entry(standing, label, depth + bool(depth))] * fits
                continue
            inside = list(self._branch(under, standing.name, depth + 1, wanted))
            folded = standing.name in self._folded and not self._filter
            idle_root = standing.name == ROOT and standing.cause == "running"
            if inside or (fits and not idle_root):
                yield Entry(standing, label, depth + (not inside), folded if inside else None)
                yield from () if folded else inside

    def action_fold(self, fold: bool) -> None:
        if (entry := self.current) and entry.folded is not None:
            (self._folded.add if fold else self._folded.discard)(entry.standing.name)
            self.show(self._given)

    def clicked(self, x: int, times: int) -> None:
        if (entry := self.current) and entry.folded is not None and x <= 2 * entry.depth + 1:
            self.action_fold(not entry.folded)
        else:
            super().clicked(x, times)


def _whole_pool(cycle: Cycle) -> Standing:
    members = [standing for standing in cycle.standings if not standing.is_group]
    holders = [standing for standing in cycle.standings if standing.is_group] or members
    usages = [standing.usage for standing in holders if standing.usage is not None]
    counted = [standing.waiting for standing in members if standing.waiting is not None]
    everyone = holders and len(usages) == len(holders) and (cycle.groups or cycle.accounts)
    return Standing(
        name=POOL,
        group=None,
        causes=("unknown",),
        is_group=True,
        usage=sum(usages) if everyone else None,
        entitled=cycle.weight,
        matched=cycle.totals[0],
        waiting=sum(counted) if counted else None,
        waiting_exact=all(standing.waiting_exact for standing in members),
    )


def members_of(cycle: Cycle, chosen: Standing) -> set[str] | None:
    """The submitters that a row stands for; None is all of them."""
    if chosen.name == POOL:
        return None
    if not chosen.is_group:
        return {chosen.name}
    prefix = f"{chosen.name}."
    return {s.name for s in cycle.standings if not s.is_group and f"{s.group}.".startswith(prefix)}
