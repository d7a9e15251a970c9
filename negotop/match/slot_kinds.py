"""The slots of a table sorted into kinds that agree on some attributes."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from itertools import compress
from operator import or_
from typing import Any

from negotop import limits
from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.match.masks import masks_by

FEW = 256  # up to this many kinds, such as the sites of a grid, each gets a mask of its own
Row = tuple[str | None, ...]
# These look names up in other scopes, or read an expression's text.
_SCOPED = frozenset({"eval", "evalineachcontext", "countmatches", "unparse", "unresolved"})
_DIGIT = "({0}) =?= false ? 0 : (({0}) =?= true ? 1 : error)"
_UNKNOWN_SCOPE = "\0"


class Kinds:
    def __init__(self, names: tuple[str, ...], columns: list[list[str | None]], size: int) -> None:
        self.names = names
        # One name needs no tuple for each slot.
        keys: Sequence[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        numbers = {key: kind for kind, key in enumerate(dict.fromkeys(keys))}
        self.of_slot = list(map(numbers.__getitem__, keys)) if columns else [0] * size
        self.rows: list[Row] = (
            [(key,) for key in numbers] if len(columns) == 1 else list(numbers if columns else [()])
        )
        self._tests: dict[tuple[str, bool, tuple[str, ...]], str | None] = {}

    @cached_property
    def masks(self) -> list[int] | None:
        if len(self.rows) > FEW:
            return None
        if len(self.rows) == 1:
            return [(1 << len(self.of_slot)) - 1]
        return list(masks_by(self.of_slot).values())

    def attributes(self, row: Row) -> Ad:
        return _attributes(self.names, row)

    def passing(self, text: str, of_the_slot: bool, job: Ad, now: int) -> int | None:
        """The slots where it is true, if it is false in the rest and one library call can tell.

        Setting two ads against each other costs many times more than the evaluation does.
        """
        if not self.masks or not all(map(syntax.is_literal, job.values())):
            return None
        key = (text, of_the_slot, tuple(job))
        if key not in self._tests:
            self._tests[key] = self._test_of_all(text, of_the_slot, job)
        test = self._tests[key]
        digits = test and _digits(test, tuple(job.items()), now)
        if not digits:
            return None
        return reduce(or_, compress(self.masks, map(int, digits)), 0)

    def _test_of_all(self, text: str, of_the_slot: bool, job: Ad) -> str | None:
        """An expression of the job alone, which gives a 1 or a 0 for each kind, or an error."""
        has_scopes = "[" in text or "'" in text or not _SCOPED.isdisjoint(syntax.functions(text))
        values = [value for row in self.rows for value in row if value is not None]
        if has_scopes or not all(map(syntax.is_literal, values)):
            return None
        tests = [_put_in(text, of_the_slot, job, self.attributes(row)) for row in self.rows]
        if any(_UNKNOWN_SCOPE in test for test in tests):
            return None
        digits = ",".join(_DIGIT.format(test) for test in tests)
        return f"strcat({digits})" if len(digits) < limits.EXPRESSION else None


def _attributes(names: tuple[str, ...], row: Row) -> Ad:
    return {name: text for name, text in zip(names, row, strict=True) if text is not None}


@lru_cache(maxsize=4 * FEW)
def compiled(names: tuple[str, ...], row: Row, now: int) -> Any:
    """A slot that has only these attributes, for the library."""
    return classads.compile_ad(_attributes(names, row).items(), now)


@lru_cache(maxsize=1 << 13)
def _digits(test: str, job: classads.Attributes, now: int) -> str | None:
    digits = classads.judge(test, classads.compile_ad(job, now), None)
    return digits if isinstance(digits, str) else None


def _put_in(text: str, of_the_slot: bool, job: Ad, slot: Ad) -> str:
    """The expression with the slot's values in place of their names."""
    my, target = (slot, job) if of_the_slot else (job, slot)

    def value(scope: str, name: str) -> str:
        homes = {"": (my, target), "my": (my,), "target": (target,)}.get(scope)
        if homes is None:
            return _UNKNOWN_SCOPE
        home = next((ad for ad in homes if name in ad), None)
        if name == "currenttime" or home is job:
            return name
        return f"({slot[name]})" if home is slot else "undefined"

    return syntax.rewritten(text, value)
