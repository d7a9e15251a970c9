"""Cycles as far as the collector knows of them, for a machine that has no NegotiatorLog."""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from threading import Event

from negotop.explain.explainer import explain
from negotop.explain.story import Memory
from negotop.inputs.pools.accounts import FIGURES, KEPT
from negotop.inputs.pools.watcher import LivePool
from negotop.model import Cycle
from negotop.pipeline.history import Status, Update
from negotop.pool.classads import Ad, number
from negotop.pool.reading import Reading, fill_in
from negotop.words import clock, count, matches

NEEDS_THE_LOG = "turns, single matches, rejections and their reasons need the NegotiatorLog"
_USUAL_PAUSE = 20.0


def collector_updates(pool: LivePool, stop: Event) -> Iterator[Update]:
    memory, latest, asked = Memory(), None, 0.0
    try:
        while not stop.is_set():
            settings = pool.reading.settings if pool.reading else {}
            gap = settings.get("NEGOTIATOR_CYCLE_DELAY", "")  # no two cycles are closer than this
            if not pool.busy and time.monotonic() - asked >= (max(2, int(gap)) if gap.isdecimal() else _USUAL_PAUSE):
                asked = time.monotonic()
                pool.ask()
            cycles = []
            if (reading := pool.reading) and reading.taken != latest:
                latest = reading.taken
                cycle, memory = explain(cycle_from(reading, pool.figures, time.time()), memory, pool.analyst)
                cycles.append(cycle)
            yield Update(Status("LIVE", pool.name, latest, problem=pool.problem), cycles)
            stop.wait(0.25)
    finally:
        pool.close()


def cycle_from(reading: Reading, negotiator: Ad, now: float) -> Cycle:
    """The negotiator publishes accounts after every cycle, but its own figures only every few minutes."""
    cycle = Cycle(datetime.fromtimestamp(reading.taken), origin="collector", remarks=(NEEDS_THE_LOG,))
    published = [[number(negotiator, f"lastnegotiationcycle{name}{n}") for name in FIGURES] for n in KEPT]
    for start, duration, made, refused, slots in published:
        if start <= reading.taken <= start + duration:
            cycle = replace(cycle, duration=duration, slots=int(slots), reported=(int(made), int(refused)))
    start, _, made, refused, _ = published[0]
    if start and not cycle.reported:
        remark = (
            f"the negotiator last published figures for the cycle at {clock(datetime.fromtimestamp(start))}: "
            f"{matches(made)}, {count(refused, 'rejection')}; NEGOTIATOR_UPDATE_AFTER_CYCLE = true gives each cycle's"
        )
        cycle = replace(cycle, remarks=(NEEDS_THE_LOG, remark))
    return fill_in(cycle, reading, now)
