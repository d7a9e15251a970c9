"""A pool's slots by attribute, each column made when it is first asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.classad.columns import Reader, reader_of
from negotop.match.slot_kinds import Kinds
from negotop.match.values import Sorted, sort_out

Column = list[str | None]
CLOCK = "currenttime"


class Columns:
    def __init__(self, slots: Sequence[Ad], now: int, extra: Mapping[str, Column]) -> None:
        self.size = len(slots)
        self.everyone = (1 << self.size) - 1
        self.now = now
        self._slots = slots
        self._columns = dict(extra)
        self._texts: dict[str, set[str | None]] = {}
        self._references: dict[str, set[syntax.Reference]] = {}
        self._timed: dict[str, bool] = {}
        self._sorted: dict[str, Sorted] = {}
        self._kinds: dict[tuple[str, ...], Kinds] = {}

    @cached_property
    def _reader(self) -> Reader:
        return reader_of(self._slots)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self.gather([name])
        return self._columns[name]

    def gather(self, names: Iterable[str]) -> None:
        """Makes several columns in much less time than it takes to make each."""
        self._columns |= self._reader.read(set(names).difference(self._columns))

    def differences(self, row: int) -> list[tuple[str, str | None]]:
        """The attributes that a column has out of date, if that slot has been replaced."""
        slot = self._slots[row]
        columns = self._columns.items()
        return [(name, slot.get(name)) for name, each in columns if each[row] != slot.get(name)]

    def forget(self, changed: set[str]) -> None:
        """What was made of the slots, and of those columns. They name the same as before."""
        vars(self).pop("_reader", None)
        for name in changed:
            self._texts.pop(name, None)
            self._sorted.pop(name, None)
        for names in [names for names in self._kinds if not changed.isdisjoint(names)]:
            del self._kinds[names]

    def texts_of(self, name: str) -> set[str | None]:
        if name not in self._texts:
            self._texts[name] = set(self.column(name))
        return self._texts[name]

    def sorted_out(self, name: str) -> Sorted:
        if name not in self._sorted:
            self._sorted[name] = sort_out(self.column(name), self.texts_of(name))
        return self._sorted[name]

    def references_of(self, name: str) -> set[syntax.Reference]:
        if name not in self._references:
            self._references[name] = syntax.references_in(filter(None, self.texts_of(name)))
        return self._references[name]

    def may_read_the_clock(self, name: str) -> bool:
        if name not in self._timed:
            self._timed[name] = syntax.may_read_the_clock(self.texts_of(name))
        return self._timed[name]

    def followed(self) -> Iterator[str]:
        """The text of every attribute whose references have been followed."""
        for name in self._references:
            yield from filter(None, self.texts_of(name))

    def kinds_for(self, names: Iterable[str]) -> Kinds:
        key = tuple(sorted(names))
        if key not in self._kinds:
            self._kinds[key] = Kinds(key, list(map(self.column, key)), self.size)
        return self._kinds[key]
