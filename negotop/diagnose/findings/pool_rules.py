"""Findings about what became of the pool's machines and of the jobs on them."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.findings.log_lines import lines_with, quote
from negotop.model.codes import Basis, Code, Idle, Level, Verdict
from negotop.model.concluded import Finding
from negotop.model.names import SEVERAL_USERS
from negotop.model.observed import Match
from negotop.readable import agree, count, listing, number, short

_SHRUNK = 0.8  # of its size
_IN_A_ROW = 3  # cycles
_NEWS = 1800  # seconds, after which the smaller size is the usual one
_TO = "to:"  # begins the name of a figure for one winner


def usual_size(view: CycleView) -> float | None:
    """What the next cycle's size is to be held against."""
    size, before = _size(view), view.memory.size
    if size is None or before is None:
        return before if size is None else size
    run = view.memory.runs.get(Code.POOL_SHRANK, {}).get("")
    is_stale = run and (run.lasted is None or run.lasted >= _NEWS)
    if _has_shrunk(view, size, before):
        return size if is_stale else before
    # It comes down slowly, so that machines lost over several cycles add up.
    seconds = max(0, view.timing.period or _NEWS)
    return max(size, before - (before - size) * min(1, seconds / _NEWS))


def _has_shrunk(view: CycleView, size: float, before: float) -> bool:
    swing = view.cycle.capacity.swing if view.cycle.capacity else 0
    return size + swing < before * _SHRUNK


def recent_sizes(view: CycleView) -> tuple[float, ...]:
    size = _size_in_this_cycle(view)
    return view.memory.sizes if size is None else (*view.memory.sizes, size)[-_IN_A_ROW:]


def _size(view: CycleView) -> float | None:
    """A busy pool looks smaller while its new slots' ads are on their way to the collector."""
    return None if _size_in_this_cycle(view) is None else max(recent_sizes(view))


def _size_in_this_cycle(view: CycleView) -> float | None:
    """The number of slots is no measure, since dynamic ones come and go."""
    cycle = view.cycle
    if cycle.weight is not None:
        return cycle.weight if cycle.complete else None
    return cycle.capacity.cores.total if cycle.capacity else None


def pool_shrank(view: CycleView) -> Iterator[Finding]:
    size, before = _size(view), view.memory.size
    if size is None or before is None or not _has_shrunk(view, size, before):
        return
    text = f"The pool shrank from {view.weight(round(before))} to {number(size)}."
    if view.groups:
        text += " Dynamic quotas shrink with it."
    yield Finding(
        code=Code.POOL_SHRANK,
        text=f"{text} Machines have stopped, or no longer reach the collector.",
        basis=Basis.OBSERVED,
        level=Level.WARNING,
        evidence=lines_with(view.cycle, "assigning group quotas from", "slotWeightTotal"),
        figures={"before": round(before), "now": size},
    )


def evicted(view: CycleView) -> Iterator[Finding]:
    losses: dict[str, list[Match]] = {}
    for match in view.cycle.matches:
        if match.preempted:
            losses.setdefault(match.preempted, []).append(match)
    for victim, matches in losses.items():
        winners = Counter(f"{_TO}{match.submitter or 'others'}" for match in matches)
        figures = {"jobs": len(matches), **winners}
        yield Finding(
            code=Code.EVICTED,
            subject=victim,
            text=_evictions(victim, figures),
            basis=Basis.OBSERVED,
            evidence=quote(view.cycle, *matches[:1]),
            figures=dict(figures),
        )


def evictions_added(earlier: Finding, later: Finding) -> Finding:
    """For a period: all the losses in it, and not just the last cycle's."""
    names = {**earlier.figures, **later.figures}
    totals = {
        name: (earlier.figures.get(name) or 0) + (later.figures.get(name) or 0) for name in names
    }
    return replace(later, text=_evictions(later.subject or "", totals), figures=dict(totals))


def _evictions(victim: str, figures: Mapping[str, float]) -> str:
    names = sorted((name for name in figures if name != "jobs"), key=lambda name: -figures[name])
    winners = [short(name.removeprefix(_TO)) for name in names]
    if len(names) > 1:
        winners = [
            f"{who} ({number(figures[name])})" for who, name in zip(winners, names, strict=True)
        ]
    # Such a match names neither the jobs that make room for it nor their owners.
    if victim == SEVERAL_USERS or victim.endswith(" dslots"):
        loss = f"Running jobs were preempted on {count(figures['jobs'], 'partitionable slot')} for"
    else:
        loss = f"{short(victim)} lost {count(figures['jobs'], 'running job')} by preemption to"
    return f"{loss} {listing(winners)}. A job is evicted once its retirement time is over."


def draining(view: CycleView) -> Iterator[Finding]:
    capacity = view.cycle.capacity
    if not capacity or Idle.DRAINING not in capacity.cores.idle or not capacity.backlogs:
        return
    drains = {
        machine.name: portion.detail
        for machine in capacity.machines
        for portion in machine.portions
        if portion.cause is Idle.DRAINING
    }
    cores = capacity.cores.idle[Idle.DRAINING]
    text = (
        f"{count(cores, 'core')} {agree(cores, 'are')} idle while jobs wait, because "
        f"{listing(list(drains), 2)} {agree(len(drains), 'are')} draining"
    )
    [first, *others] = drains.values()
    yield Finding(
        code=Code.DRAINING,
        text=f"{text} ({first})." if first and not others else f"{text}.",
        basis=Basis.INFERRED,
        figures={"cores": cores, "machines": len(drains)},
    )


def pool_full(view: CycleView) -> Iterator[Finding]:
    if view.cycle.was_full:
        yield Finding(
            code=Code.POOL_BUSY,
            text=(
                "The pool is full: the submitters that have idle jobs already hold all of it, and "
                "preemption is off. So nobody got a turn, and the log names nobody."
            ),
            basis=Basis.INFERRED,
            evidence=lines_with(view.cycle, "Halting negotiation"),
        )


def offline(view: CycleView, story: Story) -> Iterator[Finding]:
    if not story.matched_offline or any(
        each.verdict is Verdict.OFFLINE for each in story.diagnoses.values()
    ):
        return
    slots = count(story.matched_offline, "offline slot")
    yield Finding(
        code=Code.OFFLINE,
        subject=story.name,
        text=(
            f"{short(story.name)} got a match to {slots}. That starts no job: it only asks for the "
            "machine to be woken, as condor_rooster does."
        ),
        basis=Basis.OBSERVED,
        figures={"matches": story.matched_offline},
    )
