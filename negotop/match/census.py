"""Puts every machine in one class for a job, each by its own policy."""

from functools import cached_property

from negotop.classad.classads import Ad, number
from negotop.match.inventory import BIG_ENOUGH, Inventory
from negotop.match.masks import members, without
from negotop.match.questions import Side
from negotop.model.codes import Verdict
from negotop.pool.slot_ads import is_partitionable

REQUIREMENTS = "MY.Requirements"
SIZES = ("requestcpus", "requestmemory", "requestdisk", "requestgpus")


class Census:
    def __init__(self, inventory: Inventory, job: Ad, barred: dict[str, int]) -> None:
        """`barred` has the rows that the job is never offered, by what keeps it from them."""
        table = inventory.table
        self.inventory = inventory
        self.job = job
        self.barred = barred
        self.wanted = table.where(REQUIREMENTS, Side.JOB, job, table.everyone)
        self.willing = table.where(REQUIREMENTS, Side.SLOT, job, self.wanted)
        self._offered = self.willing
        for rows in barred.values():
            self._offered = without(self._offered, rows)
        self._offered_now = inventory.as_they_are(self._offered)

    @cached_property
    def fits(self) -> int:
        """The units that would take it now."""
        return self._offered_now & self.inventory.usable

    @cached_property
    def takes(self) -> int:
        """The units in service that would take it if they had room."""
        inventory = self.inventory
        return (self._offered | self._one_job_away) & inventory.in_service

    @cached_property
    def _one_job_away(self) -> int:
        inventory = self.inventory
        taken = self._offered_now & inventory.taken_whole
        carved = inventory.with_a_child_in(self._offered)
        if carved & self._offered != carved and not self.has_a_size:
            return taken
        return taken | carved

    @property
    def has_a_size(self) -> bool:
        """Without one, it can still match a running job's slot, by reading that job's usage."""
        return all(number(self.job, name, -1) >= 0 for name in SIZES if name in self.job)

    def room_for(self, copies: int) -> int:
        """How many of it the pool could run at once if it were empty, up to that many."""
        inventory, room = self.inventory, 0
        for row in members(self.willing & inventory.everything):
            room += self.copies_on(inventory.table.ad(row))
            if room >= copies:
                return copies
        return room

    def copies_on(self, slot: Ad) -> int:
        """How many of it a slot that suits it could run at once."""
        if not is_partitionable(slot):
            return 1
        asked = {name.removeprefix("request"): number(self.job, name) for name in SIZES}
        fitting = (number(slot, name) // size for name, size in asked.items() if size > 0)
        return max(1, int(min(fitting, default=1)))

    @cached_property
    def refuses(self) -> int:
        """The units that suit it, and whose own policy is all that is in the way."""
        unwilling = (self.wanted ^ self.willing) & self.inventory.everything
        checked = unwilling & self.inventory.checks_size
        big_enough = self.inventory.table.where(BIG_ENOUGH, Side.SLOT, self.job, checked)
        return big_enough | (unwilling ^ checked)

    @property
    def kept_from(self) -> int:
        """The units that would take it now, were it offered them."""
        return self.inventory.as_they_are(self.willing ^ self._offered) if self.barred else 0

    @property
    def barriers(self) -> tuple[str, ...]:
        """What keeps it from machines that would suit it."""
        return tuple(name for name, rows in self.barred.items() if rows & self.willing)

    @cached_property
    def _soon(self) -> int:
        """Those of `takes` on which the end of one job is enough."""
        return self.takes & (self._one_job_away | self.inventory.indivisible)

    @property
    def verdict(self) -> Verdict:
        if self.fits:
            return Verdict.FITS
        if self._soon:
            return Verdict.BUSY
        if self.takes:
            has_leftovers = self.takes & self.inventory.has_cores
            return Verdict.FITS_IF_DRAINED if has_leftovers else Verdict.BUSY
        return next(iter(self.units), Verdict.NEVER_FITS)

    @cached_property
    def units(self) -> dict[Verdict, int]:
        """The classes that have any, the nearest to running the job first."""
        inventory = self.inventory
        fits_unseen = inventory.as_they_are(self.willing) & inventory.free
        suitable = (self.willing & inventory.everything) | fits_unseen
        candidates = {
            Verdict.FITS: self.fits,
            Verdict.BUSY: self._soon | without(self.takes, inventory.has_cores),
            Verdict.FITS_IF_DRAINED: self.takes,
            Verdict.DRAINING: suitable & inventory.draining,
            Verdict.OFFLINE: suitable & inventory.offline,
            Verdict.BROKEN: suitable & inventory.broken,
            Verdict.EXCLUDED: suitable,
            Verdict.REFUSED: self.refuses,
            Verdict.NEVER_FITS: inventory.everything,
        }
        classes = {}
        left = inventory.everything
        for verdict, units in candidates.items():
            own = units & left
            if own:
                classes[verdict] = own
                left ^= own
        return classes

    @cached_property
    def machines(self) -> dict[Verdict, int]:
        """A machine is in the class of its best unit. Each mask has a bit for each machine."""
        classes = {}
        counted = 0
        for verdict, units in self.units.items():
            machines = without(self.inventory.machines_of(units), counted)
            if machines:
                classes[verdict] = machines
                counted |= machines
        return classes

    @property
    def counts(self) -> dict[Verdict, int]:
        return {verdict: machines.bit_count() for verdict, machines in self.machines.items()}
