"""How a submitter's real priority follows its usage."""

from collections import defaultdict
from collections.abc import Iterable

from negotop.model.usage import Stint

BEST_PRIORITY = 0.5


def decayed(real_priority: float, usage: float, seconds: float, half_life: float) -> float:
    """Real priority drifts toward usage, closing half the gap in each half-life."""
    kept: float = 0.5 ** (seconds / half_life)
    return max(BEST_PRIORITY, kept * real_priority + (1 - kept) * usage)


def rebuilt(stints: Iterable[Stint], moment: float, half_life: float) -> dict[str, float]:
    """Each submitter's real priority at that moment, had it run nothing but these."""
    totals: defaultdict[str, float] = defaultdict(float)
    for stint in stints:
        if stint.start < moment:
            ended = 0.5 ** (max(0, moment - stint.end) / half_life)
            began = 0.5 ** ((moment - stint.start) / half_life)
            totals[stint.submitter] += stint.cores * (ended - began)
    return {name: max(BEST_PRIORITY, total) for name, total in totals.items()}
