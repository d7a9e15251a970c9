"""Findings about the cycles themselves: whether they run, when, and what they log."""

from collections.abc import Iterator
from datetime import datetime

from negotop.explain.story import Scene
from negotop.model import Cycle, Finding, squeeze
from negotop.words import clock, count, matches, span

USUAL_INTERVAL = 60
USUAL_DELAY = 20
LONG = 10 * USUAL_INTERVAL


def collector_down(scene: Scene) -> Iterator[Finding]:
    if scene.cycle.state == "aborted":
        text = (
            "The negotiator cannot get ads from the collector, so the cycle is aborted and nobody is matched. "
            "Running jobs go on. Check that condor_collector is up and reachable; the CollectorLog says more."
        )
        evidence = (*scene.cycle.trouble, *_lines(scene.cycle, last=True))
        yield Finding("collector-down", None, text, "observed", "fault", evidence)


def cycle_delay(scene: Scene) -> Iterator[Finding]:
    cycle, memory, pause = scene.cycle, scene.memory, scene.pause
    if pause is None or not cycle.matches or not cycle.start or not memory.start:
        return
    interval = scene.setting("NEGOTIATOR_INTERVAL") or USUAL_INTERVAL
    delay = scene.setting("NEGOTIATOR_CYCLE_DELAY")
    if delay is None:  # the log does not give it, but no pause is ever shorter
        shortest = memory.shortest_pause
        delay = pause if shortest and abs(pause - shortest) < 1 and pause < USUAL_DELAY - 1 else USUAL_DELAY
        if shortest is not None and shortest < delay - 1:
            return
    called_early = (cycle.start - memory.start).total_seconds() < interval - 1
    if called_early and delay > 5 and abs(pause - delay) < 1:
        text = (
            f"The {matches(len(cycle.matches))} of this cycle had to wait for it. A submission calls a cycle at once, "
            f"but never sooner than {span(delay)} after the last one ended, here at {clock(memory.end)}. Jobs queued "
            "just after that cycle began sat out the gap. NEGOTIATOR_CYCLE_DELAY sets it."
        )
        yield Finding("cycle-delay", None, text, "inferred", "info", _lines(cycle))


def long_interval(scene: Scene) -> Iterator[Finding]:
    cycle, memory, pause = scene.cycle, scene.memory, scene.pause
    if pause is None or pause < LONG or not cycle.start or _is_summer_time(cycle.start, pause, memory.pause):
        return
    interval = scene.setting("NEGOTIATOR_INTERVAL")
    if interval is None:
        advice = "Check NEGOTIATOR_INTERVAL, and whether the negotiator was down."
    elif interval >= LONG:
        advice = f"NEGOTIATOR_INTERVAL is {interval:g} s; the default is {USUAL_INTERVAL}."
    else:
        advice = f"NEGOTIATOR_INTERVAL is {interval:g} s, so it was down or the log has a gap."
    text = (
        f"Cycles are {span(pause)} apart, not the usual minute. Nothing is matched or preempted between them, "
        f"whatever the policy says. {advice}"
    )
    yield Finding("long-interval", None, text, "observed", "fault", _lines(cycle))


def stopped(latest: Cycle, silent_for: float) -> Finding | None:
    """For a log that is being followed: no cycle has come for much too long."""
    interval = latest.settings.get("NEGOTIATOR_INTERVAL", "")
    if silent_for < max(LONG, 2 * int(interval) if interval.isdecimal() else 0):
        return None
    text = (
        f"Cycles have stopped: none since {clock(latest.start)}, where a minute apart is usual. Nothing new is "
        "matched meanwhile. If this is the current log, check that condor_negotiator is running."
    )
    return Finding("long-interval", None, text, "observed", "fault", _lines(latest, last=True))


def _is_summer_time(start: datetime, pause: float, usual: float | None) -> bool:
    """Log times are local, so when the clocks go forward an ordinary pause looks an hour longer."""
    in_the_night = start.weekday() >= 4 and start.hour <= 4 and start.month in (3, 4, 9, 10)
    return in_the_night and 3600 <= pause < 3600 + LONG and (usual or 0) < LONG


def reasons_not_logged(scene: Scene) -> Iterator[Finding]:
    cycle = scene.cycle
    if cycle.reasons_logged:
        return
    failed = [turn for turn in cycle.turns if turn.tried > turn.matched]
    boasts = [line for turn in failed for line in turn.evidence if "got all it wants" in line]
    requests = sum(turn.tried - turn.matched for turn in failed)
    loss = f"{count(requests, 'request')} failed" if failed else "requests that fail do so"
    text = f"D_MATCH is off, so {loss} with no reason logged" + ', and "got all it wants" is not true' * bool(boasts)
    text += ". Set NEGOTIATOR_DEBUG = D_MATCH D_FULLDEBUG, or give negotop the MatchLog too."
    evidence = tuple(boasts or (line for turn in failed for line in turn.evidence[:1]))[:4] or _lines(cycle)
    yield Finding("reasons-not-logged", None, text, "observed", "warning", evidence)


def _lines(cycle: Cycle, last: bool = False) -> tuple[str, ...]:
    text = cycle.text
    line = text[text.rfind("\n") :] if last else text[1:1000].partition("\n")[0]
    return (squeeze(line),) if text else ()
