"""Each machine's own CLAIM_WORKLIFE, which no ad shows."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import chain, zip_longest

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.inputs.pools.directory import LOCATION, Directory, Query
from negotop.pool.slot_ads import machine_of

_OF_A_KIND = ("condorversion", "start", "totalcpus")
_ONE_SLOT_EACH = "SlotID == 1 && DynamicSlot =!= true"
_MOST_ASKED = 200  # machines


def worklives(directory: Directory) -> dict[str, str]:
    """By machine. One that there was no time to ask gets the usual one of its kind, if any."""
    [ads] = directory.ads(Query("startd", (*LOCATION, *_OF_A_KIND), _ONE_SLOT_EACH))
    kinds: defaultdict[Hashable, list[Ad]] = defaultdict(list)
    for ad in ads:
        kinds[tuple(map(ad.get, _OF_A_KIND))].append(ad)
    in_turn = list(filter(None, chain.from_iterable(zip_longest(*kinds.values()))))[:_MOST_ASKED]
    answers = directory.knob_of_each(in_turn, "CLAIM_WORKLIFE") if in_turn else []
    texts = (text and syntax.from_long_form(" ".join(text.split())) for text in answers)
    pairs = zip(map(machine_of, in_turn), texts, strict=False)
    known = {machine: text for machine, text in pairs if text and not classads.fault(text)}
    for alike in kinds.values():
        names = list(map(machine_of, alike))
        for usual, _ in Counter(filter(None, map(known.get, names))).most_common(1):
            known |= {name: known.get(name, usual) for name in names}
    return known
