"""Ads that keep only what sets them apart from their like.

Most of a slot's attributes are those of every other slot. A dict of them all takes several times
the memory, and a pool of such dicts is slow to walk.
"""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any

from negotop.classad.classads import Ad


class Variant(Mapping[str, str]):
    __slots__ = ("common", "own")

    def __init__(self, common: dict[str, str], own: dict[str, str]) -> None:
        """`common` has all the names, and `own` has other texts for some of them."""
        self.common = common
        self.own = own

    def get(self, name: str, default: Any = None) -> Any:
        return self.own.get(name) or self.common.get(name, default)

    def __getitem__(self, name: str) -> str:
        return self.own.get(name) or self.common[name]

    def __contains__(self, name: object) -> bool:
        return name in self.common

    def __iter__(self) -> Iterator[str]:
        return iter(self.common)

    def __len__(self) -> int:
        return len(self.common)

    def keys(self) -> KeysView[str]:
        return self.common.keys()

    def values(self) -> ValuesView[str]:
        return as_dict(self).values()

    def items(self) -> ItemsView[str, str]:
        return as_dict(self).items()


def as_dict(ad: Ad) -> dict[str, str]:
    """A copy. `dict(ad)` and `{**ad}` would fetch a variant's attributes one by one."""
    return ad.common | ad.own if type(ad) is Variant else dict(ad)


def changed(ad: Ad, changes: dict[str, str]) -> Ad:
    """With these attributes set. A variant stays one, unless it gains a name."""
    if type(ad) is Variant and changes.keys() <= ad.common.keys():
        return Variant(ad.common, ad.own | changes)
    copy = as_dict(ad)
    copy.update(changes)
    return copy


def texts_in(ads: Sequence[Ad]) -> set[str]:
    """The values of all their attributes."""
    variants = [ad for ad in ads if type(ad) is Variant]
    samples = {(id(ad.common), *ad.own): ad for ad in variants}
    parts = [ad.own if type(ad) is Variant else ad for ad in ads]
    return set().union(*(ad.values() for ad in (*parts, *samples.values())))
