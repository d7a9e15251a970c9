"""How HTCondor's names are put together."""

from collections.abc import Container

ROOT = "<none>"
DEDICATED = "DedicatedScheduler@"
WHOLE_POOL = "whole pool"  # no submitter or group can have this name


def group_of(submitter: str, groups: Container[str]) -> str:
    """The deepest of the lower-cased `groups` that a submitter's name starts with."""
    name = submitter.rpartition("@")[0] or submitter
    group = name.lower().rpartition(".")[0]
    while group and group not in groups:
        group = group.rpartition(".")[0]
    return group or ROOT


def schedd_of(address: str) -> str:
    """A schedd's address in short. Schedds that share a port differ only in their socket."""
    place, _, options = address.replace(" ", "").strip("<>").partition("?")
    for option in options.split("&"):
        name, _, value = option.partition("=")
        if name == "sock" and value:
            return f"{place}/{value}"
    return place


def cluster_of(job: str) -> str:
    return job.partition(".")[0]
