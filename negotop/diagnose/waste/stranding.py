"""Finds the cores that spare memory stranded in the past, from where and when each job ran.

A history has no slot ads. So at moments all through the period, each machine is given the jobs that
ran on it then, and what it has left is held against the sizes of the jobs that waited.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from negotop.diagnose.waste.spare_memory import Host, part_wanted, spare
from negotop.model.usage import HOUR, Period
from negotop.past.coverage import seconds_in
from negotop.past.job_table import Array
from negotop.past.request_table import RunTable, WaitTable
from negotop.pool.slot_ads import children_by_parent, is_partitionable, name_of, parent_name
from negotop.pool.state import Pool

_MOMENTS = 400
_STATIC, _GONE = -1, -2  # in place of a host's number


class Stranding(NamedTuple):
    moment: float
    core_hours: Array  # by submitter, in the time that this moment stands for


class Machines:
    """The pool's partitionable slots, with the runs that each had."""

    def __init__(self, pool: Pool, runs: RunTable, slots: Sequence[str]) -> None:
        children = children_by_parent(pool.slots)
        parents = {name_of(slot): slot for slot in pool.slots if is_partitionable(slot)}
        self._hosts = [Host.of(slot, children.get(name, [])) for name, slot in parents.items()]
        numbers = dict.fromkeys(map(name_of, pool.slots), _STATIC)
        numbers |= {name: place for place, name in enumerate(parents)}
        of_slots = [numbers.get(parent_name(name), _GONE) for name in slots]
        self._host = np.array(of_slots, int)[runs.slot]
        self._runs = runs
        sizes = (np.nan_to_num(each).tolist() for each in (runs.memory, runs.memory_used))
        self._spare = np.array(list(map(spare, *sizes)), float)

    @property
    def is_placed(self) -> Array:
        """For each run, whether the pool still has its machine."""
        placed: Array = self._host != _GONE
        return placed

    def strandings(
        self, waits: WaitTable, periods: Sequence[Period], submitters: int
    ) -> Iterator[Stranding]:
        if not self._spare.any():
            return
        for moment, seconds in _moments_in(periods):
            owners, cores = self._blame_at(moment, waits)
            if cores.any():
                yield Stranding(moment, np.bincount(owners, cores, submitters) * seconds / HOUR)

    def _blame_at(self, moment: float, waits: WaitTable) -> tuple[Array, Array]:
        """For each job that ran then: its owner, and the cores that it stranded."""
        runs = self._runs
        running = np.flatnonzero((runs.start <= moment) & (moment < runs.end) & (self._host >= 0))
        host = self._host[running]
        cores, memory, all_spare = (
            np.bincount(host, np.nan_to_num(column[running]), len(self._hosts))
            for column in (runs.cores, runs.memory, self._spare)
        )
        queue = _Queue(waits, moment)
        blame = np.zeros(len(self._hosts))
        for place in np.flatnonzero(all_spare):
            whole = self._hosts[place]
            stranded = queue.strands(
                whole, whole.cores - cores[place], whole.memory - memory[place]
            )
            blame[place] = whole.blame_for_each_megabyte(stranded, all_spare[place])
        blamed = blame[host] * self._spare[running]
        return runs.owner[running], blamed * part_wanted(blamed.sum(), queue.cores)


class _Queue:
    """The jobs that waited at one moment. Each can be given room once."""

    def __init__(self, waits: WaitTable, moment: float) -> None:
        is_waiting = (waits.since <= moment) & (moment < waits.until)
        cores, memory = waits.cores[is_waiting], waits.memory[is_waiting]
        self.cores = float(cores.sum())
        # By the cores that they ask for, what they ask of memory; the least is last.
        self._sizes = {
            size: np.sort(memory[cores == size])[::-1].tolist() for size in np.unique(cores)
        }

    def strands(self, host: Host, cores: float, memory: float) -> float:
        """How many of a host's free `cores` stay idle because only that `memory` is free.

        As in the diagnosis of a live pool, the jobs that fit get their room first, and cores are
        not short of memory if some job lacks only more cores.
        """
        for size, requests in self._sizes.items():
            while requests and size <= cores and requests[-1] <= memory:
                cores -= size
                memory -= requests.pop()
        least = [(size, own[-1]) for size, own in self._sizes.items() if own and size <= host.cores]
        if any(request <= memory for _, request in least):
            return 0
        is_wanted = any(size <= cores and request <= host.memory for size, request in least)
        return cores if is_wanted else 0


def _moments_in(periods: Sequence[Period]) -> Iterator[tuple[float, float]]:
    """Evenly spread, each with the seconds that it stands for."""
    total = seconds_in(periods)
    for since, until in periods:
        count = max(1, round(_MOMENTS * (until - since) / total))
        step = (until - since) / count
        yield from ((since + (n + 0.5) * step, step) for n in range(count))
