"""A slot's ad as a drain begins and ends."""

from collections import Counter
from collections.abc import Iterable

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.classad.variants import as_dict
from negotop.pool.empty_slots import size_check_of
from negotop.pool.slot_ads import broken_by, is_claimed, is_draining

WHAT_IF = "a what-if"  # the reason of a drain that a change asked for
_HIDDEN_BY_A_DRAIN = ("start", "requirements")
_OF_A_DRAIN = ("draining", "drainreason", "expectedmachinegracefuldrainingcompletion")


def policy_of(slot: Ad) -> Ad:
    return {name: slot[name] for name in _HIDDEN_BY_A_DRAIN if name in slot}


def usual_policy(slots: Iterable[Ad]) -> Ad:
    """A draining slot does not show its own, so the commonest stands in for it."""
    in_use = (slot for slot in slots if not is_draining(slot) and not broken_by(slot))
    counts = Counter(tuple(policy_of(slot).items()) for slot in in_use)
    for policy, _ in counts.most_common():
        if dict(policy)["requirements"].lower() != "false":
            return dict(policy)
    return {"start": "true", "requirements": "START && (WithinResourceLimits =!= false)"}


def closed(slot: Ad, reason: str) -> Ad:
    ad = as_dict(slot)
    ad |= {"draining": "true", "drainreason": syntax.quote(reason)}
    ad |= dict.fromkeys(_HIDDEN_BY_A_DRAIN, "false")
    ad.pop("expectedmachinegracefuldrainingcompletion", None)
    return ad


def reopened(slot: Ad, policy: Ad) -> Ad:
    ad = {name: text for name, text in slot.items() if name not in _OF_A_DRAIN}
    if not is_claimed(slot):
        ad |= {"state": '"Unclaimed"', "activity": '"Idle"'}
    return {**ad, **policy, "withinresourcelimits": size_check_of(slot)}
