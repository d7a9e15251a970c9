"""How HTCondor's names are put together."""

from collections.abc import Container

ROOT = "<none>"
DEDICATED = "DedicatedScheduler@"
SEVERAL_USERS = "various_dSlot_users"  # those whose dynamic slots make room for one match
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
    place = address.replace(" ", "").strip("<>").partition("?")[0]
    socket = _option(address, "sock")
    return f"{place}/{socket}" if socket else place


def host_of(address: str) -> str | None:
    return _option(address, "alias")


def _option(address: str, wanted: str) -> str | None:
    options = address.replace(" ", "").strip("<>").partition("?")[2]
    for option in options.split("&"):
        name, _, value = option.partition("=")
        if name == wanted and value:
            return value
    return None


def cluster_of(job: str) -> str:
    return job.partition(".")[0]
