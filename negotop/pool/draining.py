"""What a draining slot's ad says of its drain."""

from collections.abc import Sequence

from negotop.classad.classads import Ad, number, string
from negotop.readable import clip, listing, span

_DEFRAG = "by condor_defrag"


def drain_in_words(slots: Sequence[Ad], now: int) -> str:
    """Who asked for it, and when the first machine must be empty."""
    reasons = dict.fromkeys(filter(None, map(_reason, slots)))
    facts = [listing(list(reasons), 2)] if reasons else []
    # This is when the jobs' retirement ends. They may finish long before.
    ends = [number(slot, "expectedmachinegracefuldrainingcompletion") - now for slot in slots]
    soonest = min(ends, default=0)
    if soonest > 0:
        which = "empty" if len(slots) == 1 else "the first is empty"
        facts.append(f"{which} in {span(soonest)} at the latest")
    elif slots and all(map(_waits_to_be_resumed, slots)):
        facts.append("empty by now, and out of use until `condor_drain -cancel`")
    return "; ".join(facts)


def _waits_to_be_resumed(slot: Ad) -> bool:
    is_empty = (string(slot, "state"), string(slot, "activity")) == ("Drained", "Idle")
    return is_empty and _reason(slot) != _DEFRAG


def _reason(slot: Ad) -> str | None:
    reason = string(slot, "drainreason")
    if not reason:
        return None
    return _DEFRAG if reason.startswith("Defrag") else f'"{clip(reason, 80)}"'
