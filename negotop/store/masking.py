"""Masks the values of dumped ads in a stored cycle's log lines.

Release 0.1.0 stored most of them, and releases up to 0.4.0 copied them into format 2.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec.structs import replace

from negotop.log.secrets import mask_ad_dumps
from negotop.model.observed import Cycle

# Where a string held a date, 0.1.0 took that for a stamp and began a new line.
_CUT_AT_A_DATE = re.compile(r'(?m)^(\w+ = "(?:[^"\\\n]|\\.)*+)(?:\n\d[^"\n]*+){1,3}"')


def masked(cycle: Cycle) -> Cycle:
    assignments = "\n".join(_lines_that_assign(cycle.text))
    if mask_ad_dumps(assignments) == assignments:
        return cycle
    # A turn knows its lines by their place in the text, so each stretch is masked by itself.
    ends = (end for turn in cycle.turns for end in (turn.at, turn.until))
    cuts = sorted({0, len(cycle.text), *ends})
    pieces = [_mask(cycle.text[start:end]) for start, end in pairwise(cuts)]
    moved = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    turns = [replace(turn, at=moved[turn.at], until=moved[turn.until]) for turn in cycle.turns]
    return replace(cycle, text="".join(pieces), turns=tuple(turns))


def _mask(text: str) -> str:
    return mask_ad_dumps(_CUT_AT_A_DATE.sub(r'\1"', text))


def _lines_that_assign(text: str) -> Iterator[str]:
    """Few do, and searching for them is much quicker than masking every line."""
    for found in re.finditer(r" = .*", text):
        yield text[text.rfind("\n", 0, found.start()) + 1 : found.end()]
