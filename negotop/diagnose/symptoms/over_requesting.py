"""Finds the submitters whose jobs strand cores with memory that they ask for and do not use."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from negotop.classad.classads import Ad, number
from negotop.diagnose.waste.spare_memory import Host, part_wanted, peak, spare
from negotop.match.inventory import Inventory
from negotop.model.capacity import Capacity
from negotop.model.codes import Code
from negotop.model.observed import Symptom
from negotop.model.waste import SETTLED
from negotop.pool.jobs import is_running
from negotop.pool.slot_ads import charged_user, is_working
from negotop.pool.state import Pool

_FEWEST_CORES, _PART_OF_THE_POOL = 2, 0.01


@dataclass
class _Waste:
    cores: float = 0  # that are stranded, and that the memory would serve
    jobs: int = 0
    asked: float = 0  # MB
    used: float = 0


def over_requesting(pool: Pool, inventory: Inventory, capacity: Capacity) -> Iterator[Symptom]:
    if "memory" not in capacity.short_of:
        return
    stranded = {
        machine.name: sum(each.cores for each in machine.portions if each.short_of == "memory")
        for machine in capacity.machines
    }
    jobs = {job.ad.get("globaljobid"): job.ad for job in pool.jobs if is_running(job)}
    wastes: defaultdict[str, _Waste] = defaultdict(_Waste)
    for unit in inventory.units.values():
        cores = stranded.pop(unit.machine, 0) if unit.children else 0
        if cores:
            usages = [(slot, _used(slot, jobs, pool.now)) for slot in unit.children]
            _lay_the_blame(Host.of(unit.slot, unit.children), cores, usages, wastes)
    enough = max(_FEWEST_CORES, _PART_OF_THE_POOL * capacity.cores.total)
    waiting = sum(each.cores or each.jobs for each in capacity.backlogs.values())
    wanted = part_wanted(sum(waste.cores for waste in wastes.values()), waiting)
    for name, waste in wastes.items():
        if waste.cores * wanted >= enough:
            figures = {"cores": round(waste.cores * wanted), "jobs": waste.jobs}
            figures |= {
                "asked": round(waste.asked / waste.jobs),
                "used": round(waste.used / waste.jobs),
            }
            yield Symptom(code=Code.OVER_REQUESTING, subject=name, figures=dict(figures))


def _used(slot: Ad, jobs: dict[str | None, Ad], now: int) -> float:
    """MB at its peak; 0 if that is not known yet."""
    job = jobs.get(slot.get("globaljobid"), {})
    used = peak(slot, number(job, "memoryusage"))
    return used if is_working(slot) and now - number(slot, "jobstart") >= SETTLED else 0


def _lay_the_blame(
    host: Host, stranded: float, usages: list[tuple[Ad, float]], wastes: defaultdict[str, _Waste]
) -> None:
    spares = [spare(number(slot, "memory"), used) for slot, used in usages]
    blame = host.blame_for_each_megabyte(stranded, sum(spares))
    for (slot, used), amount in zip(usages, spares, strict=True):
        if amount:
            waste = wastes[charged_user(slot) or ""]
            waste.cores += blame * amount
            waste.jobs += 1
            waste.asked += number(slot, "memory")
            waste.used += used
