"""Finds the submitters whose jobs strand cores with memory that they ask for and do not use."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from negotop.classad.classads import Ad, number
from negotop.match.inventory import Inventory
from negotop.model.capacity import Capacity
from negotop.model.codes import Code
from negotop.model.observed import Symptom
from negotop.pool.jobs import is_running
from negotop.pool.slot_ads import charged_user, is_working
from negotop.pool.state import Pool

_SETTLED = 600  # seconds, before which a job's memory may still be growing
_HEADROOM = 2  # times what it uses is a fair request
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
            usages = ((slot, _used(slot, jobs, pool.now)) for slot in unit.children)
            _lay_the_blame(unit.slot, cores, [each for each in usages if each[1]], wastes)
    enough = max(_FEWEST_CORES, _PART_OF_THE_POOL * capacity.cores.total)
    for name, waste in wastes.items():
        if waste.cores >= enough:
            figures = {"cores": round(waste.cores), "jobs": waste.jobs}
            figures |= {
                "asked": round(waste.asked / waste.jobs),
                "used": round(waste.used / waste.jobs),
            }
            yield Symptom(code=Code.OVER_REQUESTING, subject=name, figures=dict(figures))


def _used(slot: Ad, jobs: dict[str | None, Ad], now: int) -> float:
    """MB at its peak; 0 if that is not known yet."""
    used = number(slot, "memoryusage") or number(
        jobs.get(slot.get("globaljobid"), {}), "memoryusage"
    )
    return used if used and is_working(slot) and now - number(slot, "jobstart") >= _SETTLED else 0


def _lay_the_blame(
    parent: Ad, stranded: float, usages: list[tuple[Ad, float]], wastes: defaultdict[str, _Waste]
) -> None:
    """Spare memory would serve cores at the machine's own ratio of the two."""
    spare = [(slot, used, number(slot, "memory") - _HEADROOM * used) for slot, used in usages]
    spare = [each for each in spare if each[2] > 0]
    total = sum(amount for _, _, amount in spare)
    for_a_core = number(parent, "totalmemory") / max(1, number(parent, "totalcpus"))
    cores = min(stranded, total / for_a_core) if for_a_core else stranded
    for slot, used, amount in spare:
        waste = wastes[charged_user(slot) or ""]
        waste.cores += cores * amount / total
        waste.jobs += 1
        waste.asked += number(slot, "memory")
        waste.used += used
