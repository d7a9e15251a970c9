"""Tries the values of one setting, to find the least change that meets an aim."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from math import inf
from statistics import median
from typing import NamedTuple

from msgspec import structs

from negotop.errors import UsageError
from negotop.inputs.files import read_config
from negotop.model.aims import Aim, Measure, parse_aim
from negotop.model.comparison import Tally
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.search import Attempt, Search
from negotop.model.usage import HOUR
from negotop.pipeline.sources.simulated import examined
from negotop.readable import listing
from negotop.sim.changes.apply import apply_changes, every_submitter, split
from negotop.sim.changes.deployment import deployment
from negotop.sim.changes.knob_range import KnobRange, is_a_range, parse_range
from negotop.sim.setup import Setup
from negotop.sim.timeline import SAMPLES, run
from negotop.whatif import hindrance
from negotop.whatif.comparison import Score, compare
from negotop.whatif.experiments import SEEDS, Experimenter, end_of, real_core_hours, scoring
from negotop.whatif.runs import Runs, Watch, Work, part_of
from negotop.words.answers.inquiry import unknown_name
from negotop.words.answers.pool_names import names_in
from negotop.words.answers.subjects import Names

_REFINEMENTS = 3
_AIM = re.compile(r"(?i)^aim\b\s*[=:]?")
_GRID = 0.75  # of the work


class Terms(NamedTuple):
    span: str  # KNOB=LOW..HIGH
    aim: Aim | None
    changes: Sequence[str]  # hold in every run, so they count as today's
    cycles: int | None
    seeds: int = SEEDS


def search(baseline: Setup, terms: Terms, watch: Watch) -> Search:
    span, aim, changes, cycles, seeds = terms
    setup = apply_changes(replace(baseline, until=end_of(baseline, cycles)), changes, read_config)
    knob = parse_range(span, setup)
    if any(split(change)[0].lower() == knob.name.lower() for change in changes):
        raise UsageError(f"{knob.name} is both set and tried; leave one out")
    aim = aim and _with_its_name(aim, setup)
    with closing(Runs(setup)) as runs:
        trials = _Trials(runs, scoring(setup, [knob.change(knob.low)]), knob, aim, seeds)
        trials.make([knob.today, *knob.grid()], part_of(watch, 0, _GRID if aim else 1))
        for step in range(_REFINEMENTS):
            ends = (_GRID + (1 - _GRID) * n / _REFINEMENTS for n in (step, step + 1))
            trials.refine(part_of(watch, *ends))
        closest, obstacles = trials.hindrance(part_of(watch, _GRID, 1))
    best, today = trials.best(), trials.scores[knob.today]
    value = best.value if best else None
    changed = apply_changes(setup, [knob.change(knob.high if value is None else value)])
    about = [each for each in changed.pool.remarks if each not in baseline.pool.remarks]
    real = None if changes else real_core_hours(setup, today[0])
    comparison = compare(today, trials.scores[knob.today if value is None else value], real, about)
    remarks = list(dict.fromkeys([*comparison.remarks, *about]))
    return Search(
        setting=knob.name,
        aim=aim,
        given=changes,
        attempts=trials.attempts,
        best=best,
        surest=trials.best(in_every_run=True),
        closest=closest,
        comparison=structs.replace(comparison, remarks=remarks),
        deployment=() if value is None else deployment(knob, value, setup),
        hindrance=obstacles,
    )


def _with_its_name(aim: Aim, setup: Setup) -> Aim:
    if aim.measure is Measure.BUSY:
        return aim
    names = Names(names_in(setup.pool, aim.name).groups, every_submitter(setup), ())
    meant = names.meant_by(aim.name)
    if not meant:
        raise UsageError(str(unknown_name(aim.name, names)))
    if len(meant) > 1:
        raise UsageError(f"{aim.name} is several submitters, {listing(meant, 5)}; name one")
    return structs.replace(aim, name=meant[0])


class _Trials:
    def __init__(
        self, runs: Runs, work: Work[Score], knob: KnobRange, aim: Aim | None, seeds: int
    ) -> None:
        self._work = work
        self._runs, self._knob, self._aim, self._seeds = runs, knob, aim, seeds
        self.scores: dict[float | None, list[Score]] = {}
        self.attempts: list[Attempt] = []

    def make(self, values: Sequence[float | None], watch: Watch) -> None:
        values = list(dict.fromkeys(values))
        results = self._runs.make(
            self._work, list(map(self._side, values)), range(self._seeds), watch
        )
        self.scores.update(zip(values, results, strict=True))
        in_order = sorted(self.scores, key=lambda value: -inf if value is None else value)
        self.attempts = list(map(self._attempt, in_order))

    def best(self, in_every_run: bool = False) -> Attempt | None:
        meeting = (each for each in self.attempts if each.meets and each.is_in_range)
        if in_every_run:
            meeting = (each for each in meeting if each.runs_meeting == self._seeds)
        return min(meeting, key=lambda each: self._knob.distance(each.value or 0), default=None)

    def refine(self, watch: Watch) -> None:
        """Half-way from the best to its neighbour on today's side, which fails."""
        best = self.best()
        if not best or best.is_today:
            return
        here = self.attempts.index(best)
        is_above = any(each.is_today for each in self.attempts[:here])
        neighbour = self.attempts[here - 1 if is_above else here + 1]
        if neighbour.is_in_range:
            middle = self._knob.between(best.value or 0, neighbour.value or 0)
            if middle is not None:
                self.make([middle], watch)

    def hindrance(self, watch: Watch) -> tuple[Attempt | None, list[str]]:
        """If the aim is not met: the value that comes closest, and what is in the way there."""
        aim = self._aim
        if not aim or any(each.meets for each in self.attempts):
            return None, []
        tried = (each for each in self.attempts if each.is_in_range)
        closest = min(tried, key=lambda each: aim.shortfall(each.figure))
        if not aim.wants_more:
            return closest, []
        work = partial(_hindrance, aim=aim)
        [[sentences]] = self._runs.make(work, [self._side(closest.value)], range(1), watch)
        return closest, sentences

    def _side(self, value: float | None) -> list[str]:
        return [] if value is None or value == self._knob.today else [self._knob.change(value)]

    def _attempt(self, value: float | None) -> Attempt:
        knob, aim, scores = self._knob, self._aim, self.scores[value]
        hours = max(1, (scores[0].until or 0) - scores[0].since) / HOUR

        def figures(measure: Measure, name: str) -> tuple[float, ...]:
            each_run = (measure.of(each.tallies.get(name, Tally()), hours) for each in scores)
            return tuple(figure for figure in each_run if figure is not None)

        names = {name for each in scores for name in each.tallies} - {WHOLE_POOL, ROOT}
        running = {name: figures(Measure.RUNNING, name) for name in sorted(names)}
        busy = figures(Measure.BUSY, WHOLE_POOL)
        attempt = Attempt(
            value=value,
            label=knob.label(value),
            is_today=value == knob.today,
            is_in_range=value is not None and knob.low <= value <= knob.high,
            figures=figures(aim.measure, aim.name) if aim else busy,
            busy=median(busy),
            running={name: median(cores) for name, cores in running.items()},
            scatter=max((max(cores) - min(cores) for cores in running.values()), default=0),
        )
        if not aim:
            return attempt
        tallies = [each.tallies.get(aim.name, Tally()) for each in scores]
        cut_short = [aim.measure is Measure.WAIT and each.mostly_still_wait for each in tallies]
        in_runs = [
            aim.is_met_by(aim.measure.of(tally, hours), is_cut_short)
            for tally, is_cut_short in zip(tallies, cut_short, strict=True)
        ]
        is_a_lower_bound = 2 * sum(cut_short) > len(scores)
        return structs.replace(
            attempt,
            is_a_lower_bound=is_a_lower_bound,
            runs_meeting=sum(in_runs),
            meets=aim.is_met_by(attempt.figure, is_a_lower_bound),
        )


