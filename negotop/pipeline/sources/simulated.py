"""The engine as a source."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from pathlib import Path
from threading import Event, Thread

from msgspec.structs import replace

from negotop.diagnose.examination import examine
from negotop.diagnose.summary import PassedOver
from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.inputs.watching import changes_to
from negotop.match.analysis import Analyst
from negotop.model.concluded import Memory
from negotop.model.observed import Cycle
from negotop.model.usage import Stint
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pipeline.sources.simulated_past import SimulatedPast
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import Sample, run

_AHEAD = 3  # cycles
_POLL = 0.05  # seconds
_LARGE = 10_000  # ads
Baseline = Callable[[bool], Setup]  # is told whether the run is over time
_BETWEEN_WORDS = 20  # cycles that are passed over, from one word of progress to the next


def examined(sample: Sample) -> Cycle:
    return examine(sample.decision.cycle, Analyst(sample.pool), decision=sample.decision)


def _examiner(setup: Setup) -> Callable[[Sample], Cycle]:
    past = SimulatedPast(setup)
    return lambda sample: past.added_to(examined(sample), sample)


def _cycles_of(setup: Setup, cycles: int | None = None, skipped: int = 0) -> Iterator[Cycle]:
    """No step is kept, since one holds a whole pool."""
    steps = islice(run(setup, cycles), skipped, None)
    return map(_examiner(setup), filter(None, map(attrgetter("sample"), steps)))


class CountedRun(Source):
    """For a number of cycles, or to the end of the setup's period."""

    def __init__(self, setup: Setup, cycles: int | None, in_brief: bool = False) -> None:
        """`in_brief`: of a long run or a large pool, only some cycles are given."""
        self.status = Status(mode=Mode.SIMULATED, source="simulating", behind=True)
        self.stints: list[Stint] = []  # of a replay, to hold against the real ones
        self.passed = PassedOver()
        self._is_a_replay = setup.since is not None
        self._examined = _examiner(setup)
        self._steps = run(setup, cycles, 0 if in_brief else None)

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        follows_on = True
        for sample, brief, _, done, stints in self._steps:
            if self._is_a_replay:
                self.stints += stints
            if sample or not self.passed.cycles % _BETWEEN_WORDS:
                settled = [self._examined(sample)] if sample else []
                # Nothing is known to have held through the cycles that were passed over.
                recalled = None if follows_on else Memory()
                status = replace(self.status, loading=done)
                yield Batch(status=status, settled=settled, recalled=recalled)
            follows_on = sample is not None
            if not sample:
                self.passed.add((each.job.submitter for each in brief.assignments), brief.starts)
            if requests.stop.is_set():
                return
        yield Batch(status=replace(self.status, behind=False, ended=True))


class OpenRun(Source):
    """It keeps just ahead of the cycle that is wanted, and starts again if its files change."""

    def __init__(
        self, name: str, load: Callable[[], Baseline], changes: Sequence[str] = (), about: str = ""
    ) -> None:
        self.changes = changes
        self._name = name
        self._load = load
        self._about = about
        self._files_changed = Event()
        self._start_over()

    def baseline(self, is_over_time: bool) -> Setup:
        return self._baseline(is_over_time)

    def _start_over(self) -> None:
        self._files_changed.clear()
        self._baseline = self._load()
        setup = self._changed(is_over_time=bool(self.changes))  # one may name a past submitter
        self._is_large = setup.size > _LARGE
        if self._is_large and setup.is_snapshot:
            self._cycles = self._next_cycle_first(setup)
        else:
            self._cycles = _cycles_of(self._changed(is_over_time=True))
        self._first = next(self._cycles)
        self.status = Status(
            mode=Mode.SIMULATED,
            source=" ".join([self._name, *(f"--set {change}" for change in self.changes)]),
            about=f"{self._about} {setup.about}".strip(),
        )

    def _changed(self, is_over_time: bool) -> Setup:
        return apply_changes(self._baseline(is_over_time), self.changes, read_config)

    def _next_cycle_first(self, setup: Setup) -> Iterator[Cycle]:
        """A pool's own next cycle needs no history, so it comes before that is read."""
        yield from list(_cycles_of(setup, 1))
        yield from _cycles_of(self._changed(is_over_time=True), skipped=1)

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        watcher = Thread(target=self._watch, args=[requests.stop], daemon=True)
        watcher.start()
        yield Batch(status=self.status, settled=[self._first])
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
            self._made = 1
            requests.wanted = 0
            return Batch(status=self.status, settled=[self._first], afresh=True)
        ahead = 1 if self._is_large else _AHEAD
        if self._made <= requests.wanted + ahead and not self.status.problem:
            self._made += 1
            cycles = list(islice(self._cycles, 1))
            self.status = replace(self.status, ended=not cycles)
            return Batch(status=self.status, settled=cycles)
        requests.stop.wait(_POLL)
        return Batch(status=self.status)

    def _watch(self, stop: Event) -> None:
        if Path(self._name).exists():
            for _ in changes_to(Path(self._name), stop):
                self._files_changed.set()
