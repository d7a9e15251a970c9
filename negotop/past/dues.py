"""What each submitter is due at one moment: as much of what it wants as its share allows."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from negotop.model.names import ROOT

SHORT = 0.9  # of what is due
Who = TypeVar("Who")


class Demand(NamedTuple):
    cores: float  # or slot weight: running and waiting, up to any ceiling
    priority: float


def shared_out(room: float, demands: Mapping[Who, Demand]) -> dict[Who, float]:
    """In inverse proportion to priority. What one does not want goes to the others."""
    weight = sum(1 / demand.priority for demand in demands.values())
    dues = {}
    for name in sorted(demands, key=lambda name: demands[name].cores * demands[name].priority):
        cores, priority = demands[name]
        dues[name] = min(cores, room / max(1, weight * priority))
        room -= dues[name]
        weight -= 1 / priority
    return dues


def is_short(held: float, due: float) -> bool:
    """By a whole core, and by more than the turnover of jobs accounts for."""
    return held <= due - 1 and held < due * SHORT


def lineage(group: str) -> Iterator[str]:
    """A lower-cased group, then each that it is in. No named group counts as being in the root."""
    while group:
        yield group
        group = "" if group == ROOT else group.rpartition(".")[0]
