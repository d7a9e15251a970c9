"""The outcome across the values of one setting."""

from collections.abc import Sequence
from statistics import median

from negotop.model.aims import Aim, Measure
from negotop.model.comparison import Comparison
from negotop.model.record import Record


class Attempt(Record, frozen=True, kw_only=True):
    """The runs with one value."""

    value: float | None  # None for today's, if that is not set
    label: str
    is_today: bool = False
    is_in_range: bool = True
    figures: tuple[float, ...]  # of the aim, else how busy the pool is; one from each run
    is_a_lower_bound: bool = False  # a wait, where most jobs still wait at the end
    runs_meeting: int | None = None  # None with no aim
    meets: bool | None = None  # by the median
    busy: float
    running: dict[str, float]  # mean cores, by group and submitter
    scatter: float  # the most that one of those differs between the runs

    @property
    def figure(self) -> float | None:
        return median(self.figures) if self.figures else None


class Search(Record, frozen=True, kw_only=True):
    setting: str
    aim: Aim | None
    given: Sequence[str]  # the changes that hold in every run
    attempts: list[Attempt]  # by value, with today's
    best: Attempt | None = None  # of those in the range that meet the aim, the nearest to today's
    surest: Attempt | None = None  # the same, of those that meet it in every run
    closest: Attempt | None = None  # to the aim, if none meets it
    comparison: Comparison  # of today's with the best, or else with itself
    deployment: Sequence[str] = ()  # how to make the best real
    hindrance: Sequence[str] = ()  # what stands in the way, if none meets it

    @property
    def measure(self) -> Measure:
        return self.aim.measure if self.aim else Measure.BUSY

    @property
    def today(self) -> Attempt:
        return next(each for each in self.attempts if each.is_today)

    @property
    def needs_a_change(self) -> bool:
        return self.best is not None and not self.today.meets
