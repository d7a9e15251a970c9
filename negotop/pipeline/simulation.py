"""The engine as a source of cycles."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from threading import Event, Thread

from negotop.errors import NegotopError, suggest
from negotop.explain.explainer import explain
from negotop.explain.story import Memory
from negotop.inputs.files import read_text
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.watching import changes_to
from negotop.model import Cycle
from negotop.pipeline.history import Status, Update
from negotop.pool import classads
from negotop.pool.analysis import Analyst
from negotop.pool.state import Pool
from negotop.sim.changes import apply_changes
from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import Setup, run
from negotop.whatif import Experimenter, Row, Run, compare

_SCENARIOS = files("negotop") / "scenarios"
_AHEAD = 3  # cycles
_KEPT = 300  # seconds


def scenario_names() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in _SCENARIOS.iterdir() if entry.name.endswith(".toml"))


def shipped_setup(name: str) -> Setup:
    classads.load()
    return parse_scenario((_SCENARIOS / f"{name}.toml").read_text("utf-8"), name)


def load_setup(name: str, survey: Callable[[str], Pool]) -> Setup:
    """A snapshot folder, a scenario file, a shipped scenario, or else a live pool, which `survey` fetches."""
    classads.load()
    path, shipped = Path(name), name.lower().replace("_", "-")
    if path.is_dir():
        return Setup(load_snapshot(path))
    if path.exists() or path.suffix.lower() == ".toml":
        return parse_scenario(read_text(path), name)
    if shipped in scenario_names():
        return shipped_setup(shipped)
    if re.fullmatch(r"[\w-]+", name) and (near := suggest(shipped, scenario_names())):
        raise NegotopError(f"there is no scenario or folder {name}{near} (For a collector, write {name}:9618.)")
    return Setup(survey(name))


def simulate(setup: Setup, cycles: int | None) -> Iterator[Cycle]:
    memory = Memory()
    for cycle, pool in run(setup, cycles):
        cycle, memory = explain(cycle, memory, Analyst(pool))
        yield cycle


def experiment(
    baseline: Callable[[], Setup], changes: Sequence[str], cycles: int, give_up: Callable[[], bool]
) -> tuple[list[Row], list[str]]:
    setup = baseline()
    after, before = (
        Run.of(takewhile(lambda _: not give_up(), simulate(each, cycles)))
        for each in (apply_changes(setup, changes), setup)
    )
    return compare(before, after), list(after.remarks)


def experimenter_for(pool: Callable[[], Pool]) -> Experimenter:
    """What if, for the pool beside a log. It is fetched when asked about, and kept for a few minutes."""
    recent = lru_cache(maxsize=1)(lambda _: Setup(pool()))
    return Experimenter(partial(experiment, lambda: recent(time.monotonic() // _KEPT)))


@dataclass
class Simulation:
    """A run in the dashboard. It keeps just ahead of the cycle on the screen, and starts again if its files change."""

    name: str
    load: Callable[[], Setup]
    changes: Sequence[str] = ()
    about: str = ""

    def __post_init__(self) -> None:
        self._reload()

    def _reload(self) -> None:
        self._stale = False
        self.baseline = self.load()
        self._setup = apply_changes(self.baseline, self.changes)

    @property
    def status(self) -> Status:
        source = " ".join([self.name, *(f"--set {change}" for change in self.changes)])
        return Status("SIMULATED", source, about=" ".join(filter(None, (self.about, self.baseline.about))))

    @property
    def experimenter(self) -> Experimenter:
        return Experimenter(partial(experiment, lambda: self.baseline), self.changes)

    def updates(self, stop: Event, viewed: Callable[[], int]) -> Iterator[Update]:
        watcher = Thread(target=self._watch, args=[stop], daemon=True)
        watcher.start()
        cycles, made, status = simulate(self._setup, None), 0, self.status
        while not stop.is_set():
            try:
                if self._stale:
                    self._reload()
                    cycles = simulate(self._setup, None)
                    first, made, status = next(cycles), 1, self.status
                    yield Update(status, [first], afresh=True)
                elif made <= viewed() + _AHEAD and not status.problem:
                    yield Update(status, [next(cycles)])
                    made += 1
                else:
                    stop.wait(0.05)
            except NegotopError as error:
                if not made:
                    raise
                status = status._replace(problem=str(error))
                yield Update(status)
        watcher.join(1)

    def _watch(self, stop: Event) -> None:
        if Path(self.name).exists():
            for _ in changes_to(Path(self.name), stop):
                self._stale = True
