"""What the accountant has charged the submitters of a history."""

import numpy as np

from negotop.past.history import JobHistory
from negotop.past.ledger import Stints
from negotop.pool.priorities import BEST_PRIORITY


def real_priorities(history: JobHistory, moment: float, half_life: float) -> dict[str, float]:
    return priorities_after(Stints.in_history(history), moment, half_life)


def priorities_after(stints: Stints, moment: float, half_life: float) -> dict[str, float]:
    """Each submitter's real priority at that moment, had it run nothing but these."""
    begun = np.flatnonzero(stints.start < np.minimum(stints.end, moment))
    owner, names = stints.owner[begun], len(stints.names)
    kept_since_start = 0.5 ** ((moment - stints.start[begun]) / half_life)
    kept_since_end = 0.5 ** ((moment - stints.end[begun]).clip(0) / half_life)
    charges = stints.cores[begun] * stints.weights[owner] * (kept_since_end - kept_since_start)
    as_a_newcomer = np.ones(names)  # what is left of the priority that each began with
    np.minimum.at(as_a_newcomer, owner, kept_since_start)
    real = (np.bincount(owner, charges, names) + BEST_PRIORITY * as_a_newcomer).clip(BEST_PRIORITY)
    return {stints.names[place]: float(real[place]) for place in np.unique(owner)}
