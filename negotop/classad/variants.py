"""Ads that keep only what sets them apart from their like.

Most of a slot's attributes are those of every other slot. A dict of them all takes several times
the memory, and a pool of such dicts is slow to walk.
"""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any

from negotop.classad.classads import Ad

VARIES = ""  # no attribute has this text


class Variant(Mapping[str, str]):
    __slots__ = ("common", "own")

    def __init__(self, common: dict[str, str], own: dict[str, str]) -> None:
        """`common` has all the names. Where it says VARIES, `own` has the text."""
        self.common = common
        self.own = own

    def get(self, name: str, default: Any = None) -> Any:
        text = self.common.get(name)
        return default if text is None else text or self.own[name]

    def __getitem__(self, name: str) -> str:
        return self.common[name] or self.own[name]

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
    """With these attributes set. A variant stays one if only its own attributes change."""
    if type(ad) is Variant:
        own = {name: text for name, text in changes.items() if ad.common.get(name) != text}
        if own.keys() <= ad.own.keys():
            return Variant(ad.common, ad.own | own)
    copy = as_dict(ad)
    copy.update(changes)
    return copy


def layouts_of(ads: Sequence[Ad]) -> list[Ad]:
    """What the variants among them have in common, once for each layout."""
    return list({id(ad.common): ad.common for ad in ads if type(ad) is Variant}.values())


def texts_in(ads: Sequence[Ad]) -> set[str]:
    """The values of all their attributes."""
    own = [ad.own if type(ad) is Variant else ad for ad in ads]
    texts: set[str] = set().union(*(ad.values() for ad in (*own, *layouts_of(ads))))
    texts.discard(VARIES)
    return texts
