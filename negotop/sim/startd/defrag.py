"""Drains, and condor_defrag, which drains machines to make room for large jobs."""

from collections.abc import Iterator
from functools import partial
from math import floor
from random import Random

from negotop.classad import classads
from negotop.classad.classads import Ad, flag, number, string
from negotop.model.usage import HOUR
from negotop.pool.config.settings import Config
from negotop.pool.slot_ads import amount, is_claimed, is_draining, is_partitionable
from negotop.sim.clock import Clock
from negotop.sim.schedd.claims import Claims
from negotop.sim.startd.machines import Machines

_REASON = "Defrag"
_DAY = 24 * HOUR
_SLACK = 1e-5


def is_by_defrag(slot: Ad) -> bool:
    return (string(slot, "drainreason") or "").startswith(_REASON)


def is_drained_by_another(slot: Ad) -> bool:
    return is_draining(slot) and not is_by_defrag(slot)


def runs_defrag(config: Config) -> bool:
    rate = config.number("DEFRAG_DRAINING_MACHINES_PER_HOUR")
    return rate > 0 and config.number("DEFRAG_INTERVAL", least=float("-inf")) > 0


class Drains:
    def __init__(self, machines: Machines, claims: Claims, clock: Clock) -> None:
        self._machines, self._claims, self._clock = machines, claims, clock
        self._begun: dict[str, int] = {}

    def adopt(self) -> None:
        """Those under way. One that condor_defrag did not begin is taken to last for good."""
        for machine, names in self._machines.of_machine.items():
            slot = self._machines.slots[next(iter(names))]
            if is_draining(slot):
                self.begin(machine, patient=True, resumes=is_by_defrag(slot))

    def begin(self, machine: str, patient: bool, resumes: bool = True) -> None:
        """In a patient one, each job must be gone when the last one's retirement is over."""
        machines, now = self._machines, self._clock.now
        retirements = [machines.retirement_left(name, now) for name in machines.claimed_on(machine)]
        if resumes:
            machines.close(machine, _REASON)
        self._begun[machine] = now
        wait = max(retirements, default=0) if patient else 0
        for name in machines.claimed_on(machine):
            early = self._claims.vacate_time(name)
            self._clock.after(wait - early, partial(self._evict, machine, name, now))

    def _evict(self, machine: str, name: str, begun: int) -> None:
        slot = self._machines.slots.get(name)
        if slot and is_claimed(slot) and is_draining(slot) and self._begun[machine] == begun:
            self._claims.vacate(name)


class Defrag:
    def __init__(
        self, config: Config, machines: Machines, drains: Drains, clock: Clock, random: Random
    ) -> None:
        self._config, self._machines, self._drains = config, machines, drains
        self._clock, self._random = clock, random
        self._interval = config.number("DEFRAG_INTERVAL")

    def start(self) -> None:
        """The pool's last drain shows when it looks."""
        slots = self._machines.slots.values()
        last = max((number(slot, "lastdrainstarttime") for slot in slots), default=0)
        phase = (last - self._clock.now) % self._interval
        self._clock.after(phase if last else self._random.uniform(0, self._interval), self._poll)

    def _poll(self) -> None:
        config, parents = self._config, dict(self._parents())
        self._clock.after(self._interval, self._poll)
        its_own = {name: slot for name, slot in parents.items() if not is_drained_by_another(slot)}
        draining = [name for name, slot in its_own.items() if is_draining(slot)]
        whole = {name for name, slot in its_own.items() if self._passes("WHOLE_MACHINE_EXPR", slot)}
        for name in draining:
            if self._passes("CANCEL_REQUIREMENTS", parents[name]):
                self._machines.reopen(name)

        # It looks at its limits before it begins, and so may go past them.
        for knob, reached in (("CONCURRENT_DRAINING", draining), ("WHOLE_MACHINES", whole)):
            if 0 <= config.number(f"DEFRAG_MAX_{knob}", least=-1) <= len(reached):
                return
        wanted = self._due()
        if not wanted:
            return
        in_use = (name for name, slot in parents.items() if not is_draining(slot))
        ads = {name: parents[name] | self._costs(name) for name in in_use if name not in whole}
        names = [name for name in ads if self._passes("REQUIREMENTS", ads[name], if_unset=True)]
        self._random.shuffle(names)
        names.sort(key=lambda name: -(classads.as_number(self._value("RANK", ads[name])) or 0))
        patient = config.text("DEFRAG_DRAINING_SCHEDULE").lower() in ("", "graceful")
        for name in names[:wanted]:
            self._drains.begin(name, patient)

    def _parents(self) -> Iterator[tuple[str, dict[str, str]]]:
        """One partitionable slot of each machine that has any."""
        for machine, names in self._machines.of_machine.items():
            slots = map(self._machines.slots.__getitem__, names)
            parent = next(filter(is_partitionable, slots), None)
            if parent and not flag(parent, "offline"):
                cores = sum(number(self._machines.slots[name], "cpus") for name in names)
                yield machine, {"totalslotcpus": amount(cores), **parent}

    def _due(self) -> int:
        """What does not divide among the polls falls on the first of each hour, and of each day."""
        hourly = self._config.number("DEFRAG_DRAINING_MACHINES_PER_HOUR")
        each_poll = floor(hourly * self._interval / HOUR + _SLACK)
        rest = hourly - each_poll * HOUR / self._interval
        each_hour = floor(rest + _SLACK)
        each_day = floor((rest - each_hour) * 24 + 0.5)
        now = self._clock.now
        is_new_hour, is_new_day = (now % period < self._interval for period in (HOUR, _DAY))
        return each_poll + each_hour * is_new_hour + each_day * is_new_day

    def _costs(self, machine: str) -> dict[str, str]:
        """The work that a drain would throw away, if every job ran until it was evicted."""
        machines, now = self._machines, self._clock.now
        graceful = quick = longest = 0.0
        for name in machines.claimed_on(machine):
            slot, left = machines.slots[name], machines.retirement_left(name, now)
            age = now - number(slot, "jobstart", now)
            graceful += number(slot, "cpus") * (age + left)
            quick += number(slot, "cpus") * age
            longest = max(longest, left)
        return {
            "expectedmachinegracefuldrainingbadput": amount(graceful),
            "expectedmachinequickdrainingbadput": amount(quick),
            "expectedmachinegracefuldrainingcompletion": amount(now + longest),
            "expectedmachinequickdrainingcompletion": amount(now),
        }

    def _value(self, knob: str, slot: Ad) -> classads.Value:
        text = self._config.expression(f"DEFRAG_{knob}")
        return classads.evaluate(text, slot, {}, self._clock.now) if text else None

    def _passes(self, knob: str, slot: Ad, if_unset: bool = False) -> bool:
        if not self._config.text(f"DEFRAG_{knob}"):
            return if_unset
        return classads.holds(self._value(knob, slot))
