"""Concurrency limits: named counters, such as licences, that running jobs use up."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config


def wanted_limits(job: Ad) -> str:
    return job.get("concurrencylimits", "").lower()


def depends_on_slot(job: Ad) -> bool:
    return "concurrencylimits" in job and not syntax.is_literal(job["concurrencylimits"])


@lru_cache(maxsize=1024)
def parse_limits(limits: str) -> tuple[tuple[str, float], ...]:
    """ "matlab, db:3" is one of matlab and three of db."""
    pairs = []
    for item in limits.lower().replace(",", " ").split():
        name, _, amount = item.partition(":")
        pairs.append(
            (name, (float(amount) if amount.replace(".", "", 1).isdecimal() else 0) or 1.0)
        )
    return tuple(pairs)


class Full(NamedTuple):
    """A limit that has no room for a job."""

    name: str
    knob: str  # that sets it
    most: float
    before: float  # in use when the cycle began
    taken: float  # during it
    needed: float


class ConcurrencyLimits:
    def __init__(self, config: Config, held: Iterable[tuple[str, int]]) -> None:
        """`held` has the limits of claimed slots, each with the number of those."""
        self._config = config
        self._in_use: defaultdict[str, float] = defaultdict(float)
        self._maximums: dict[str, float] = {}
        # The names that have stopped requests since one last got through.
        self.stopped: set[str] = set()
        for limits, slots in held:
            self.take(limits, slots)
        self._before = self._in_use.copy()

    def take(self, limits: str, times: int = 1) -> None:
        for name, amount in parse_limits(limits):
            self._in_use[name] += amount * times

    def allow(self, limits: str) -> bool:
        for name, amount in parse_limits(limits):
            if self._in_use[name] + amount > self.maximum(name):
                self.stopped.add(name)
                return False
        return True

    def full(self, limits: str) -> tuple[Full, ...]:
        before, now = self._before, self._in_use
        return tuple(
            Full(name, self._knob_of(name), most, before[name], now[name] - before[name], amount)
            for name, amount in parse_limits(limits)
            if now[name] + amount > (most := self.maximum(name))
        )

    def maximum(self, name: str) -> float:
        if name not in self._maximums:
            self._maximums[name] = self._config.optional_number(self._knob_of(name)) or 0
        return self._maximums[name]

    def _knob_of(self, name: str) -> str:
        family = [knobs.LIMIT_SET_PREFIX + name.rpartition(".")[0]] if "." in name else []
        in_turn = map(str.upper, [f"{name}_LIMIT", *family, "CONCURRENCY_LIMIT_DEFAULT"])
        return next(knob for knob in in_turn if self._config.optional_number(knob) is not None)

    def reason(self) -> str:
        return f"concurrency limit {', '.join(sorted(self.stopped))} reached"

    def reached(self) -> dict[str, str]:
        """The maximum of each limit that a request asked about, by its knob."""
        return {f"{name.upper()}_LIMIT": f"{maximum:g}" for name, maximum in self._maximums.items()}
