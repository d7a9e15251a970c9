"""The order in which the collector hands out submitter ads, which settles ties between them.

condor_status sorts them by name, so for its dumps the order is worked out again.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from negotop.classad.classads import number
from negotop.pool.submitters import SubmitterAd

_FIRST_SIZE = 7
_FULLEST = 0.8


def in_collectors_order(ads: Sequence[SubmitterAd]) -> tuple[SubmitterAd, ...]:
    """It keeps them in a hash table, taken here to have never held more than it does now."""
    table: list[list[SubmitterAd]] = [[] for _ in range(_FIRST_SIZE)]
    for held, ad in enumerate(sorted(ads, key=_arrival), 1):
        _put(table, ad)
        if held / len(table) >= _FULLEST:
            table = _grown(table)
    # The dump does show the true order among the ads of one name.
    of_name: defaultdict[str, deque[SubmitterAd]] = defaultdict(deque)
    for ad in ads:
        of_name[ad.name].append(ad)
    return tuple(of_name[ad.name].popleft() for bucket in table for ad in bucket)


def _arrival(ad: SubmitterAd) -> tuple[float, str]:
    """One that has been sent more often came earlier, and a schedd sends its ads by name."""
    return -number(ad.ad, "updatesequencenumber"), ad.name


def _grown(table: list[list[SubmitterAd]]) -> list[list[SubmitterAd]]:
    larger: list[list[SubmitterAd]] = [[] for _ in range(2 * len(table) + 1)]
    for bucket in table:
        for ad in bucket:
            _put(larger, ad)
    return larger


def _put(table: list[list[SubmitterAd]], ad: SubmitterAd) -> None:
    key = 0
    for byte in (ad.name + ad.schedd).encode(errors="replace"):
        key = (33 * key + byte) % 2**64
    table[key % len(table)].insert(0, ad)
