"""How long jobs take from their match to their start, as far as a history shows."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from random import Random

from negotop.model.runs import PastJob

_NEXT_CYCLE = 20  # seconds; no two cycles are usually closer


class Leads:
    """A history dates only a cluster's first match.

    That led to the starts that followed it without a pause. The later ones are of other cycles, or
    of reused claims.
    """

    def __init__(self, jobs: Iterable[PastJob]) -> None:
        clusters: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        for job in jobs:
            if job.lead is not None:
                clusters[job.schedd, job.cluster].append(job.lead)
        self._longest = {key: _before_a_pause(leads) for key, leads in clusters.items()}
        self._known = sorted(
            lead for key, leads in clusters.items() for lead in leads if lead <= self._longest[key]
        )

    def of(self, job: PastJob, random: Random) -> int | None:
        """Its own, or else another job's."""
        if job.lead is not None and job.lead <= self._longest.get((job.schedd, job.cluster), -1):
            return job.lead
        return random.choice(self._known) if self._known else None


def _before_a_pause(leads: list[int]) -> int:
    steps = pairwise([0, *sorted(leads)])
    return next((lead for lead, later in steps if later - lead >= _NEXT_CYCLE), max(leads))
