"""Consumption policies: the negotiator itself carves a partitionable slot, so it can match many
jobs in a cycle.
"""

from negotop.classad import classads
from negotop.classad.classads import Ad, number
from negotop.classad.variants import changed
from negotop.pool.slot_ads import amount, is_partitionable, resources


def has_policy(slot: Ad) -> bool:
    return (
        "consumptioncpus" in slot
        and is_partitionable(slot)
        and all(f"consumption{name}" in slot for name in resources(slot))
    )


def consumed(job: Ad, slot: Ad, now: int) -> dict[str, float]:
    """How much of each resource the job would take; negative where the policy gives no number."""
    names = resources(slot)
    asking = {**{f"request{name}": "0" for name in names}, **job}
    values = {
        name: classads.as_number(classads.evaluate(f"MY.Consumption{name}", slot, asking, now))
        for name in names
    }
    return {name: -1.0 if value is None else value for name, value in values.items()}


def carve(job: Ad, slot: Ad, now: int) -> Ad | None:
    """What would be left of the slot, or None if the job does not fit it."""
    amounts = consumed(job, slot, now)
    if not any(amounts.values()) or not all(
        0 <= taken <= number(slot, name) for name, taken in amounts.items()
    ):
        return None
    if not classads.fit(
        {**job, **{f"request{name}": amount(taken) for name, taken in amounts.items()}}, slot, now
    ):
        return None
    left = {name: amount(number(slot, name) - taken) for name, taken in amounts.items()}
    return changed(slot, left)
