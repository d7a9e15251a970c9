"""Usage in words."""

from negotop.model.usage import HOUR, UsageRow
from negotop.readable import span


def shortfall_in_words(row: UsageRow) -> str:
    """Such as "3 h busy, 20 min draining"."""
    parts = [f"{span(hours * HOUR)} {cause.label}" for cause, hours in (row.short or {}).items()]
    return ", ".join(parts[:2]) + ", …" * (len(parts) > 2)
