"""What can keep a job from a free slot that suits it, other than its owner's share."""

from collections.abc import Container, Iterator

from negotop.pool.addresses import IP_VERSIONS, can_talk, ip_versions
from negotop.pool.caveats import shutdown_threshold
from negotop.pool.schedds import Schedd
from negotop.pool.state import Pool

_LIVE_USAGE = ("SubmitterUserResourcesInUse", "SubmitterGroupResourcesInUse")


def barriers(pool: Pool, schedd: Schedd) -> Iterator[str]:
    """Those that this pool has, for any job of this schedd."""
    if pool.config.text("NEGOTIATOR_SLOT_CONSTRAINT"):
        yield "NEGOTIATOR_SLOT_CONSTRAINT"
    if shutdown_threshold(pool.config):
        yield "NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD"
    if any("negotiatorrequirements" in slot for slot in pool.slots):
        yield "the slots' NegotiatorRequirements"
    if schedd.config.text("START_VANILLA_UNIVERSE"):
        yield "its schedd's START_VANILLA_UNIVERSE"
    samples = {slot.get("myaddress") or slot.get(IP_VERSIONS): slot for slot in pool.slots}.values()
    if not all(can_talk(schedd.ip_versions, ip_versions(slot, "myaddress")) for slot in samples):
        yield "a machine with no IP version in common with its schedd"


def caps_among(looked_up: Container[str]) -> list[str]:
    """Of the names that matching looks up in a job, those that change with each match."""
    return [f"a test of {name}" for name in _LIVE_USAGE if name.lower() in looked_up]