def _hindrance(setup: Setup, watch: Watch, aim: Aim) -> list[str]:
    samples = []
    for step in run(setup, samples=SAMPLES):
        watch(step.done or 0)
        if step.sample:
            samples.append(step.sample)
    if aim.measure is Measure.BUSY:
        capacities = (examined(each).capacity for each in samples)
        return list(hindrance.of_the_pool(list(filter(None, capacities))))
    return list(hindrance.of_a_crowd(aim, [each.pool for each in samples]))


def search_with(
    experimenter: Experimenter, typed: Sequence[str], cycles: int, watch: Watch
) -> Search | None:
    """For the dashboard, where a range and an aim are typed among the changes, if they are."""
    spans = list(filter(is_a_range, typed))
    aims = [each for each in typed if _AIM.match(each)]
    if not spans and not aims:
        return None
    if len(spans) != 1 or len(aims) > 1:
        raise UsageError("type one range, such as MATLAB_LIMIT=4..16, and at most one aim")
    aim = parse_aim(_AIM.sub("", aims[0])) if aims else None
    changes = [each for each in typed if each not in (*spans, *aims)]
    setup = experimenter.baseline(True)
    terms = Terms(spans[0], aim, changes, cycles if cycles > 1 else None)
    return search(setup if terms.cycles else setup.with_a_period(), terms, watch)
