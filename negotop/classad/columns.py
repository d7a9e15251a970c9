"""Many ads, read by attribute."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import eq
from typing import Any

from negotop.classad.classads import Ad
from negotop.classad.variants import VARIES, Variant, as_dict, layouts_of

ByName = dict[str, list[str | None]]
_FIT_THE_CACHE = 128  # ads
_get: Any = dict.get  # unbound, so that a loop over the ads runs in C


def columns_of(ads: Sequence[Ad], names: Iterable[str]) -> ByName:
    return reader_of(ads).read(names)


def reader_of(ads: Sequence[Ad]) -> "Reader":
    dicts = [ad for ad in ads if type(ad) is not Variant]
    if 2 * len(dicts) < len(ads):
        return _Variants(ads, dicts)
    return _Dicts([as_dict(ad) if type(ad) is Variant else ad for ad in ads])


class _Dicts:
    """Fetching a dict from memory is the dear part, so each is visited once for all the names."""

    def __init__(self, ads: Sequence[Ad]) -> None:
        self._ads = ads

    def read(self, names: Iterable[str]) -> ByName:
        columns: ByName = {name: [] for name in names}
        for start in range(0, len(self._ads) if columns else 0, _FIT_THE_CACHE):
            some = self._ads[start : start + _FIT_THE_CACHE]
            for name, column in columns.items():
                column += _texts(some, name)
        return columns


class _Variants:
    """An attribute that none of the ads varies is not fetched from each."""

    def __init__(self, ads: Sequence[Ad], dicts: list[Ad]) -> None:
        """`dicts` are those of the ads that are no variants."""
        self._own = [ad.own if type(ad) is Variant else ad for ad in ads]
        self._common = [ad.common if type(ad) is Variant else ad for ad in ads]
        self._layouts = layouts_of(ads)
        self._dicts = dicts

    def read(self, names: Iterable[str]) -> ByName:
        return {name: self._column(name) for name in names}

    def _column(self, name: str) -> list[str | None]:
        first, *others = set(_texts(self._layouts, name))
        if first == VARIES and not others:
            return list(_texts(self._own, name))
        if not others and all(map(eq, _texts(self._dicts, name), repeat(first))):
            return [first] * len(self._own)
        return list(map(_get, self._own, repeat(name), _texts(self._common, name)))


Reader = _Dicts | _Variants


def _texts(ads: Iterable[Ad], name: str) -> Iterator[str | None]:
    return map(_get, ads, repeat(name))
