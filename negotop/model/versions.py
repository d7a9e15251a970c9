"""HTCondor's releases, and the one in which each rule that negotop follows began."""

import re
from typing import NamedTuple


class Version(NamedTuple):
    """Only a feature release changes how HTCondor negotiates, so the third number is left out."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


DEFAULT = Version(25, 0)
OLDEST_TESTED = Version(23, 9)
NEWEST_TESTED = Version(25, 14)

# Of the negotiator
FORCED_SLOT_WEIGHT = Version(25, 5)
FEWER_SIGNIFICANT_NAMES = Version(25, 5)
HOLDERS_FLOOR = Version(25, 8)  # policy expressions see RemoteUserFloor
VICTIMS_KEEP_USAGE = Version(25, 10)

# Of a schedd
EPOCH_QUERIES = Version(23, 0)  # an older one answers them from its history
COOL_DOWN = Version(23, 8)
USERS_OWN_LIMITS = Version(25, 4)
OFFERS_PER_TURN = Version(25, 11)
FEWER_RESCHEDULES = Version(25, 14)  # only a submission to an empty queue calls a cycle

# Of config files
APPENDING = Version(25, 11)  # with +=

KNOBS_SINCE = {
    "FORCE_NEGOTIATOR_SLOT_WEIGHT": FORCED_SLOT_WEIGHT,
    "MAX_CONCURRENT_UPLOADS_PER_USER": OFFERS_PER_TURN,
    "SCHEDD_ENABLE_PER_USER_MATCH_LIMITS": OFFERS_PER_TURN,
}

_VERSION = re.compile(
    r"(?:\$CondorVersion: )?(\d{1,3})(?:\.(\d{1,3}))?(?:\.\d+)?(?: .*)?", re.ASCII
)


def parse_version(text: str | None) -> Version | None:
    """From 25, 25.14, 25.14.1, or an ad's CondorVersion."""
    found = _VERSION.fullmatch(text or "")
    return Version(int(found[1]), int(found[2] or 0)) if found else None


def in_full(text: str | None) -> str | None:
    """Such as 25.14.1, from an ad's CondorVersion."""
    return text.removeprefix("$CondorVersion: ").partition(" ")[0] if text else None


def untested(version: Version, daemon: str) -> str | None:
    """What to tell a user whose daemon is outside the releases that negotop was held against."""
    if version > NEWEST_TESTED:
        side = f"newer than any that negotop was tested with ({NEWEST_TESTED})"
    elif version < OLDEST_TESTED:
        side = f"older than any that negotop was tested with ({OLDEST_TESTED})"
    else:
        return None
    return f"{daemon} is HTCondor {version}, which is {side}, so its rules may differ"
