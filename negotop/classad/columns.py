"""Many ads, read by attribute."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from negotop.classad.classads import Ad
from negotop.classad.variants import Variant

_FIT_THE_CACHE = 128  # ads
_get: Any = dict.get  # unbound, so that the loop over the ads runs in C


def columns_of(ads: Sequence[Ad], names: Iterable[str]) -> dict[str, list[str | None]]:
    """Fetching an ad from memory is the dear part, so each is visited once for all the names."""
    columns: dict[str, list[str | None]] = {name: [] for name in names}
    for start in range(0, len(ads) if columns else 0, _FIT_THE_CACHE):
        some = ads[start : start + _FIT_THE_CACHE]
        if Variant in set(map(type, some)):
            _add_variants(columns, some)
            continue
        for name, column in columns.items():
            column += map(_get, some, repeat(name))
    return columns


def _add_variants(columns: dict[str, list[str | None]], ads: Sequence[Ad]) -> None:
    own = [ad.own if type(ad) is Variant else ad for ad in ads]
    common = [ad.common if type(ad) is Variant else ad for ad in ads]
    for name, column in columns.items():
        column += map(_get, own, repeat(name), map(_get, common, repeat(name)))
