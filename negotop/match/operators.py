"""ClassAd operators, applied to the values of all slots at once.

Python orders two numbers and adds two whole ones. All else is put to the library, once for each
pair of literals, with one slot's value standing for all that must give the same.
"""

from functools import lru_cache
from operator import add as plus
from operator import sub

from negotop.classad import classads
from negotop.classad.classads import PLAIN_STRING
from negotop.classad.conjuncts import ORDERINGS
from negotop.match.masks import both, lowest, mask_of, without
from negotop.match.values import (
    FALSE,
    TRUE,
    UNDEFINED,
    Gap,
    Numbers,
    Piece,
    Strings,
    Values,
    add,
    number_in,
)

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EQUALITIES = ("==", "!=", "=?=", "=!=")
_SUMS = {"+": plus, "-": sub}
_MOST_LISTED = 32  # values of a spread that are worth taking one by one
_MOST_PAIRS = 1024


@lru_cache(maxsize=1 << 14)
def folded(text: str) -> str | Gap:
    """The value of an expression of literals."""
    return classads.literal(text, None, None) or Gap.OPAQUE


def combined(operator: str, left: Values, right: Values) -> Values:
    has_too_many = len(left) * len(right) > _MOST_PAIRS
    values: Values = {}
    for first, first_slots in left.items():
        for second, second_slots in right.items():
            slots = both(first_slots, second_slots)
            if slots and has_too_many:
                add(values, Gap.OPAQUE, slots)
            elif slots:
                _apply(values, operator, first, second, slots)
    return values


def as_literals(values: Values) -> dict[str | Gap, int]:
    """With no spreads. One of many values becomes opaque."""
    literals: dict[str | Gap, int] = {}
    for piece, slots in values.items():
        for literal, own in _listed(piece, slots).items():
            add(literals, literal, own)
    return literals


def where_true(values: Values) -> int:
    """The slots where a Requirements with these values would be met."""
    true = 0
    for piece, slots in values.items():
        if isinstance(piece, Numbers):
            true |= without(slots, piece.spread.line.equal_to(-piece.added))
        elif isinstance(piece, str) and _holds(piece):
            true = true | slots if true else slots
    return true


@lru_cache(maxsize=1 << 10)
def _holds(literal: str) -> bool:
    return classads.holds(classads.judge(literal, None, None))


def _apply(values: Values, operator: str, first: Piece, second: Piece, slots: int) -> None:
    if isinstance(first, str) and isinstance(second, str):
        add(values, _of_literals(operator, first, second), slots)
    elif first is Gap.UNASKED or second is Gap.UNASKED:
        add(values, Gap.UNASKED, slots)
    elif isinstance(first, Gap) or isinstance(second, Gap):
        add(values, Gap.OPAQUE, slots)
    elif not _applied_to_all(values, operator, first, second, slots):
        _apply_in_parts(values, operator, first, second, slots)


def _of_literals(operator: str, first: str, second: str) -> str | Gap:
    left, right = number_in(first), number_in(second)
    if operator in ORDERINGS and left is not None and right is not None:
        return TRUE if ORDERINGS[operator](left, right) else FALSE
    if operator in _SUMS and isinstance(left, int) and isinstance(right, int):
        return str(_SUMS[operator](left, right))
    if left is not None and _ignores_the_other(operator, second):
        first = "1"
    elif first[0] == '"' and _ignores_the_other(operator, second):
        first = '""'
    return folded(f"({first}) {operator} ({second})")


def _ignores_the_other(operator: str, operand: str) -> bool:
    """Whether the result is the same for any number or string on the other side."""
    return operand in (UNDEFINED, "error") and operator not in ("&&", "||")


def _applied_to_all(values: Values, operator: str, first: Piece, second: Piece, slots: int) -> bool:
    """Orders many numbers against one, or adds one to them. Returns whether it was such a case."""
    if isinstance(first, str) and (operator in MIRRORED or operator == "+"):
        first, second, operator = second, first, MIRRORED.get(operator, operator)
    number = number_in(second) if isinstance(second, str) else None
    if not isinstance(first, Numbers) or number is None:
        return False
    if operator in _SUMS and first.are_whole and isinstance(number, int):
        add(values, first._replace(added=_SUMS[operator](first.added, number)), slots)
        return True
    if operator in ORDERINGS and (isinstance(number, int) or not first.added):
        true = slots & first.spread.line.where(operator, number - first.added)
        add(values, TRUE, true)
        add(values, FALSE, slots ^ true)
        return True
    return False


def _apply_in_parts(values: Values, operator: str, first: Piece, second: Piece, slots: int) -> None:
    """One of the two is a spread, and is replaced by literals."""
    if isinstance(second, str) or (not isinstance(first, str) and _is_short(first)):
        for literal, own in _samples(first, operator, second, slots).items():
            _apply(values, operator, literal, second, own)
    else:
        for literal, own in _samples(second, operator, first, slots).items():
            _apply(values, operator, first, literal, own)


def _samples(piece: Piece, operator: str, other: Piece, slots: int) -> dict[str | Gap, int]:
    """Literals of a spread, each with the slots for which the operator gives what it gives."""
    if not isinstance(piece, Numbers | Strings) or not isinstance(other, str):
        return _listed(piece, slots)
    special = _special(piece, operator, other)
    if special is None:
        return _listed(piece, slots)
    samples: dict[str | Gap, int] = {}
    for mask in (*special, slots):
        own = mask & slots
        if own:
            samples[_written(piece, piece.spread.text_of(lowest(own)))] = own
            slots ^= own
    return samples


def _special(piece: Numbers | Strings, operator: str, other: str) -> list[int] | None:
    """Groups of slots, such that each gives one result, and all other slots give one too."""
    if _ignores_the_other(operator, other):
        return []
    if operator not in _EQUALITIES:
        return None
    spread, number = piece.spread, number_in(other)
    is_a_string = PLAIN_STRING.fullmatch(other) is not None
    if isinstance(piece, Strings) and is_a_string:
        spellings = spread.spellings.get(other.lower(), [])
        return [mask_of(spread.slots_by_text[text]) for text in spellings]
    if isinstance(piece, Numbers) and isinstance(number, int):
        return [spread.line.equal_to(number - piece.added)]
    are_of_two_types = is_a_string or (isinstance(piece, Strings) and other[0] != '"')
    return [] if are_of_two_types else None


def _listed(piece: Piece, slots: int) -> dict[str | Gap, int]:
    if isinstance(piece, str | Gap):
        return {piece: slots}
    if not _is_short(piece):
        return {Gap.OPAQUE: slots}
    masks = piece.spread.masks.items()
    return {_written(piece, text): mask & slots for text, mask in masks if mask & slots}


def _is_short(piece: Piece) -> bool:
    return isinstance(piece, str | Gap) or len(piece.spread.slots_by_text) <= _MOST_LISTED


def _written(piece: Numbers | Strings, text: str) -> str:
    return piece.written(text) if isinstance(piece, Numbers) else text
