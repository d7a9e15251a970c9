"""What the ids of one schedd's jobs show of those that its history has lost."""

from typing import NamedTuple

import numpy as np

from negotop.model.usage import Period
from negotop.past.job_table import JobTable
from negotop.pool.jobs import is_from_a_factory

_FEW = 2  # jobs, or thousandths of them, may leave the queue between two questions
_SHORTEST_HOLE = 1800
_LONG = 30  # times the usual gap between the ends of jobs


class Missing(NamedTuple):
    jobs: int
    hole: Period | None  # in which they must have ended


def is_whole(jobs: JobTable) -> bool:
    """Whether they go back to the schedd's very first job, with none lost since."""
    first = jobs.left.argmin()
    cluster, proc = jobs.cluster[first], jobs.proc[first]
    clusters = len(np.unique(jobs.cluster[jobs.cluster <= cluster]))
    siblings = np.count_nonzero((jobs.cluster == cluster) & (jobs.proc <= proc))
    return bool(clusters == cluster and siblings > proc)


def missing_from(jobs: JobTable, since: float, left_out: int) -> Missing | None:
    """The jobs of a cluster are numbered from 0, so a gap shows a loss."""
    _, cluster, present = np.unique(jobs.cluster, return_inverse=True, return_counts=True)
    tells = (jobs.submitted >= since) & ~jobs.by_kind(lambda kind: is_from_a_factory(kind.ad), bool)
    sizes = present.copy()
    np.maximum.at(sizes, cluster[tells], jobs.proc[tells] + 1)
    missing = int((sizes - present).sum()) - left_out
    if missing <= max(_FEW, len(jobs) * _FEW / 1000):
        return None
    return Missing(missing, _longest_pause(jobs))


def _longest_pause(jobs: JobTable) -> Period | None:
    """If it is too long for chance."""
    ends = np.sort(jobs.left)
    pauses = np.diff(ends, append=ends[-1])
    longest = pauses.argmax()
    is_long = pauses[longest] > max(_SHORTEST_HOLE, _LONG * pauses.mean())
    return (float(ends[longest]), float(ends[longest + 1])) if is_long else None
