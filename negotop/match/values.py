"""What an expression comes to in every slot at once.

The slots that agree on a value share a mask. Where there would be too many of those, as with Disk
or Machine, one `Numbers` or `Strings` stands for all their values.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property, lru_cache
from itertools import compress, count, repeat
from operator import is_
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import PLAIN_STRING
from negotop.match.masks import Key, NumberLine, both, lowest, mask_of, masks_by

TRUE, FALSE, UNDEFINED = "true", "false", "undefined"
# Python adds and orders numbers of these forms exactly as ClassAds do.
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_REAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]+(?:[eE](?:-[0-9]{1,2}|\+0[0-9]))?")
_ONE_BY_ONE = 4  # up to this many values in a column, a mask for each is quickest
_MOST_EXPRESSIONS = 1024  # under one name


class Gap(IntEnum):
    """Why some slots have no value."""

    UNASKED = auto()  # it is dear, and has not been needed there yet
    OPAQUE = auto()  # no literal says it: only the library can judge an expression around it


class Spread:
    """Many literals of one type, by slot."""

    def __init__(self, column: Sequence[str | None], slots: Sequence[int]) -> None:
        self._column = column
        self._slots = slots

    def text_of(self, slot: int) -> str:
        return self._column[slot] or UNDEFINED

    @cached_property
    def slots_by_text(self) -> dict[str, list[int]]:
        slots: dict[str, list[int]] = {}
        for slot in self._slots:
            slots.setdefault(self.text_of(slot), []).append(slot)
        return slots

    @cached_property
    def masks(self) -> dict[str, int]:
        """Only for one of few distinct values."""
        return {text: mask_of(slots) for text, slots in self.slots_by_text.items()}

    @cached_property
    def line(self) -> NumberLine:
        """Only for numbers."""
        texts = set(map(self._column.__getitem__, self._slots))
        numbers: dict[str | None, float] = {text: float(text) for text in texts if text}
        of_each = list(map(numbers.get, self._column, repeat(0.0)))
        return NumberLine(self._slots, of_each.__getitem__)

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """Only for strings: those that differ in nothing but case, by their lower case."""
        spellings: dict[str, list[str]] = {}
        for text in self.slots_by_text:
            spellings.setdefault(text.lower(), []).append(text)
        return spellings


class Numbers(NamedTuple):
    spread: Spread
    are_whole: bool
    added: int = 0  # to each, if they are whole

    def written(self, text: str) -> str:
        """The value of the slots that have this text in the spread."""
        return str(int(text) + self.added) if self.added else text


class Strings(NamedTuple):
    spread: Spread


Piece = str | Numbers | Strings | Gap  # a string is a ClassAd literal
Values = dict[Piece, int]  # the slots of each; no slot is in two, and no mask is empty


class Sorted(NamedTuple):
    """One attribute of the slots."""

    values: Values
    expressions: dict[str, int]
    lacking: int


def add(values: dict[Key, int], piece: Key, slots: int) -> None:
    if slots:
        values[piece] = values[piece] | slots if piece in values else slots


def add_all(values: Values, others: Values, within: int) -> None:
    for piece, slots in others.items():
        add(values, piece, both(slots, within))


def extremes(values: Values, among: int) -> Iterator[tuple[float, int]]:
    """Numbers, each with a slot that has it. The least and the greatest are among them."""
    for piece, slots in values.items():
        own = slots & among
        if own and isinstance(piece, Numbers):
            spread = piece.spread
            for slot in (spread.line.lowest(own), spread.line.highest(own)):
                yield float(spread.text_of(slot)) + piece.added, slot
        elif own and isinstance(piece, str) and number_in(piece) is not None:
            yield float(piece), lowest(own)
            yield float(piece), own.bit_length() - 1


@lru_cache(maxsize=1 << 14)
def number_in(literal: str) -> int | float | None:
    if _WHOLE.fullmatch(literal):
        return int(literal)
    return float(literal) if _REAL.fullmatch(literal) else None


@lru_cache(maxsize=1 << 14)
def as_literal(text: str) -> str | None:
    if not syntax.is_scalar(text):
        return None
    return text.lower() if text.isalpha() else text


class _Type(IntEnum):
    WHOLE = auto()
    REAL = auto()
    STRING = auto()
    OTHER = auto()


_Groups = dict[str | None, str | _Type | None]  # by text


def sort_out(column: Sequence[str | None], texts: Collection[str | None]) -> Sorted:
    """`texts` are the column's distinct ones."""
    groups = _groups(texts)
    distinct = set(groups.values())
    if len(distinct) == 1:
        masks = dict.fromkeys(distinct, (1 << len(column)) - 1)
    else:
        masks = masks_by(list(map(groups.__getitem__, column)))
    lacking = masks.pop(None, 0)
    values: Values = {}
    expressions = {}
    for group, slots in masks.items():
        if isinstance(group, _Type):
            values[_standing_for(Spread(column, _having(column, groups, group)), group)] = slots
        elif group and (literal := as_literal(group)):
            add(values, literal, slots)
        elif group:
            expressions[group] = slots
    return Sorted(values, expressions, lacking)


def _having(column: Sequence[str | None], groups: _Groups, group: _Type) -> Sequence[int]:
    if all(map(is_, groups.values(), repeat(group))):
        return range(len(column))
    return list(compress(count(), map(is_, map(groups.__getitem__, column), repeat(group))))


def _groups(texts: Collection[str | None]) -> _Groups:
    """Each text stands for itself, unless there are many of its type."""
    by_type: dict[_Type, list[str]] = {each: [] for each in _Type}
    for text in filter(None, texts):
        by_type[_type_of(text)].append(text)
    groups: _Groups = {text: text for text in texts}
    for each, alike in by_type.items():
        if len(alike) > (_MOST_EXPRESSIONS if each is _Type.OTHER else _ONE_BY_ONE):
            groups.update(dict.fromkeys(alike, each))
    return groups


def _type_of(text: str) -> _Type:
    if _WHOLE.fullmatch(text):
        return _Type.WHOLE
    if _REAL.fullmatch(text):
        return _Type.REAL
    return _Type.STRING if PLAIN_STRING.fullmatch(text) else _Type.OTHER


def _standing_for(spread: Spread, of_type: _Type) -> Piece:
    if of_type is _Type.OTHER:
        return Gap.OPAQUE
    if of_type is _Type.STRING:
        return Strings(spread)
    return Numbers(spread, are_whole=of_type is _Type.WHOLE)
