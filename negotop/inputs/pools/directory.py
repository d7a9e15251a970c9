"""The questions that negotop puts to a pool, whoever carries them."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol

from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.model.runs import Entry
from negotop.readable import listing


class Unanswered(NegotopError):
    """A daemon took the question, and gave no answer in time."""


class Query(NamedTuple):
    kind: str  # startd, submitter, schedd, negotiator, collector or accounting
    projection: Sequence[str] = ()  # none means whole ads
    constraint: str = "true"


class Listing(StrEnum):
    """Where a schedd lists jobs. A history lists the newest first."""

    HISTORY = "history"
    EPOCHS = "epochs"
    QUEUE = "queue"


class PastQuery(NamedTuple):
    listing: Listing
    projection: Sequence[str]
    most: int
    constraint: str = "true"
    stop: Entry | None = None  # it, and all that are older, may be left out


class PastAnswers(NamedTuple):
    ads: list[list[Ad] | None]  # for each query; None if the schedd keeps no such history
    seconds: float  # that the schedd took


class Patience(IntEnum):
    """Seconds to wait for an answer."""

    BRIEF = 3
    QUICK = 15
    BULK = 120


class Directory(Protocol):
    """Every call raises NegotopError if it is not answered in time."""

    name: str
    spelling: dict[str, str]  # of the attribute names seen so far
    has_every_account: bool

    def ads(self, *queries: Query) -> list[list[Ad]]: ...

    def jobs(
        self, schedd: Ad, projection: Sequence[str], constraint: str, grouped: bool
    ) -> list[Ad]: ...

    def past(self, schedd: Ad, queries: Sequence[PastQuery], patience: Patience) -> PastAnswers: ...

    def accounts(self, negotiator: Ad, patient: bool) -> list[Ad]:
        """All that the accountant knows, of idle submitters too.

        `patient` waits for a long cycle to end.
        """

    def knobs(self, daemon: Ad, kind: str, pattern: str, patient: bool) -> dict[str, str | None]:
        """All of a daemon's, with the values of those whose upper-cased names match."""

    def knob_of_each(self, machines: Sequence[Ad], knob: str) -> list[str | None]:
        """Of as many of the first as answer in a few seconds. None is for one that would not."""

    def limited_users(self, schedd: Ad) -> list[Ad]:
        """Its records of the users and projects that have a MaxJobsRunning."""

    def most_jobs(self) -> int | None:
        """Where a list of jobs is cut short, if that is known."""


LOCATION = ("Name", "MyType", "MyAddress", "AddressV1", "Machine", "CondorVersion")


def published_by(negotiator: Ad, accounts: list[Ad]) -> list[Ad]:
    """The collector has the accounts of every negotiator."""
    return [ad for ad in accounts if ad.get("negotiatorname") in (None, negotiator.get("name"))]


def choose_negotiator(names: set[str], wanted: str | None, host: str | None) -> str | None:
    """Which of a pool's negotiators is meant: the one asked for, the only one, or the only one on
    `host`.
    """
    if wanted:
        fitting = [
            name
            for name in names
            if wanted.lower() in (name.lower(), name.lower().partition("@")[0])
        ]
    else:
        fitting = [name for name in names if len(names) == 1 or name.rpartition("@")[2] == host]
    if names and len(fitting) != 1:
        raise NegotopError(
            f"the pool's negotiators are {listing(sorted(names), 6)}; choose one with --negotiator"
        )
    return fitting[0] if names else None
