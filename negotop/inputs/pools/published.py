"""A cycle as far as the collector knows of it, for a machine that has no NegotiatorLog."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.classad.classads import Ad, number, string
from negotop.inputs.pools.accounts import FIGURES, KEPT
from negotop.model.codes import Origin
from negotop.model.observed import Cycle
from negotop.pool.reading import Reading, fill_in
from negotop.readable import clock, count, matches

_NEEDS_THE_LOG = "turns, single matches, rejections and their reasons need the NegotiatorLog"


class _Figures(NamedTuple):
    time: float
    duration: float
    matches: float
    rejections: float
    totalslots: float


def cycle_from(reading: Reading, negotiator: Ad, now: float) -> Cycle:
    """The negotiator publishes accounts after every cycle, but its own figures less often."""
    cycle = Cycle(
        start=datetime.fromtimestamp(reading.taken),
        origin=Origin.COLLECTOR,
        negotiator=string(negotiator, "name"),
        remarks=(_NEEDS_THE_LOG,),
    )
    published = [_figures(negotiator, age) for age in KEPT]
    for figures in published:
        if figures.time <= reading.taken <= figures.time + figures.duration:
            cycle = replace(
                cycle,
                duration=figures.duration,
                slots=int(figures.totalslots),
                reported=(int(figures.matches), int(figures.rejections)),
            )
    newest = published[0]
    if newest.time and not cycle.reported:
        remark = (
            "the negotiator last published figures for the cycle at "
            f"{clock(datetime.fromtimestamp(newest.time))}: {matches(newest.matches)}, "
            f"{count(newest.rejections, 'rejection')}; NEGOTIATOR_UPDATE_AFTER_CYCLE = true gives "
            "each cycle's"
        )
        cycle = replace(cycle, remarks=(_NEEDS_THE_LOG, remark))
    return fill_in(cycle, reading, now)


def _figures(negotiator: Ad, age: str) -> _Figures:
    values = {name: number(negotiator, f"lastnegotiationcycle{name}{age}") for name in FIGURES}
    return _Figures(**values)
