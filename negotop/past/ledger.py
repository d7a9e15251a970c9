"""Lays jobs' waits and runs out over time, by submitter. Times are seconds since the epoch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from negotop.model.usage import Period, Stint
from negotop.past.coverage import common
from negotop.past.history import JobHistory
from negotop.past.job_table import Array, JobTable
from negotop.past.stints import stints_of

_USUAL_STEP = 300  # seconds
_FEWEST_STEPS, _MOST_STEPS = 48, 1500
_MOST_CELLS = 250_000  # submitters times steps that are laid out at once


class Stints(NamedTuple):
    """Many stints, as a column for each field. An unknown `queued` is not a number."""

    names: list[str]
    weights: Array  # by name: what the accountant charged for each core
    owner: Array  # places in `names`
    cores: Array
    queued: Array
    start: Array
    end: Array
    ran: Array
    gpus: Array
    evicted: Array
    lost: Array

    @classmethod
    def of(cls, stints: Iterable[Stint], names: Iterable[str] = ()) -> "Stints":
        rows = list(stints)
        places = _numbered([*names, *(stint.submitter for stint in rows)])
        owner = np.array([places[stint.submitter] for stint in rows], int)
        figures = np.array([stint[1:] for stint in rows], float).reshape(-1, len(Stint._fields) - 1)
        return cls(list(places), np.ones(len(places)), owner, *figures.T)

    @classmethod
    def in_history(cls, history: JobHistory) -> "Stints":
        """A job with no setbacks is one stint, so those are taken a column at a time."""
        troubled = [job for job in history.jobs if job.setbacks]
        submitters = (kind.submitter for kind in history.kinds)
        others = cls.of((stint for job in troubled for stint in stints_of(job)), submitters)
        places = _numbered(others.names)
        untroubled = JobTable.of([job for job in history.jobs if not job.setbacks])
        jobs = JobTable.joined(filter(None, (untroubled, history.folded)))
        has_run, none = jobs.start > 0, np.zeros(len(jobs), bool)
        plain = (
            jobs.by_kind(lambda kind: places.get(kind.submitter, 0), int),
            jobs.by_kind(attrgetter("cores")),
            jobs.queued,
            np.where(has_run, jobs.start, jobs.left),
            jobs.left,
            has_run,
            jobs.by_kind(attrgetter("gpus")),
            none,
            none,
        )
        weights = others.weights
        if any(kind.weight != kind.cores for kind in history.kinds):
            weights = _weights_in(JobTable.joined([jobs, JobTable.of(troubled)]), places)
        columns = map(np.concatenate, zip(plain, others[2:], strict=True))
        return cls(others.names, weights, *columns)


def _weights_in(jobs: JobTable, places: dict[str, int]) -> Array:
    owner = jobs.by_kind(lambda kind: places.get(kind.submitter, 0), int)
    seconds = (jobs.left - jobs.start) * (jobs.start > 0)
    weight, cores = (
        np.bincount(owner, seconds * jobs.by_kind(attrgetter(figure)), len(places))
        for figure in ("weight", "cores")
    )
    weights: Array = np.divide(weight, cores, out=np.ones(len(places)), where=weight > 0)
    return weights


def _numbered(keys: Iterable[Any]) -> dict[Any, int]:
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}


class Levels(NamedTuple):
    """Means over some steps, with a row for each submitter and a column for each step."""

    steps: slice
    running: Array  # cores
    waiting: Array
    gpus: Array


class Counts(NamedTuple):
    """Of one period, by submitter."""

    starts: Array
    evicted: Array
    lost: Array  # core-seconds
    waits: list[Array]


class Ledger:
    def __init__(
        self, periods: Sequence[Period], stints: Stints, known: Sequence[Period] | None = None
    ) -> None:
        """The periods follow on from each other. If `known` is given, only those times count."""
        whole = (periods[0][0], periods[-1][1])
        known = [whole] if known is None else common(known, [whole])
        self.periods = periods
        self.names = stints.names
        self.edges = _edges(periods, known)
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        is_known = np.searchsorted(np.ravel(known), middles) % 2 == 1
        self.seconds = np.diff(self.edges) * is_known  # that count, in each step
        self.period_of = np.searchsorted([until for _, until in periods], middles)  # each step
        self.stints = stints
        self._last_known = known[-1][1] if known else whole[0]

    def levels(self) -> Iterator[Levels]:
        """A few steps at a time, so that memory does not grow with submitters times steps."""
        stints = self.stints
        queued = np.where(np.isnan(stints.queued), stints.start, stints.queued)
        at_once = max(1, _MOST_CELLS // max(1, len(self.names)))
        for first in range(0, len(self.seconds), at_once):
            edges = self.edges[first : first + at_once + 1]
            yield Levels(
                slice(first, first + len(edges) - 1),
                running=self._means(edges, stints.start, stints.end, stints.cores),
                waiting=self._means(edges, queued, stints.start, stints.cores),
                gpus=self._means(edges, stints.start, stints.end, stints.gpus),
            )

    def _means(self, edges: Array, since: Array, until: Array, amounts: Array) -> Array:
        chosen = np.flatnonzero((since < edges[-1]) & (until > edges[0]) & (amounts > 0))
        shape = (len(self.names), len(edges))
        rises, parts = np.zeros(shape), np.zeros(shape)  # at each edge; in the step before it
        row = self.stints.owner[chosen] * len(edges)
        for moments, change in ((since, amounts[chosen]), (until, -amounts[chosen])):
            moment = moments[chosen].clip(edges[0], edges[-1])
            following = np.searchsorted(edges, moment)
            part = change * (edges[following] - moment)
            rises += np.bincount(row + following, change, rises.size).reshape(shape)
            parts += np.bincount(row + following, part, rises.size).reshape(shape)
        means: Array = rises.cumsum(axis=1)[:, :-1] + parts[:, 1:] / np.diff(edges)
        return means.round(9).clip(0)

    def counts(self) -> Iterator[Counts]:
        """For each period in turn."""
        stints = self.stints
        # One that still waits counts too, or starving a group would seem to shorten its waits.
        still_waits = (stints.start >= self._last_known) & (stints.queued < self._last_known)
        last_instant = np.nextafter(self._last_known, 0)
        waited_until = np.where(still_waits, last_instant, stints.start)
        events = (
            self._by_period(stints.start, stints.ran > 0),
            self._by_period(stints.end, stints.evicted > 0),
            self._by_period(waited_until, ~np.isnan(stints.queued)),
        )
        names = len(self.names)
        for started, evicted, waited in zip(*events, strict=True):
            losses = stints.lost[evicted] * stints.cores[evicted]
            waits = (waited_until[waited] - stints.queued[waited]).round(3)
            yield Counts(
                starts=np.bincount(stints.owner[started], minlength=names),
                evicted=np.bincount(stints.owner[evicted], minlength=names),
                lost=np.bincount(stints.owner[evicted], losses, names),
                waits=_split(waits, stints.owner[waited], names),
            )

    def _by_period(self, moments: Array, is_wanted: Array) -> list[Array]:
        """The places of the wanted stints whose moment is in each period, at a known time."""
        is_within = (self.edges[0] <= moments) & (moments <= self._last_known)
        chosen = np.flatnonzero(is_wanted & is_within)
        moment = moments[chosen].clip(max=np.nextafter(self._last_known, 0))
        steps = (np.searchsorted(self.edges, moment, "right") - 1).clip(0)
        is_known = self.seconds[steps] > 0
        return _split(chosen[is_known], self.period_of[steps[is_known]], len(self.periods))


def _split(values: Array, keys: Array, count: int) -> list[Array]:
    """The values of each key from 0 up."""
    order = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(values[order], np.bincount(keys, minlength=count).cumsum()[:-1])


def _edges(periods: Sequence[Period], known: Sequence[Period]) -> Array:
    """A step lies in one period, and is known all through or not at all."""
    length = known[-1][1] - known[0][0] if known else 0
    width = max(1, min(_USUAL_STEP, length / _FEWEST_STEPS), length / _MOST_STEPS)
    fixed = sorted({edge for period in (*periods, *known) for edge in period})
    edges = [fixed[0]]
    for since, until in pairwise(fixed):
        steps = ceil((until - since) / width) if common(known, [(since, until)]) else 1
        edges += [since + (until - since) * n / steps for n in range(1, steps)] + [until]
    return np.array(edges, float)
