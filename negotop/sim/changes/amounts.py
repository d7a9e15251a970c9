"""Amounts of a resource as people type them: `cpus=64,memory=512G`."""

import re

from negotop.errors import UsageError, suggest

RESOURCES = ("cpus", "memory", "disk", "gpus")
_OTHER_NAMES = {"cores": "cpus", "cpu": "cpus", "gpu": "gpus", "mem": "memory"}
_AMOUNT = re.compile(r"(?i)(\d{1,12}(?:\.\d+)?)\s*(?:([KMGT])(?:i?B)?)?", re.ASCII)
_UNITS = "KMGT"
_BARE_UNIT = {"memory": "M", "disk": "K"}  # as in a submit file


def resource_called(text: str) -> str:
    name = text.strip().lower().removeprefix("request").removeprefix("_")
    name = _OTHER_NAMES.get(name, name)
    if name not in RESOURCES:
        hint = suggest(name, RESOURCES) or "; there are cpus, memory, disk and gpus"
        raise UsageError(f"`{text.strip()}` is no resource{hint}")
    return name


def amount_of(resource: str, text: str) -> int:
    """In HTCondor's unit: MB of memory, and KB of disk."""
    found, bare = _AMOUNT.fullmatch(text.strip()), _BARE_UNIT.get(resource)
    least = 0 if resource == "gpus" else 1
    if found and bare:
        steps = _UNITS.index((found[2] or bare).upper()) - _UNITS.index(bare)
        value = round(float(found[1]) * 1024.0**steps)
    else:
        value = int(text) if found and found[0].isdecimal() else -1
    if not least <= value < 2**53:
        wanted = "a size such as 500M or 4G" if bare else f"a whole number, {least} or more"
        raise UsageError(f"{resource} must be {wanted}, not `{text.strip()}`")
    return value


def shape_in(text: str) -> dict[str, int]:
    shape = {}
    for item in text.split(","):
        name, _, value = item.partition("=")
        resource = resource_called(name)
        shape[resource] = amount_of(resource, value)
    return shape
