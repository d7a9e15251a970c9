"""The questions that negotop puts to a pool, whoever carries them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.readable import listing

MOST_PAST_JOBS = 10_000  # a schedd gives no more by default


class Unanswered(NegotopError):
    """A daemon took the question, and gave no answer in time."""


class Query(NamedTuple):
    kind: str  # startd, submitter, schedd, negotiator, collector or accounting
    projection: Sequence[str] = ()  # none means whole ads
    constraint: str = "true"


class PastQuery(NamedTuple):
    projection: Sequence[str]
    since: int
    most: int = MOST_PAST_JOBS
    constraint: str = "true"
    patient: bool = True


class Directory(Protocol):
    """Every call raises NegotopError if it is not answered in time."""

    name: str
    spelling: dict[str, str]  # of the attribute names seen so far
    has_every_account: bool

    def ads(self, *queries: Query) -> list[list[Ad]]: ...

    def jobs(
        self, schedd: Ad, projection: Sequence[str], constraint: str, grouped: bool
    ) -> list[Ad]: ...

    def history(self, schedd: Ad, query: PastQuery) -> list[Ad]:
        """The last jobs that have left its queue."""

    def accounts(self, negotiator: Ad, patient: bool) -> list[Ad]:
        """All that the accountant knows, of idle submitters too.

        `patient` waits for a long cycle to end.
        """

    def knobs(self, daemon: Ad, kind: str, pattern: str, patient: bool) -> dict[str, str | None]:
        """All of a daemon's, with the values of those whose upper-cased names match."""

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
