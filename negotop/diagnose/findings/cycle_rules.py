"""Findings about the cycles themselves: whether they run, when, and what they log."""

from collections.abc import Iterator, Mapping

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.findings.log_lines import first_line, last_line
from negotop.diagnose.timing import LONG, USUAL_INTERVAL, pause_set_by
from negotop.model.codes import Basis, Code, Level, Origin, State
from negotop.model.concluded import Finding
from negotop.model.observed import Cycle
from negotop.readable import clock, count, matches, span, stamp

_USUAL_DELAY = 20
_HALF_A_DAY = 12 * 3600
_MANY = 10  # matches; nearly every cycle of a quiet pool has a few that waited


def collector_down(view: CycleView) -> Iterator[Finding]:
    cycle = view.cycle
    if cycle.state is not State.ABORTED:
        return
    yield Finding(
        code=Code.COLLECTOR_DOWN,
        text=(
            "The negotiator cannot get ads from the collector, so the cycle is aborted and "
            "nobody is matched. Running jobs go on. Check that condor_collector is up and "
            "reachable; the CollectorLog says more."
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
        evidence=(*cycle.trouble, *last_line(cycle)),
    )


def log_gap(view: CycleView) -> Iterator[Finding]:
    cycle, memory, gap = view.cycle, view.memory, view.timing.gap
    if gap is None or cycle.origin is not Origin.LOG:
        return
    yield Finding(
        code=Code.LOG_GAP,
        text=(
            f"negotop has no log for the {span(gap)} from {stamp(memory.end or memory.start)} to "
            f"{stamp(cycle.start)}, so any cycles in that time are missing from its totals. This "
            "does not mean that the negotiator stopped. A higher MAX_NUM_NEGOTIATOR_LOG keeps "
            "more of the log."
        ),
        basis=Basis.OBSERVED,
        level=Level.WARNING,
        evidence=first_line(cycle),
        figures={"seconds": gap},
    )


def cycle_delay(view: CycleView) -> Iterator[Finding]:
    cycle, timing = view.cycle, view.timing
    if timing.pause is None or timing.period is None or len(cycle.matches) < _MANY:
        return
    delay = _least_gap(view, timing.pause)
    called_early = timing.period < (timing.interval or USUAL_INTERVAL) - 1
    if not called_early or delay is None or delay <= 5 or abs(timing.pause - delay) >= 1:
        return
    yield Finding(
        code=Code.CYCLE_DELAY,
        text=(
            f"The {matches(len(cycle.matches))} of this cycle had to wait for it. A submission "
            f"calls a cycle at once, but never sooner than {span(delay)} after the last one "
            f"ended, here at {clock(view.memory.end)}. Jobs queued just after that cycle began "
            "sat out the gap. NEGOTIATOR_CYCLE_DELAY sets it."
        ),
        basis=Basis.INFERRED,
        evidence=first_line(cycle),
        figures={"matches": len(cycle.matches), "delay": delay},
    )


def _least_gap(view: CycleView, pause: float) -> float | None:
    """NEGOTIATOR_CYCLE_DELAY. The log does not give it, but no pause is ever shorter."""
    known = view.setting("NEGOTIATOR_CYCLE_DELAY")
    shortest = view.memory.shortest_pause
    if known is not None:
        return known
    if shortest is None or shortest >= _USUAL_DELAY - 1:
        return _USUAL_DELAY
    if abs(pause - shortest) < 1 and pause < _USUAL_DELAY - 1:
        return pause
    return None


def long_interval(view: CycleView) -> Iterator[Finding]:
    pause, interval = view.timing.pause, view.timing.interval
    if pause is None or pause < LONG:
        return
    if interval is None:
        advice = "Check NEGOTIATOR_INTERVAL, and whether the negotiator was down."
    elif interval >= LONG:
        advice = f"NEGOTIATOR_INTERVAL is {interval:g} s; the default is {USUAL_INTERVAL}."
    else:
        advice = f"NEGOTIATOR_INTERVAL is {interval:g} s, so it was down or the log has a gap."
    yield Finding(
        code=Code.LONG_INTERVAL,
        text=(
            f"Cycles are {span(pause)} apart, not the usual minute. Nothing is matched or "
            f"preempted between them, whatever the policy says. {advice}"
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
        evidence=first_line(view.cycle),
        figures={"seconds": pause, "interval": interval},
    )


def patience_for(settings: Mapping[str, str]) -> float | None:
    """After how many seconds cycles have surely stopped, if the knobs that pace them are known."""
    pause = pause_set_by(settings)
    if pause is None:
        return None
    return min(max(USUAL_INTERVAL, 5 * pause), max(LONG, 2 * pause))


def unrecorded(latest: Cycle, silent_for: float) -> Finding | None:
    """For a recording that should be growing. It cannot show which of two things has stopped."""
    if not stopped(latest, silent_for):
        return None
    return Finding(
        code=Code.LOG_GAP,
        text=(
            f"The recording has no cycle since {stamp(latest.start)}. Either the negotiator's "
            "cycles have stopped, or nothing is recording them; `negotop check` on the central "
            "manager tells which."
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
    )


def stopped(latest: Cycle, silent_for: float, patience: float | None = None) -> Finding | None:
    """For the current log: no cycle has come for much too long."""
    setting = latest.settings.get("NEGOTIATOR_INTERVAL", "")
    interval = int(setting) if setting.isdecimal() else None
    if silent_for < (patience or max(LONG, 2 * (interval or 0))):
        return None
    since = clock(latest.start) if silent_for < _HALF_A_DAY else stamp(latest.start)
    usual = f"NEGOTIATOR_INTERVAL is {interval} s" if interval else "a minute apart is usual"
    return Finding(
        code=Code.NEGOTIATOR_DOWN,
        text=(
            f"Cycles have stopped: none since {since}, where {usual}. Nothing new "
            "is matched meanwhile. If this is the current log, check that condor_negotiator is "
            "running."
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
        evidence=last_line(latest),
        figures={"interval": interval},
    )


def exited(latest: Cycle) -> Finding:
    return Finding(
        code=Code.NEGOTIATOR_DOWN,
        text=(
            f"The negotiator exited after its cycle at {clock(latest.start)}, and the log shows no "
            "restart. Nothing is matched without it. The MasterLog says why it ended."
        ),
        basis=Basis.OBSERVED,
        level=Level.FAULT,
        evidence=last_line(latest),
    )


def absent(trouble: str) -> Finding:
    """`trouble` is what came of asking the pool for its negotiator."""
    return Finding(
        code=Code.NEGOTIATOR_DOWN,
        text=(
            f"The negotiator seems to be down: {trouble}. Nothing is matched without it. The "
            "MasterLog on the central manager says whether it ended."
        ),
        basis=Basis.INFERRED,
        level=Level.FAULT,
    )


def reasons_not_logged(view: CycleView) -> Iterator[Finding]:
    cycle = view.cycle
    if cycle.reasons_logged:
        return
    failed = [turn for turn in cycle.turns if turn.tried > turn.matched]
    requests = sum(turn.tried - turn.matched for turn in failed)
    boasts = [line for turn in failed for line in turn.evidence if "got all it wants" in line]
    openings = [line for turn in failed for line in turn.evidence[:1]]

    loss = f"{count(requests, 'request')} failed" if failed else "requests that fail do so"
    text = f"D_MATCH is off, so {loss} with no reason logged"
    if boasts:
        text += ', and "got all it wants" is not true'
    text += ". Set NEGOTIATOR_DEBUG = D_MATCH D_FULLDEBUG, or give negotop the MatchLog too."
    yield Finding(
        code=Code.REASONS_NOT_LOGGED,
        text=text,
        basis=Basis.OBSERVED,
        level=Level.WARNING,
        evidence=tuple(boasts or openings)[:4] or first_line(cycle),
        figures={"requests": requests},
    )
