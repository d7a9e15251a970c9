"""Many ads, read by attribute."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import eq
from typing import Any

from negotop.classad.classads import Ad
from negotop.classad.variants import VARIES, Variant, layouts_of

ByName = dict[str, list[str | None]]
_FIT_THE_CACHE = 128  # ads
_get: Any = dict.get  # unbound, so that a loop over the ads runs in C


def columns_of(ads: Sequence[Ad], names: Iterable[str]) -> ByName:
    return ColumnReader(ads).read(names)


class ColumnReader:
    """An attribute that none of the ads varies is not fetched from each."""

    def __init__(self, ads: Sequence[Ad]) -> None:
        self._own = self._common = self._dicts = ads
        self._layouts: list[Ad] = []  # each `common` of the variants, once
        if Variant in map(type, ads):
            self._own = [ad.own if type(ad) is Variant else ad for ad in ads]
            self._common = [ad.common if type(ad) is Variant else ad for ad in ads]
            self._dicts = [ad for ad in ads if type(ad) is not Variant]
            self._layouts = layouts_of(ads)

    def read(self, names: Iterable[str]) -> ByName:
        if self._layouts:
            return {name: self._of_variants(name) for name in names}
        return _of_dicts(self._own, names)

    def _of_variants(self, name: str) -> list[str | None]:
        first, *others = set(_texts(self._layouts, name))
        if first == VARIES and not others:
            return list(_texts(self._own, name))
        if not others and all(map(eq, _texts(self._dicts, name), repeat(first))):
            return [first] * len(self._own)
        return list(map(_get, self._own, repeat(name), _texts(self._common, name)))


def _of_dicts(ads: Sequence[Ad], names: Iterable[str]) -> ByName:
    """Fetching an ad from memory is the dear part, so each is visited once for all the names."""
    columns: ByName = {name: [] for name in names}
    for start in range(0, len(ads) if columns else 0, _FIT_THE_CACHE):
        some = ads[start : start + _FIT_THE_CACHE]
        for name, column in columns.items():
            column += _texts(some, name)
    return columns


def _texts(ads: Iterable[Ad], name: str) -> Iterator[str | None]:
    return map(_get, ads, repeat(name))
