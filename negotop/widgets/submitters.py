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


def _numeric(title: str, field: str, width: int, spare: int, for_groups: bool = True) -> Column[Entry]:
    show = percent if field == "share" else number

    def cell(entry: Entry) -> Line:
        return _figure(entry, field, show(getattr(entry.standing, field)), for_groups)

    return Column(f"{title} ", width, cell, lambda entry: getattr(entry.standing, field), right=True, spare=spare)


_COLUMNS: list[Column[Entry]] = [
    Column("name", 14, _name, lambda entry: entry.label.lower(), grow=22),
    Column(
        "#",
        3,
        lambda e: "" if e.standing.is_group else Ink(f"{e.standing.order or ''}", "dim"),
        lambda e: e.standing.order,
        right=True,
        spare=3,
    ),
    _numeric("priority", "priority", 9, 1, for_groups=False),
    _numeric("share", "share", 7, 5),
    Column("", 7, lambda e: usage_bar(e.standing.usage, e.standing.entitled, 6), spare=2),
    Column("use/due ", 10, _use, lambda entry: entry.standing.usage, right=True, grow=4, spare=1),
    _numeric("limit", "limit", 6, 4, for_groups=False),
    _numeric("matched", "matched", 8, 0),
    Column(
        "waiting ",
        8,
        lambda entry: _figure(entry, "waiting", waiting(entry.standing.waiting, entry.standing.waiting_exact)),
        lambda entry: entry.standing.waiting,
        right=True,
    ),
    Column(
        "outcome",
        12,
        lambda e: "" if e.standing.name == POOL else outcome_ink(e.standing),
        lambda e: e.standing.outcome,
        grow=8,
    ),
]
_WIDE_COLUMNS = [
    *_COLUMNS[:4],
    Column("", 23, lambda e: [Ink("  "), *usage_bar(e.standing.usage, e.standing.entitled, 20)]),
    *_COLUMNS[5:],
]


class Submitters(Table[Entry]):
    BINDINGS = [
        Binding("left,h", "fold(True)", "fold a group", show=False),
        Binding("right", "fold(False)", "unfold it", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(_COLUMNS, key=lambda entry: entry.standing.name, id="submitters")
        self.add_class("-driver")
        self._folded: set[str] = set()
        self._cycle: Cycle | None = None
        self._filter = ""

    def on_resize(self) -> None:
        self.columns = _WIDE_COLUMNS if self.size.width >= 130 else _COLUMNS
        super().on_resize()

    def show_cycle(self, cycle: Cycle | None, text_filter: str) -> None:
        if cycle is self._cycle and text_filter == self._filter and self.rows:
            return
        self._cycle, self._filter = cycle, text_filter
        standings = cycle.standings if cycle else ()
        labels = [short(standing.name) for standing in standings]
        if len(set(labels)) < len(labels):  # the same user from two domains
            labels = [standing.name for standing in standings]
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
