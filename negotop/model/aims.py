"""What a search for a setting aims at."""

import re
from enum import StrEnum

from negotop.errors import UsageError, suggest
from negotop.model.comparison import Tally
from negotop.model.names import WHOLE_POOL
from negotop.model.record import Record
from negotop.readable import UNITS, count, roughly, short, span

_AIM = re.compile(r"\s*([a-z]+)\s*(?::\s*(.+?)\s*)?([<>]=)\s*(\d{1,12}(?:\.\d+)?|\.\d+)\s*(\S*)\s*")
_LONG = 10 * 3600  # seconds; a tenth of an hour is too coarse for less
_FORMS = "'running:NAME>=6.5', 'share:NAME>=30%', 'wait:NAME<=20m' or 'busy>=90%', in quotes"


class Measure(StrEnum):
    RUNNING = "running"  # mean cores
    SHARE = "share"  # of the pool
    WAIT = "wait"  # the median, in seconds
    BUSY = "busy"  # the part of the pool

    def of(self, tally: Tally, hours: float) -> float | None:
        if self is Measure.WAIT:
            return tally.wait_median
        return tally.used / hours if self is Measure.RUNNING else tally.busy or 0

    def show(self, figure: float | None) -> str:
        if figure is None:
            return "-"
        if self is Measure.WAIT:
            return f"{figure / 60:.0f} min" if 120 <= figure < _LONG else span(figure)
        return roughly(figure) if self is Measure.RUNNING else f"{figure:.1%}"

    def in_words(self, figure: float | None) -> str:
        return self.show(figure) + " cores" * (self is Measure.RUNNING)


class Aim(Record, frozen=True, kw_only=True):
    measure: Measure
    name: str = WHOLE_POOL
    at_least: bool = True
    figure: float

    def shortfall(self, figure: float | None) -> float:
        """Not above 0 if it is met."""
        if figure is None:
            return float("inf")
        return self.figure - figure if self.at_least else figure - self.figure

    def is_met_by(self, figure: float | None, is_a_lower_bound: bool) -> bool:
        return self.shortfall(figure) <= 0 and (self.at_least or not is_a_lower_bound)

    @property
    def wants_more(self) -> bool:
        """Whether it is met by running more of its jobs, or sooner."""
        return self.at_least != (self.measure is Measure.WAIT)

    @property
    def in_words(self) -> str:
        bound, who = "at least" if self.at_least else "at most", short(self.name)
        match self.measure:
            case Measure.RUNNING:
                return f"{who} runs {bound} {count(self.figure, 'core')} on average"
            case Measure.SHARE:
                return f"{who} has {bound} {self.figure * 100:g}% of the pool"
            case Measure.WAIT:
                return f"the median wait of {who} is {bound} {span(self.figure)}"
        return f"the pool is {bound} {self.figure * 100:g}% busy"


def parse_aim(text: str) -> Aim:
    found = _AIM.fullmatch(text.lower().replace("≥", ">=").replace("≤", "<="))
    if not found:
        raise UsageError(f"`{text}` is not an aim; write one like {_FORMS}")
    word, name, operator, amount, unit = found.groups()
    if word not in list(Measure):
        hint = suggest(word, Measure) or f"; write one like {_FORMS}"
        raise UsageError(f"`{text}` is not an aim{hint}")
    measure = Measure(word)
    if (measure is Measure.BUSY) == bool(name):
        raise UsageError(f"`{text}` is not an aim: `busy` takes no name, and the others need one")
    return Aim(
        measure=measure,
        name=name or WHOLE_POOL,
        at_least=operator == ">=",
        figure=_figure(measure, float(amount), unit),
    )


def _figure(measure: Measure, amount: float, unit: str) -> float:
    if measure is Measure.WAIT:
        if unit not in UNITS and (unit or amount):
            raise UsageError("an aim for a wait needs a unit, as in 90s, 20m or 2h")
        return amount * UNITS.get(unit, 1)
    if measure is Measure.RUNNING:
        if unit:
            raise UsageError("`running` is a number of cores; for a part of the pool, use `share`")
        return amount
    part = amount / 100 if unit == "%" else amount
    if unit not in ("%", "") or part > 1:
        raise UsageError(f"`{measure}` is a part of the pool, such as 30%")
    return part
