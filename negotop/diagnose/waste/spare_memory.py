"""How much of a job's memory is spare, and how many idle cores that is to blame for.

The `over-requesting` finding applies this to the pool as it is, and `usage --waste` to its past.
"""

from typing import NamedTuple

from negotop.classad.classads import Ad, number
from negotop.pool.slot_ads import refilled

_FAIR = 2  # a request of up to so many times the job's peak is blamed for nothing


def spare(asked: float, used: float) -> float:
    """In MB. A `used` of 0 means that it was not measured."""
    return max(0, asked - _FAIR * used) if used else 0


def peak(slot: Ad, by_the_queue: float) -> float:
    """Of a running job, in MB. Its slot's figure is fresher; the queue's is rounded up."""
    return max(number(slot, "memoryusage"), by_the_queue)


def part_wanted(blamed: float, waiting: float) -> float:
    """Of the cores that are blamed on anyone, no more count than the waiting jobs ask for."""
    return min(1, waiting / blamed) if blamed else 0


class Host(NamedTuple):
    """A partitionable slot, as it is with no job on it."""

    cores: float
    memory: float  # MB

    @classmethod
    def of(cls, parent: Ad, children: list[Ad]) -> "Host":
        whole = refilled(parent, children)
        return cls(number(whole, "cpus"), number(whole, "memory"))

    def blame_for_each_megabyte(self, stranded: float, all_spare: float) -> float:
        """In cores. The spare memory would serve stranded ones at the host's ratio of the two."""
        if not all_spare or not self.memory:
            return 0
        return min(stranded / all_spare, self.cores / self.memory)
