"""The engine as a source."""

from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from threading import Event, Thread

from msgspec.structs import replace

from negotop.errors import NegotopError
from negotop.explain.examination import examine
from negotop.inputs.watching import changes_to
from negotop.model.observed import Cycle
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pool.analysis import Analyst
from negotop.sim.changes import apply_changes
from negotop.sim.timeline import Setup, run

_AHEAD = 3  # cycles
_POLL = 0.05  # seconds


def _simulate(setup: Setup, cycles: int | None) -> Iterator[Cycle]:
    for cycle, pool in run(setup, cycles):
        yield examine(cycle, Analyst(pool))


class CountedRun(Source):
    def __init__(self, setup: Setup, cycles: int) -> None:
        self.status = Status(mode=Mode.SIMULATED, source="simulating", behind=True)
        self._setup = setup
        self._cycles = cycles

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        for made, cycle in enumerate(_simulate(self._setup, self._cycles), 1):
            yield Batch(status=replace(self.status, loading=made / self._cycles), settled=[cycle])
            if requests.stop.is_set():
                return
        yield Batch(status=replace(self.status, behind=False, ended=True))


class OpenRun(Source):
    """It keeps just ahead of the cycle that is wanted, and starts again if its files change."""

    def __init__(
        self, name: str, load: Callable[[], Setup], changes: Sequence[str] = (), about: str = ""
    ) -> None:
        self.changes = changes
        self._name = name
        self._load = load
        self._about = about
        self._files_changed = Event()
        self._start_over()

    def _start_over(self) -> None:
        self._files_changed.clear()
        self.baseline = self._load()
        self._cycles = _simulate(apply_changes(self.baseline, self.changes), None)
        self.status = Status(
            mode=Mode.SIMULATED,
            source=" ".join([self._name, *(f"--set {change}" for change in self.changes)]),
            about=f"{self._about} {self.baseline.about}".strip(),
        )

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        watcher = Thread(target=self._watch, args=[requests.stop], daemon=True)
        watcher.start()
        yield Batch(status=self.status, settled=[next(self._cycles)])
        self._made = 1
        while not requests.stop.is_set():
            try:
                yield self._step(requests)
            except NegotopError as error:
                self.status = replace(self.status, problem=str(error))
        watcher.join(1)

    def _step(self, requests: Requests) -> Batch:
        if self._files_changed.is_set():
            self._start_over()
            first = next(self._cycles)
            self._made = 1
            requests.wanted = 0
            return Batch(status=self.status, settled=[first], afresh=True)
        if self._made <= requests.wanted + _AHEAD and not self.status.problem:
            self._made += 1
            return Batch(status=self.status, settled=[next(self._cycles)])
        requests.stop.wait(_POLL)
        return Batch(status=self.status)

    def _watch(self, stop: Event) -> None:
        if Path(self._name).exists():
            for _ in changes_to(Path(self._name), stop):
                self._files_changed.set()
