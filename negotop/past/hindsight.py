"""Holds earlier forecasts against when their jobs really started."""

from collections.abc import Iterable
from math import inf, log
from statistics import mean

from negotop.model.forecast import GRACE, Foretold, Hindsight
from negotop.model.runs import PastJob

_WANTED = 0.8  # of the starts are to be within their ranges
_LEAST_JOBS, _LEAST_FORECASTS = 20, 3
_DOUBT = 5  # so many forecasts move the ranges half of the way; the jobs of one go together
_NARROWEST, _WIDEST = 0.5, 3.0


def hindsight_on(told: Iterable[tuple[Foretold, list[PastJob]]], until: float) -> Hindsight | None:
    """Each comes with the jobs of that id, all of whose starts `until` then are known."""
    needs = [(each.as_of, _stretch_needed(each, jobs, until)) for each, jobs in told]
    judged = [(moment, need) for moment, need in needs if need is not None]
    forecasts = len({moment for moment, _ in judged})
    if len(judged) < _LEAST_JOBS or forecasts < _LEAST_FORECASTS:
        return None
    stretches = sorted(need for _, need in judged)
    enough = min(_WIDEST, max(_NARROWEST, stretches[int(_WANTED * len(stretches))]))
    return Hindsight(
        jobs=len(stretches),
        held=mean(each <= 1 for each in stretches),
        stretch=enough ** (forecasts / (forecasts + _DOUBT)),
    )


def _stretch_needed(told: Foretold, jobs: list[PastJob], until: float) -> float | None:
    """For its range to have held. None until that is past, or early starts would count more."""
    early, likely, late = told.start
    if early is None or likely is None or told.as_of + (likely if late is None else late) > until:
        return None
    waited = _waited(told, jobs, until)
    if waited is None:
        return None
    if waited < likely:
        waited, end = min(likely, waited + GRACE), early
    else:
        waited, end = max(likely, waited - GRACE), inf if late is None else late
    off, allowed = (abs(log((each + GRACE) / (likely + GRACE))) for each in (waited, end))
    return off and (off / allowed if allowed else inf)


def _waited(told: Foretold, jobs: list[PastJob], until: float) -> float | None:
    """At least. None for a job that was removed or held first, which no forecast can know."""
    own = [
        job for job in jobs if job.schedd == told.schedd and job.submitted <= told.as_of <= job.left
    ]
    starts = [run.start for job in own for run in job.earlier_runs]
    starts += [job.start for job in own if job.start is not None]
    later = [start for start in starts if start >= told.as_of]
    if later:
        return min(later) - told.as_of
    was_stopped = any(job.is_over or (job.setbacks and job.setbacks.holds) for job in own)
    return None if was_stopped else until - told.as_of
