"""Ads in a dump differ in few lines, so an ad is read by mending a copy of one like it."""

from collections.abc import Mapping
from operator import ne, or_

Attributes = Mapping[str, tuple[str, str]]  # the name and the value that each line gives
_TRIED = 3
_KEPT = 64


class Layouts:
    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._known: dict[tuple[str, ...], _Layout] = {}
        self._recent: list[_Layout] = []

    def read(self, text: str, start: int) -> tuple[dict[str, str], int] | None:
        """The ad that begins there and where the next does, if it is like a recent one."""
        for layout in self._recent:
            found = layout.read(text, start, self._attributes)
            if found:
                return found
        return None

    def learn(self, lines: list[str], ad: dict[str, str]) -> None:
        """From an ad that had to be read line by line, each line an attribute."""
        names = tuple(ad)
        layout = self._known.get(names)
        if layout:
            layout.widen(lines)
            self._recent = [layout, *(each for each in self._recent if each is not layout)][:_TRIED]
            return
        if len(self._known) == _KEPT:
            del self._known[next(iter(self._known))]
        self._known[names] = _Layout(lines, ad)


class _Layout:
    """Ads with the same attributes in the same order."""

    def __init__(self, lines: list[str], ad: dict[str, str]) -> None:
        self._lines = lines
        self._ad = ad
        self._varies = [False] * len(lines)
        # The text before each value that varies, with its length and that of its `Name =`.
        self._pieces: list[tuple[str, int, int]] = []
        self._ending = ""

    def widen(self, lines: list[str]) -> None:
        varies = list(map(or_, self._varies, map(ne, lines, self._lines)))
        if self._ending and varies == self._varies:
            return
        self._varies = varies
        self._pieces = []
        fixed: list[str] = []
        for line, does_vary in zip(self._lines, varies, strict=True):
            if does_vary:
                opening = line[: line.index("=") + 1]
                piece = "\n".join([*fixed, opening])
                self._pieces.append((piece, len(piece), len(opening)))
                fixed = [""]
            else:
                fixed.append(line)
        self._ending = "\n".join([*fixed, "\n"])

    def read(
        self, text: str, place: int, attributes: Attributes
    ) -> tuple[dict[str, str], int] | None:
        lines = []
        for piece, length, opening in self._pieces:
            if not text.startswith(piece, place):
                return None
            value = place + length
            place = text.find("\n", value)
            if place < 0:
                return None
            lines.append(text[value - opening : place])
        if not text.startswith(self._ending, place):
            return None
        ad = self._ad.copy()
        ad.update(map(attributes.__getitem__, lines))
        return ad, place + len(self._ending)
