"""GPU cards, and other devices that a slot lists one by one with their properties."""

from collections.abc import Iterable
from functools import lru_cache

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.classad.variants import changed

_AMOUNTS = ("cpus", "memory", "disk", "swap")  # these are never listed one by one


def lists_in(slot: Ad) -> list[str]:
    """The names of the slot's lists of free cards, such as AvailableGPUs."""
    return [name for name in _possible_lists(slot.get("machineresources")) if name in slot]


@lru_cache(maxsize=64)
def _possible_lists(resources: str | None) -> tuple[str, ...]:
    names = (syntax.unquote(resources) or "").lower().replace(",", " ").split()
    return tuple(f"available{name}" for name in names if name not in _AMOUNTS)


def inlined(slot: Ad) -> Ad:
    """The slot with each card's properties in the list, in place of the card's name.

    No two machines share those names, and matching takes longer with each name in the pool.
    """
    lists = {}
    for name in lists_in(slot):
        members = syntax.members(slot[name])
        if members:
            lists[name] = syntax.list_of(slot.get(card.lower(), card) for card in members)
    return changed(slot, lists) if lists else slot


def all_inlined(slots: list[Ad]) -> list[Ad]:
    kinds = {slot.get("machineresources") for slot in slots}
    lists = [name for resources in kinds for name in _possible_lists(resources)]
    return [slot if slot.keys().isdisjoint(lists) else inlined(slot) for slot in slots]


def pooled(parent: Ad, children: Iterable[Ad]) -> dict[str, str]:
    """A partitionable slot's lists, once it has the cards of these dynamic slots back."""
    slots = [parent, *children]
    return {
        name: syntax.list_of(card for slot in slots for card in syntax.members(slot.get(name)))
        for name in lists_in(parent)
    }


def divided(parent: Ad, job: Ad, sizes: dict[str, float], now: int) -> tuple[dict[str, str], Ad]:
    """The lists of the dynamic slot that is carved for a job, and what is left of the parent's."""
    taken, left = {}, {}
    for name in lists_in(parent):
        resource = name.removeprefix("available")
        cards = list(syntax.members(parent[name]))
        suitable = [card for card in cards if _suits(card, job, resource, now)]
        chosen = suitable[: int(sizes.get(resource, 0))]
        for card in chosen:
            cards.remove(card)
        taken[name] = syntax.list_of(chosen)
        left[name] = syntax.list_of(cards)
    return taken, left


def _suits(card: str, job: Ad, resource: str, now: int) -> bool:
    if f"require{resource}" not in job:
        return True
    test = f"countMatches(MY.Require{resource}, TARGET.Cards)"
    return classads.holds(classads.evaluate(test, job, {"cards": syntax.list_of([card])}, now))
