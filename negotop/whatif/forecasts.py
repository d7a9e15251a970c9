"""When jobs would start: the pool is run forward many times."""

from collections.abc import Callable, Sequence, Set
from contextlib import closing
from datetime import datetime
from functools import partial
from math import inf
from statistics import mean, median, median_low

from msgspec.structs import replace

from negotop.engine.stop_reasons import JobKey
from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.model.answers import Caller
from negotop.model.forecast import ClusterTimes, Forecast, Range
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.whatif.experiments import Experimenter
from negotop.whatif.future import Future, Question, future_of
from negotop.whatif.runs import Runs, Watch, part_of
from negotop.whatif.waits import Asked, asked_about

_HORIZON = 24 * 3600
_MOST_CYCLES = 130  # of a run, unless a horizon is given
_LEAST_RUNS, _MOST_RUNS = 4, 40
# Cycles of a small pool, in all the runs. Counting these, not seconds, gives one answer everywhere.
_EFFORT_FOR_ONE, _EFFORT_FOR_MANY = 4200, 5200
_FIRST = 0.9  # of the work is taken to be in the runs that are surely made
_ADS_A_UNIT = 2500  # each adds the cost of one such cycle


def forecast(
    setup: Setup, name: str | Caller | None, horizon: float | None, watch: Watch
) -> Forecast:
    """`name` is of a job, a submitter or a group. A `horizon` is simulated to its end."""
    asked = asked_about(name, setup.pool)
    bare = Forecast(
        as_of=datetime.fromtimestamp(setup.pool.now),
        horizon=horizon or _HORIZON,
        waits=asked.waits,
        hindsight=setup.hindsight,
        has_history=setup.knows_run_times,
        remarks=list(setup.pool.remarks),
    )
    to_start = {(each.schedd, each.job) for each in bare.hopeful}
    if not to_start and not asked.to_end:
        return bare
    question = Question(to_start, asked.to_end, bare.horizon, inf if horizon else _MOST_CYCLES)
    return _with_times(bare, _futures(setup, question, watch), asked)


def forecast_with(experimenter: Experimenter, name: str, watch: Watch) -> Forecast | None:
    """For the dashboard. A scenario or a replay has no present to look ahead from."""
    setup = experimenter.baseline(True)
    if not setup.is_snapshot:
        return None
    if not setup.knows_run_times:
        raise NegotopError("it needs a history of finished jobs; `negotop when` guesses without")
    return forecast(apply_changes(setup, experimenter.changes, read_config), name, None, watch)


def _futures(setup: Setup, question: Question, watch: Watch) -> list[Future]:
    """Where runs are short, there are more of them."""
    work = partial(future_of, question=question)
    is_for_one = len(question.to_start) == 1 and not question.to_end
    effort = _EFFORT_FOR_ONE if is_for_one else _EFFORT_FOR_MANY
    cycles = effort / (1 + setup.size / _ADS_A_UNIT)
    least = _runs_for(cycles, _MOST_CYCLES)
    with closing(Runs(setup)) as runs:
        [first] = runs.make(work, [()], range(least), part_of(watch, 0, _FIRST))
        wanted = _runs_for(cycles, mean(each.cycles for each in first))
        [more] = runs.make(work, [()], range(least, wanted), part_of(watch, _FIRST, 1))
    return first + more


def _runs_for(cycles: float, each: float) -> int:
    return max(_LEAST_RUNS, min(_MOST_RUNS, 2 * int(cycles / each / 2)))


def _with_times(bare: Forecast, futures: Sequence[Future], asked: Asked) -> Forecast:
    waits, stretch = [], bare.hindsight.stretch if bare.hindsight else 1
    for wait in bare.waits:
        starts = (each.starts.get((wait.schedd, wait.job), inf) for each in futures)
        waits.append(replace(wait, start=Range.of(starts, bare.horizon, stretch)))
    reaches = [each.reach for each in futures if each.reach < bare.horizon]
    waiting = {(each.schedd, each.job) for each in waits}

    def over_the_runs(time: Callable[[Future, Set[JobKey]], float], jobs: Set[JobKey]) -> Range:
        return Range.of((time(each, jobs) for each in futures), bare.horizon, stretch)

    def times_of(jobs: Set[JobKey]) -> ClusterTimes:
        to_start = jobs & waiting
        return ClusterTimes(
            jobs=len(jobs),
            next_start=over_the_runs(Future.first_start, to_start) if to_start else None,
            last_end=over_the_runs(Future.last_end, jobs),
        )

    return replace(
        bare,
        waits=waits,
        runs=len(futures),
        evictions=median_low(each.evictions for each in futures),
        reach=median(reaches) if reaches else None,
        last_end=over_the_runs(Future.last_end, asked.to_end) if asked.to_end else None,
        clusters={name: times_of(jobs) for name, jobs in asked.clusters.items()},
        remarks=list(futures[0].remarks),
    )
