"""A service's vitals as Prometheus metrics. What is unknown has no sample."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from negotop import __version__, limits
from negotop.model.capacity import Capacity, ResourceUse
from negotop.model.causes import (
    Cause,
    Gate,
)
from negotop.model.changes import ChangeKind
from negotop.model.codes import Idle, Level, Scope, State
from negotop.model.concluded import Explained, jobs_by_cause
from negotop.model.monitoring import Part, Tally, Vitals
from negotop.model.names import WHOLE_POOL
from negotop.model.observed import StartsSeen
from negotop.model.series import Sample
from negotop.past.sampling import samples_of
from negotop.readable import printable

OTHERS = "<others>"
_CAUSES = [cause for cause in Cause if cause.gate is not Gate.QUEUE]
_FIGURES = {
    "running_cores": ("held", "Cores that run its jobs; without the pool, slot weight."),
    "due_cores": ("due", "As much of what it wants as its quota or share allows."),
    "wanted_cores": ("wanted", "Cores of its running and waiting jobs."),
    "waiting_jobs": ("waiting", "Its jobs that wait for a match."),
}
Label = TypeVar("Label", bound=str)
Rows = Iterable[tuple[tuple[str, ...], float | None]]


class Metrics(Collector):
    def __init__(self, vitals: Callable[[], Vitals], most_names: int) -> None:
        self._vitals = vitals
        self._most_names = most_names

    def collect(self) -> Iterator[Metric]:
        return (metric for metric in self._all(self._vitals()) if metric.samples)

    def _all(self, vitals: Vitals) -> Iterator[Metric]:
        yield from _own_health(vitals)
        yield _single("cycle_age_seconds", "Since the last cycle ended.", vitals.cycle_age)
        if vitals.tally:
            is_watching = vitals.cycle_age is not None and vitals.parts.get(Part.LOG, True)
            yield from _counters(vitals.tally, has_the_log=Part.LOG in vitals.parts)
            if Part.POOL in vitals.parts:
                yield from _expected_starts(vitals.tally.expected_starts)
                changes = _with_zeros(vitals.tally.changes, ChangeKind)
                yield _counter("changes", "Changes to the pool, by kind.", ["kind"], changes)
            yield from _findings(vitals.tally, is_watching)
        if vitals.latest and vitals.counts_waiting:
            yield from _waiting(jobs_by_cause(vitals.latest.waiting), vitals.waiting_is_exact)
        if vitals.latest:
            yield from _of_a_cycle(vitals.latest, self._most_names)


def _gauge(name: str, text: str, labels: list[str], rows: Rows) -> Metric:
    return _filled(GaugeMetricFamily(f"negotop_{name}", text, labels=labels), rows)


def _counter(name: str, text: str, labels: list[str], rows: Rows) -> Metric:
    return _filled(CounterMetricFamily(f"negotop_{name}", text, labels=labels), rows)


def _single(name: str, text: str, value: float | None) -> Metric:
    return _gauge(name, text, [], [((), value)])


def _filled(family: GaugeMetricFamily | CounterMetricFamily, rows: Rows) -> Metric:
    for labels, value in rows:
        if value is not None:
            family.add_metric(list(map(printable, labels)), value)
    return family


def _with_zeros(amounts: Mapping[Label, float], usual: Iterable[Label]) -> Rows:
    """A series that is there from the start shows its first rise to `rate`."""
    return [((key,), amounts.get(key, 0)) for key in dict.fromkeys([*usual, *amounts])]


def _own_health(vitals: Vitals) -> Iterator[Metric]:
    yield _gauge("build_info", "The version of negotop.", ["version"], [((__version__,), 1)])
    parts = [((part,), works) for part, works in vitals.parts.items()]
    yield _gauge("part_up", "Whether negotop can use this part just now.", ["part"], parts)
    yield _single("ready", "Whether the log's history has been read.", vitals.tally is not None)
    yield _single("recording_size_bytes", "The size of the recording.", vitals.recording_bytes)


def _counters(tally: Tally, has_the_log: bool) -> Iterator[Metric]:
    cycles = _with_zeros(tally.cycles, (State.FINISHED, State.ABORTED, State.PARTIAL))
    yield _counter("cycles", "Negotiation cycles, by how they ended.", ["state"], cycles)
    if not has_the_log:
        return
    yield _counter("matches", "Matches made.", [], [((), tally.matches)])
    yield _counter("preemptions", "Matches that displaced a job.", [], [((), tally.preemptions)])
    rejections = _with_zeros(tally.rejections, _CAUSES)
    yield _counter("rejections", "Rejections that were logged, by cause.", ["cause"], rejections)


def _expected_starts(starts: StartsSeen) -> Iterator[Metric]:
    rows = [(("started",), starts.started), (("missed",), starts.missed)]
    text = "Jobs that the engine expected to start in the next cycle, by what came of it."
    yield _counter("expected_starts", text, ["result"], rows)


def _findings(tally: Tally, is_watching: bool) -> Iterator[Metric]:
    kinds = Counter((each.code, each.level, each.scope) for each in tally.troubles)
    text = "Warnings and faults that hold now: one for each submitter, group or machine."
    yield _gauge("findings", text, ["code", "level", "scope"], kinds.items())
    levels = {level for _, level, scope in kinds if scope is Scope.POOL}
    health = 2 if Level.FAULT in levels else int(Level.WARNING in levels)
    text = "0 if nothing is wrong with the pool, 1 for a warning, 2 for a fault."
    yield _single("pool_status", text, health if levels or is_watching else None)


def _waiting(waiting: Mapping[Cause, int], is_exact: bool) -> Iterator[Metric]:
    rows = _with_zeros(waiting, _CAUSES)
    yield _gauge("waiting_jobs", "Jobs that wait for a match, by cause.", ["cause"], rows)
    text = "0 if more jobs may wait: a log shows only those that were tried."
    yield _single("waiting_jobs_exact", text, is_exact)


def _of_a_cycle(explained: Explained, most_names: int) -> Iterator[Metric]:
    cycle = explained.cycle
    yield _single("cycle_duration_seconds", "How long the last cycle took.", cycle.duration)
    if cycle.capacity:
        yield from _capacity(cycle.capacity)
    samples = samples_of(explained)
    del samples[WHOLE_POOL]
    groups = {name: each for name, each in samples.items() if each.is_group}
    submitters = {name: each for name, each in samples.items() if not each.is_group}
    yield from _by_name("group", _largest(groups, most_names))
    named = _largest(submitters, most_names)
    others = [each for name, each in submitters.items() if name not in named]
    yield from _by_name("submitter", named | ({OTHERS: _added_up(others)} if others else {}))
    priorities = [((name,), each.priority) for name, each in named.items()]
    text = "Its effective priority; lower is better."
    yield _gauge("submitter_priority", text, ["submitter"], priorities)
    left_out = [
        (("group",), max(0, len(groups) - most_names)),
        (("submitter",), len(others)),
    ]
    text = "Names past --top, with no series of their own."
    yield _gauge("names_left_out", text, ["kind"], left_out)


def _capacity(capacity: Capacity) -> Iterator[Metric]:
    text = "Between the reading of the slots and the last cycle."
    yield _single("slots_age_seconds", text, capacity.age)
    yield from _resource("cores", "Cores", capacity.cores)
    yield from _resource("gpus", "GPUs", capacity.gpus)
    yield from _resource("memory_bytes", "Bytes of memory", capacity.memory, limits.MB)


def _resource(name: str, called: str, use: ResourceUse, unit: int = 1) -> Iterator[Metric]:
    yield _single(f"pool_{name}", f"{called} in the pool.", use.total * unit)
    yield _single(f"running_{name}", f"{called} that running jobs hold.", use.running * unit)
    idle = _with_zeros({cause: amount * unit for cause, amount in use.idle.items()}, Idle)
    yield _gauge(f"idle_{name}", f"{called} that no running job holds, by cause.", ["cause"], idle)


def _largest(samples: dict[str, Sample], most: int) -> dict[str, Sample]:
    """By what they hold or are due, so that nobody is left out for getting nothing."""

    def size(name: str) -> tuple[float, float]:
        sample = samples[name]
        return max(sample.held or 0, sample.due or 0), sample.waiting or 0

    return {name: samples[name] for name in sorted(sorted(samples), key=size, reverse=True)[:most]}


def _added_up(samples: list[Sample]) -> Sample:
    def total(field: str) -> float | None:
        known = [getattr(each, field) for each in samples if getattr(each, field) is not None]
        return sum(known) if known else None

    waiting = total("waiting")
    return Sample(
        held=total("held"),
        due=total("due"),
        wanted=total("wanted"),
        waiting=None if waiting is None else int(waiting),
    )


def _by_name(kind: str, samples: dict[str, Sample]) -> Iterator[Metric]:
    for suffix, (field, text) in _FIGURES.items():
        rows = [((name,), getattr(each, field)) for name, each in samples.items()]
        yield _gauge(f"{kind}_{suffix}", text, [kind], rows)
    shortfalls = [
        ((name, each.short), (each.due or 0) - (each.held or 0))
        for name, each in samples.items()
        if each.short
    ]
    text = "How far it is below its due, and why; only while it is."
    yield _gauge(f"{kind}_shortfall_cores", text, [kind, "cause"], shortfalls)
