"""Loads what `sim` is to run: its pool or scenario, its history and its period."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from threading import Lock, current_thread, main_thread

from msgspec import Struct

from negotop.commands.histories import Past
from negotop.commands.options import PoolOptions
from negotop.commands.periods import period
from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import read_config
from negotop.inputs.setups import load_setup
from negotop.moments import parse_duration
from negotop.readable import stamp
from negotop.sim.changes.apply import CONFIG
from negotop.sim.setup import Setup


class SetupOptions(Struct, frozen=True, kw_only=True):
    target: str
    changes: list[str]
    histories: list[str]
    since: str | None
    until: str | None
    runtime: str | None
    seed: int | None
    negotiator: str | None


class Baselines:
    """Each is loaded when it is first wanted, from any thread. The history takes the longest."""

    def __init__(self, options: SetupOptions) -> None:
        self._options = options
        self._pools = Pools(PoolOptions(pool=options.target, negotiator=options.negotiator))
        self._loaded: dict[bool, Setup] = {}
        self._lock = Lock()

    def __call__(self, is_over_time: bool) -> Setup:
        """One that is not over time may do without the history."""
        options = self._options
        with_history = is_over_time or bool(options.histories or options.since)
        with self._lock if with_history else nullcontext():
            if with_history not in self._loaded:
                self._loaded[with_history] = _baseline(options, self._pools, with_history)
            return self._loaded[with_history]


def _baseline(options: SetupOptions, pools: Pools, is_over_time: bool) -> Setup:
    runtime = parse_duration(options.runtime) if options.runtime else None
    if options.runtime and not runtime:
        raise UsageError("--runtime must be a time such as 90s, 15m or 2h")
    is_behind_the_screen = current_thread() is not main_thread()
    past = Past(pools, options.histories, options.since, is_behind_the_screen, reuses_survey=True)
    with_history = bool(options.histories or options.since) or (is_over_time and not runtime)
    read_pool = partial(past.setup, texts_of(options.changes), with_history)
    setup = load_setup(options.target, pools.is_saved, read_pool)
    if setup.workloads and (runtime or options.histories or options.since):
        raise UsageError(
            "--runtime, --history and --since are for a pool; a scenario has workloads"
        )
    seed = setup.seed if options.seed is None else options.seed
    setup = replace(setup, runtime=runtime or setup.runtime, seed=seed)
    return _with_period(setup, options).trimmed()


def texts_of(changes: list[str]) -> Iterator[str]:
    """In which attributes may be named."""
    for change in changes:
        name, _, value = change.partition("=")
        file = read_config(value, None) if name == CONFIG else None
        yield file[1] if file else change


def _with_period(setup: Setup, options: SetupOptions) -> Setup:
    now, history = setup.pool.now, setup.history
    moments = period(options.since, options.until, datetime.fromtimestamp(now))
    since, until = (None if each is None else int(each.timestamp()) for each in moments)
    if since is None and (until is None or until > now):
        return replace(setup, until=until)
    if not history or not history.jobs or not history.ends:
        raise UsageError("a replay needs the pool's job history; give it with --history")
    first = history.first_queued
    # Before its first job a history says nothing, which is not to say that the pool was empty.
    since, until = max(since or first, first), until or history.ends
    if until <= first or since >= history.ends:
        ends = (stamp(datetime.fromtimestamp(each)) for each in (first, history.ends))
        raise NegotopError(
            f"there is no job to replay then; the history covers {' to '.join(ends)}"
        )
    return replace(setup, since=since, until=until)
