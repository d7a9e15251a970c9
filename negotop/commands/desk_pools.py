"""Finds the pool that goes with the cycle on the screen."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto
from threading import Lock
from typing import NamedTuple

from negotop.commands.endings import asker_at
from negotop.commands.histories import Past
from negotop.commands.options import InputOptions
from negotop.commands.pools import Pools
from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.inputs.pools.local import login_name
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.model.answers import Caller
from negotop.model.codes import Reality
from negotop.past.gathering import Gathering
from negotop.pipeline.desk import Tell, View
from negotop.pool.state import Pool
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from negotop.store.recording import Recording
from negotop.whatif.experiments import Experimenter
from negotop.words.answers.job_ids import Asker


class Kind(Enum):
    ASKED = auto()  # a live pool, or a snapshot beside a log
    RECORDED = auto()
    SNAPSHOT = auto()  # with no log, before any cycle is simulated
    SIMULATED = auto()


class PoolAtHand(NamedTuple):
    pool: Pool
    kind: Kind
    for_forecast: Callable[[], Setup]  # reads the history
    asker: Asker
    recording: Recording | None = None

    @property
    def now(self) -> datetime:
        """From which the pool's age is told. A simulation has a clock of its own."""
        is_simulated = self.pool.reality is Reality.SIMULATED and self.kind is Kind.SIMULATED
        return datetime.fromtimestamp(self.pool.now) if is_simulated else datetime.now()


def of_the_inputs(options: InputOptions, view: View, tell: Tell) -> PoolAtHand | None:
    """A live or recorded pool is of the present, so it says nothing of an earlier cycle."""
    pools = Pools(options, options.inputs, options.events)
    if not view.is_the_newest and not pools.folder:
        return None
    tell("reading the pool")
    pool = pools.now(grouped=False, with_hold_reasons=True, quietly=True)
    past = Past(pools, quietly=True, reuses_survey=True)
    kind = Kind.ASKED if pools.recording is None else Kind.RECORDED
    return PoolAtHand(pool, kind, _once(past.for_forecast), asker_at(past, pool), pools.recording)


def of_the_simulation(experimenter: Experimenter, view: View, tell: Tell) -> PoolAtHand:
    """No cycle's pool is kept, so the run is made again as far as the one on view."""
    changes, asker = experimenter.changes, Asker(caller=Caller(login_name(), ()))

    def changed(is_over_time: bool) -> Setup:
        return apply_changes(experimenter.baseline(is_over_time), changes, read_config)

    first = changed(is_over_time=bool(changes or view.position))
    if first.is_snapshot and not view.position:
        kind = Kind.SIMULATED if changes else Kind.SNAPSHOT
        return PoolAtHand(first.pool, kind, _once(lambda: _with_a_history(changed(True))), asker)
    setup = changed(is_over_time=True)
    pool = _pool_of_cycle(setup, view.position, tell)
    history = setup.history.between(0, pool.now) if setup.history else None
    from_there = Setup(pool, history=history, runtime=setup.runtime)
    return PoolAtHand(pool, Kind.SIMULATED, _once(lambda: _with_a_history(from_there)), asker)


def _pool_of_cycle(setup: Setup, position: int, tell: Tell) -> Pool:
    pools: deque[Pool] = deque(maxlen=1)
    for made, step in enumerate(run(setup, cycles=position + 1, samples=1)):
        tell(f"running the simulation to this cycle… {made / (position + 1):.0%}")
        pools.extend([step.sample.pool] if step.sample else [])
    if not pools:
        raise NegotopError("the simulation no longer comes to this cycle")
    return pools[0]


def _with_a_history(setup: Setup) -> Setup:
    """As for `when`, the jobs in the queue stand in for one that is missing."""
    if setup.history:
        return setup
    pool = setup.pool
    schedds = [each.config for each in pool.schedds.values()]
    gathering = Gathering(read_of_jobs(pool.config, schedds, pool.slots))
    gathering.add_pool(pool)
    return replace(setup, history=gathering.finish())


def _once(load: Callable[[], Setup]) -> Callable[[], Setup]:
    """A question that was given up may still be loading it when the next is put."""
    lock = Lock()
    loaded: list[Setup] = []

    def setup() -> Setup:
        with lock:
            if not loaded:
                loaded.append(load())
        return loaded[0]

    return setup
