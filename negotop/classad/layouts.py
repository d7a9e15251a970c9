"""Ads in a dump differ in few lines, so an ad is read by mending a copy of one like it."""

import re
from collections.abc import Callable, Mapping
from itertools import compress, count
from operator import ne, or_

from negotop.classad.classads import Ad
from negotop.classad.variants import VARIES, Variant

# Given the opening of a line, such as `Cpus = `: the value that each rest of the line stands for.
Values = Callable[[str], Mapping[str, str]]
_TRIED = 3
_KEPT = 64
_PAYS_FOR_A_STENCIL = 30  # ads that are read line by line, in about the time that one takes to cut
_PAYS_FOR_A_VARIANT = 64  # attributes that do not vary


class Layouts:
    def __init__(self, values_after: Values, as_variants: bool) -> None:
        self._values_after = values_after
        self._as_variants = as_variants
        self._known: dict[tuple[str, ...], _Layout] = {}
        self._recent: list[_Stencil] = []

    def read(self, text: str, start: int) -> tuple[Ad, int] | None:
        """The ad that begins there and where the next does, if it is like a recent one."""
        for stencil in self._recent:
            found = stencil.read(text, start)
            if found:
                if stencil is not self._recent[0]:  # the next ad is most likely like this one
                    self._recent.remove(stencil)
                    self._recent.insert(0, stencil)
                return found
        return None

    def learn(self, lines: list[str], ad: dict[str, str]) -> None:
        """From an ad that had to be read line by line, each line an attribute."""
        names = tuple(ad)
        layout = self._known.get(names)
        if not layout:
            if len(self._known) == _KEPT:
                del self._known[next(iter(self._known))]
            self._known[names] = _Layout(lines, ad)
            return
        others = [each for each in self._recent if each is not layout.stencil]
        layout.widen(lines, self._values_after, self._as_variants)
        if layout.stencil:
            self._recent = [layout.stencil, *others][:_TRIED]


class _Layout:
    """Ads with the same attributes in the same order."""

    def __init__(self, lines: list[str], ad: dict[str, str]) -> None:
        self.stencil: _Stencil | None = None
        self._lines = lines
        self._ad = ad
        self._varies = [False] * len(lines)
        self._ads_since_cutting = 0

    def widen(self, lines: list[str], values_after: Values, as_variants: bool) -> None:
        self._varies = list(map(or_, self._varies, map(ne, lines, self._lines)))
        self._ads_since_cutting += 1
        is_current = self.stencil and self.stencil.varies == self._varies
        if not is_current and self._ads_since_cutting >= _PAYS_FOR_A_STENCIL:
            self.stencil = _Stencil(self._lines, self._ad, self._varies, values_after, as_variants)
            self._ads_since_cutting = 0


class _Stencil:
    """The text of an ad, with a hole for each value that varies."""

    def __init__(
        self,
        lines: list[str],
        ad: dict[str, str],
        varies: list[bool],
        values_after: Values,
        as_variants: bool,
    ) -> None:
        self.varies = varies
        is_worth_it = as_variants and varies.count(False) >= _PAYS_FOR_A_VARIANT
        self._common = ad | dict.fromkeys(compress(ad, varies), VARIES) if is_worth_it else None
        self._ad = {} if is_worth_it else ad  # the last that was read, less what is common
        self._rests: tuple[str | None, ...] = (None,) * sum(varies)  # what filled its holes
        values = (values_after(_opening_of(line)) for line in compress(lines, varies))
        self._each_hole = list(zip(count(), compress(ad, varies), values))
        *pieces, ending = _between_the_holes(lines, varies)
        self._parts = [*(part for piece in pieces for part in (piece, "")), ending]
        # A pattern is slow to compare text, so it leaps to the end of each piece.
        leaps = (f".{{{len(piece) - 2}}}{re.escape(piece[-2:])}([^\n]*+)" for piece in pieces)
        self._holes = re.compile("".join(leaps), re.DOTALL)

    def read(self, text: str, start: int) -> tuple[Ad, int] | None:
        found = self._holes.match(text, start)
        if not found:
            return None
        self._parts[1::2] = rests = found.groups()
        expected = "".join(self._parts)
        if not text.startswith(expected, start):
            return None
        ad = self._ad.copy()
        # Neighbours are often of one machine, or of one cluster.
        for hole, name, values in compress(self._each_hole, map(ne, rests, self._rests)):
            ad[name] = values[rests[hole]]
        self._ad, self._rests = ad, rests
        end = start + len(expected)
        return Variant(self._common, ad) if self._common else ad, end


def _between_the_holes(lines: list[str], varies: list[bool]) -> list[str]:
    pieces = []
    fixed: list[str] = []
    for line, does_vary in zip(lines, varies, strict=True):
        if does_vary:
            pieces.append("\n".join([*fixed, _opening_of(line)]))
            fixed = [""]
        else:
            fixed.append(line)
    return [*pieces, "\n".join([*fixed, "\n"])]


def _opening_of(line: str) -> str:
    end = line.index("=") + 1
    return line[: end + line.startswith(" ", end)]
