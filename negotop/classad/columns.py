"""Many ads, read by attribute."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from negotop.classad.classads import Ad

_FIT_THE_CACHE = 128  # ads


def columns_of(ads: Sequence[Ad], names: Iterable[str]) -> dict[str, list[str | None]]:
    """Fetching an ad from memory is the dear part, so each is visited once for all the names."""
    columns: dict[str, list[str | None]] = {name: [] for name in names}
    for start in range(0, len(ads) if columns else 0, _FIT_THE_CACHE):
        some = ads[start : start + _FIT_THE_CACHE]
        get = type(some[0]).get  # unbound, so that the loop over the ads runs in C
        for name, column in columns.items():
            column += map(get, some, repeat(name))
    return columns
