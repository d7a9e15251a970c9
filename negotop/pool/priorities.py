"""How a submitter's real priority follows its usage."""

BEST_PRIORITY = 0.5


def part_kept(seconds: float, half_life: float) -> float:
    """Real priority drifts toward usage, closing half the gap in each half-life."""
    kept: float = 0.5 ** (seconds / half_life)
    return kept


def decayed(real_priority: float, usage: float, seconds: float, half_life: float) -> float:
    kept = part_kept(seconds, half_life)
    return max(BEST_PRIORITY, kept * real_priority + (1 - kept) * usage)
