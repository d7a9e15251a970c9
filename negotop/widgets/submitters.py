"""Submitters under their groups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.binding import Binding

from negotop.explain.standings import pool_standing
from negotop.model.codes import Cause, Level
from negotop.model.concluded import Explained, Standing
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.charts import usage_bar
from negotop.widgets.table import Column, Table
from negotop.words import MARKS, UNKNOWN, number, percent, short, waiting

QUERIED = "*"
_TROUBLE = {
    Cause.SCHEDD_ERROR: Level.FAULT,
    Cause.REMATCH_LOOP: Level.FAULT,
    Cause.NO_MACHINES: Level.FAULT,
    Cause.STARVED: Level.WARNING,
    Cause.TIME_LIMIT: Level.WARNING,
    Cause.NEVER_FITS: Level.WARNING,
    Cause.REFUSED: Level.WARNING,
    Cause.NO_REASON: Level.WARNING,
}
_QUIET = {Cause.SERVED: "good", Cause.FILLED: "good", Cause.RUNNING: "dim", Cause.UNKNOWN: "dim"}


class Entry(NamedTuple):
    standing: Standing
    label: str
    depth: int = 0
    folded: bool | None = None  # None for what cannot be folded


def outcome_ink(standing: Standing) -> Ink:
    level = _TROUBLE.get(standing.cause)
    if level:
        return Ink(f"{MARKS[level]} {standing.cause.label}", level)
    return Ink(standing.cause.label, _QUIET.get(standing.cause, ""))


def _name(entry: Entry) -> Line:
    fold = {None: "", False: "▾ ", True: "▸ "}[entry.folded]
    return [
        Ink("  " * entry.depth + fold, "dim"),
        Ink(entry.label, "strong" if entry.standing.is_group else ""),
    ]


def _figure(entry: Entry, field: str, text: str, for_groups: bool = True) -> Line:
    standing = entry.standing
    if text == UNKNOWN and (
        standing.name == WHOLE_POOL
        or (standing.is_group and not for_groups)
        or standing.cause is Cause.RUNNING
    ):
        return []
    return [
        Ink(text, "dim" if text in (UNKNOWN, "0") else ""),
        Ink(QUERIED if field in standing.queried else " ", "dim"),
    ]


def _use(entry: Entry) -> Line:
    used, entitled = entry.standing.usage, entry.standing.entitled
    if entitled is None and (used is None or entry.standing.cause is Cause.RUNNING):
        return _figure(entry, "usage", number(used))
    return _figure(entry, "usage", f"{number(used)}/{number(entitled)}")


def _numeric(field: str, width: int, spare: int, for_groups: bool = True) -> Column[Entry]:
    show = percent if field == "share" else number

    def cell(entry: Entry) -> Line:
        return _figure(entry, field, show(getattr(entry.standing, field)), for_groups)

    return Column(
        f"{field} "[:width],
        width,
        cell,
        lambda entry: getattr(entry.standing, field),
        right=True,
        spare=spare,
    )


def _order(entry: Entry) -> Ink:
    return Ink("" if entry.standing.is_group else f"{entry.standing.order or ''}", "dim")


def _waiting(entry: Entry) -> Line:
    return _figure(entry, "waiting", waiting(entry.standing.waiting, entry.standing.waiting_exact))


def _bar(width: int) -> Column[Entry]:
    return Column(
        "",
        width + 1,
        lambda entry: usage_bar(entry.standing.usage, entry.standing.entitled, width),
        spare=2,
    )


def _outcome(entry: Entry) -> str | Ink:
    return "" if entry.standing.name == WHOLE_POOL else outcome_ink(entry.standing)


_NAME: Column[Entry] = Column("name", 13, _name, lambda entry: entry.label.lower(), grow=20)
_ORDER: Column[Entry] = Column(
    "#", 3, _order, lambda entry: entry.standing.order, right=True, spare=4
)
_PRIORITY, _SHARE = _numeric("priority", 9, 1, for_groups=False), _numeric("share", 7, 5)
_USE: Column[Entry] = Column(
    "use/due ", 9, _use, lambda entry: entry.standing.usage, right=True, grow=5, spare=1
)
_LIMIT = _numeric("limit", 6, 3, for_groups=False)
_RESULT: list[Column[Entry]] = [
    _numeric("matched", 7, 0),
    Column("waiting", 7, _waiting, lambda entry: entry.standing.waiting, right=True, grow=2),
    Column("outcome", 15, _outcome, lambda entry: entry.standing.cause.label, grow=2),
]
_WIDE = [_NAME, _ORDER, _PRIORITY, _SHARE, _bar(20), _USE, _LIMIT, *_RESULT]
_NARROW = [_NAME, _ORDER, _PRIORITY, _SHARE, _bar(4), _USE, _LIMIT, *_RESULT]
_NARROW_WITHOUT_LIMITS = [
    column for column in _NARROW if column is not _LIMIT
]  # the order is then all there is


class Submitters(Table[Entry]):
    BINDINGS = [
        Binding("left,h", "fold(True)", "fold a group", show=False),
        Binding("right", "fold(False)", "unfold it", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(_NARROW, key=lambda entry: entry.standing.name, id="submitters")
        self.add_class("-driver")
        self._folded: set[str] = set()
        self._explained: Explained | None = None
        self._filter = ""

    def on_resize(self) -> None:
        has_limits = self._explained and any(
            standing.limit is not None for standing in self._explained.standings
        )
        narrow = _NARROW if has_limits else _NARROW_WITHOUT_LIMITS
        self.columns = _WIDE if self.size.width >= 115 else narrow

    def show_cycle(self, explained: Explained | None, text_filter: str) -> None:
        if explained is self._explained and text_filter == self._filter and self.rows:
            return
        self._explained, self._filter = explained, text_filter
        standings = explained.standings if explained else ()
        labels = [short(standing.name) for standing in standings]
        if len(set(labels)) < len(labels):  # the same user from two domains
            labels = [standing.name for standing in standings]
        self.on_resize()
        entries = list(map(Entry, standings, labels))
        if explained:
            entries.insert(0, Entry(pool_standing(explained), WHOLE_POOL))
        self.show(entries, "Waiting for a negotiation cycle…")

    def in_order(self, rows: Sequence[Entry]) -> Sequence[Entry]:
        if not rows:
            return rows
        in_turn = sorted(rows[1:], key=lambda entry: entry.standing.order or float("inf"))
        under: dict[str | None, list[Entry]] = {}
        groups = {entry.standing.name for entry in rows if entry.standing.is_group}
        for entry in super().in_order(in_turn):
            standing = entry.standing
            top_level = standing.group not in groups or (
                standing.is_group and standing.group == ROOT
            )
            under.setdefault(None if top_level else standing.group, []).append(entry)
        return [rows[0], *self._branch(under, None, 0, not self._filter)]

    def _branch(
        self, under: dict[str | None, list[Entry]], group: str | None, depth: int, wanted: bool
    ) -> Iterator[Entry]:
        for standing, label, _, _ in under.pop(group, []):
            fits = wanted or self._filter in f"{standing.name} {standing.cause.label}".lower()
            if group and label.lower().startswith(f"{group.lower()}."):
                label = label[len(group) + 1 :]
            if not standing.is_group:
                if fits:
                    yield Entry(standing, label, depth + 1 if depth else 0)
                continue
            inside = list(self._branch(under, standing.name, depth + 1, wanted))
            folded = standing.name in self._folded and not self._filter
            idle_root = standing.name == ROOT and standing.cause is Cause.RUNNING
            if inside:
                yield Entry(standing, label, depth, folded)
            elif fits and not idle_root:
                yield Entry(standing, label, depth + 1)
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
