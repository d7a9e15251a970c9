"""The slots of a table sorted into kinds that agree on some attributes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from negotop.classad import classads
from negotop.classad.classads import Ad
from negotop.match.masks import masks_by

FEW = 64  # up to this many kinds, each gets a mask of its own
Row = tuple[str | None, ...]


class Kinds:
    def __init__(
        self, names: tuple[str, ...], columns: list[Sequence[str | None]], size: int, now: int
    ) -> None:
        self.names = names
        self._now = now
        # One name needs no tuple for each slot.
        keys: Sequence[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        numbers = {key: kind for kind, key in enumerate(dict.fromkeys(keys))}
        self.of_slot = list(map(numbers.__getitem__, keys)) if columns else [0] * size
        self.rows: list[Row] = (
            [(key,) for key in numbers] if len(columns) == 1 else list(numbers or [()])
        )
        self._ads: dict[int, Any] = {}

    @cached_property
    def masks(self) -> list[int] | None:
        if len(self.rows) > FEW:
            return None
        if len(self.rows) == 1:
            return [(1 << len(self.of_slot)) - 1]
        return list(masks_by(self.of_slot).values())

    def ad(self, kind: int) -> Any:
        ad = self._ads.get(kind)
        if ad is None:
            ad = classads.compile_ad(self._attributes(self.rows[kind]).items(), self._now)
            if len(self.rows) <= FEW:
                self._ads[kind] = ad
        return ad

    def _attributes(self, row: Row) -> Ad:
        return {name: text for name, text in zip(self.names, row, strict=True) if text is not None}
