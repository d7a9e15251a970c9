"""A machine of a new shape. All else about it is that of a machine which the pool has."""

from collections.abc import Iterable, Iterator, Mapping

from negotop.classad import syntax
from negotop.classad.classads import Ad, number, string
from negotop.errors import UsageError
from negotop.pool.slot_ads import amount, is_partitionable, resources

_MOST_SLOTS = 4096
_SCALED = ("memory", "disk")  # with the cores, where the shape does not give them


def model_for(shape: Mapping[str, int], machines: Iterable[list[Ad]]) -> list[Ad]:
    """Of those empty machines, the likest. One with GPUs often keeps other jobs out."""

    def unlikeness(slots: list[Ad]) -> tuple[bool, bool, float]:
        differs_in_gpus = bool(_total(slots, "gpus")) != bool(shape.get("gpus"))
        cores = _total(slots, "cpus")
        is_static = not any(map(is_partitionable, slots))
        return differs_in_gpus, is_static, abs(cores - shape.get("cpus", cores))

    return min(machines, key=unlikeness)


def reshaped(model: list[Ad], shape: Mapping[str, int]) -> Iterator[Ad]:
    """One partitionable slot if the model has any, else static ones as wide as its first."""
    slot = next(filter(is_partitionable, model), model[0])
    had = max(1, _total(model, "cpus"))
    cores = shape.get("cpus", had)
    whole = {name: _total(model, name) * cores // had for name in _SCALED if name in slot}
    whole |= {"cpus": cores, "gpus": 0, **shape}
    count = 1 if is_partitionable(slot) else max(1, int(cores // max(1, number(slot, "cpus"))))
    if count > _MOST_SLOTS:
        raise UsageError(f"a machine cannot have over {_MOST_SLOTS:,} static slots")
    for place in range(count):
        own = {name: size // count + (place < size % count) for name, size in whole.items()}
        ad = {**slot, "slotid": str(place + 1), "name": syntax.quote(f"slot{place + 1}@")}
        for name, size in own.items():
            if size or name in slot:
                ad |= {name: amount(size), f"totalslot{name}": amount(size)}
                ad |= {f"total{name}": amount(whole[name])}
        yield ad | _cards(slot, int(own["gpus"]))


def _cards(model: Ad, gpus: int) -> dict[str, str]:
    cards = {}
    if "availablegpus" in model:
        cards["availablegpus"] = syntax.list_of(syntax.members(model["availablegpus"])[:1] * gpus)
    if gpus and "gpus" not in resources(model):
        listed = string(model, "machineresources") or "Cpus Memory Disk"
        cards["machineresources"] = syntax.quote(f"{listed} GPUs")
    return cards


def _total(slots: list[Ad], resource: str) -> float:
    return sum(number(slot, resource) for slot in slots)
