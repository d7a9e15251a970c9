"""Matches that no job has started on yet, and what the log shows of whose jobs are whose."""

from bisect import bisect_right
from collections import OrderedDict
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, TypeVar

from negotop.model.names import cluster_of
from negotop.model.observed import Cycle
from negotop.pool.slot_ads import parent_name

_REMEMBERED = 200_000
LONGEST_TRANSFER = 6 * 3600  # seconds that a match may wait for its job's input
Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(OrderedDict[Key, Value]):
    """Forgets its oldest entries, so that memory stays flat."""

    def put(self, key: Key, value: Value) -> None:
        self[key] = value
        self.move_to_end(key)
        if len(self) > _REMEMBERED:
            self.popitem(last=False)


class Owner(NamedTuple):
    """Job ids are a schedd's own, so two schedds may use the same ones."""

    schedd: str | None
    submitter: str | None


@dataclass(slots=True)
class Offer:
    job: str | None  # the first of its request; the match may go to any that is like it
    owner: Owner
    made: float  # when its cycle began, in seconds
    sent: float  # when its cycle ended
    taken: bool = False


class Offers:
    def __init__(self) -> None:
        self._offers: Recent[tuple[str | None, Owner | None], list[Offer]] = Recent()
        self._last_sent: Recent[tuple[str, Owner | None], float] = Recent()
        self._owners: Recent[str, set[Owner]] = Recent()  # by cluster
        self._addresses: Recent[str | None, str | None] = Recent()

    def add(self, cycle: Cycle, made: float) -> None:
        """A start may lack its slot or its owner, so an offer is filed three ways."""
        sent = made + (cycle.duration or 0)
        owners = [Owner(turn.schedd, turn.submitter or None) for turn in cycle.turns]
        for owner in owners:
            if owner.schedd:
                self._addresses.put(owner.schedd, owner.schedd)
        for rejection in cycle.rejections:
            self.note_owner(rejection.job, owners[rejection.turn])
        for match in cycle.matches:
            owner = owners[match.turn]
            if match.job:
                self.note_owner(match.job, owner)
            if match.offline:  # no claim is handed over
                continue
            offer = Offer(match.job, owner, made, sent)
            slot = parent_name(match.slot or "")
            for key in ((slot, owner), (slot, None), (None, owner)):
                self._file(key, offer)
            self._last_sent.put((slot, owner), sent)
            self._last_sent.put((slot, None), sent)

    def _file(self, key: tuple[str | None, Owner | None], offer: Offer) -> None:
        offers = self._offers.get(key, [])
        if offers and offers[0].made < offer.made - 2 * LONGEST_TRANSFER:
            offers = [each for each in offers if each.made >= offer.made - LONGEST_TRANSFER]
        offers.append(offer)
        self._offers.put(key, offers)

    def note_owner(self, job: str, owner: Owner) -> None:
        cluster = cluster_of(job)
        self._owners.put(cluster, self._owners.get(cluster, set()) | {owner})

    def note_address(self, schedd: str | None, offer: Offer) -> None:
        """A restart or a NAT can make the event log and the negotiator disagree on an address."""
        if not self.logged_as(schedd):
            self._addresses.put(schedd, offer.owner.schedd)

    def logged_as(self, schedd: str | None) -> str | None:
        """The negotiator's address for the schedd that the event log has under this one."""
        return self._addresses.get(schedd)

    def owner_of(self, job: str, schedd: str | None) -> Owner | None:
        """Whose job it is, if just one submitter of its schedd has the cluster."""
        owners = self._owners.get(cluster_of(job), set())
        logged = self.logged_as(schedd)
        if logged:
            owners = {owner for owner in owners if owner.schedd in (logged, None)}
        elif schedd or len(self._addresses) > 1:
            return None
        return next(iter(owners)) if len(owners) == 1 else None

    def latest(self, slot: str | None, owner: Owner | None, by: float) -> Offer | None:
        """The newest offer that was made by then and is still open."""
        offers = self._offers.get((slot and parent_name(slot), owner), [])
        place = bisect_right(offers, by, key=attrgetter("made")) - 1
        while place >= 0 and offers[place].taken:
            del offers[place]
            place -= 1
        if place < 0 or offers[place].sent < by - LONGEST_TRANSFER:
            return None
        return offers[place]

    def last_sent(self, slot: str, owner: Owner | None) -> float | None:
        return self._last_sent.get((parent_name(slot), owner))
