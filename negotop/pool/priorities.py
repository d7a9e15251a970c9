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
    newcomers: dict[str, float] = {}  # what is left of the priority that each began with
    for name, cores, _, start, end, _ in stints:
        if start < min(end, moment):
            ended = 0.5 ** (max(0, moment - end) / half_life)
            began = 0.5 ** ((moment - start) / half_life)
            totals[name] += cores * (ended - began)
            newcomers[name] = min(began, newcomers.get(name, 1))
    return {
        name: max(BEST_PRIORITY, total + BEST_PRIORITY * newcomers[name])
        for name, total in totals.items()
    }
