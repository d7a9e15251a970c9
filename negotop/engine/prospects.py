"""Which slots each queue could possibly get. It spares a cycle the requests that must fail.

On a full pool that is nearly all of them. They change no decision, and only the record of the
cycle would lack them.
"""

from collections.abc import Mapping

from negotop.engine.offering import Offering
from negotop.engine.slots import Slots
from negotop.match.changing_table import ChangingTable
from negotop.pool.submitters import SubmitterAd

_OF_A_TURN = frozenset(  # the negotiator adds these to a request
    {
        "submitteruserprio",
        "submittorprio",
        "submitteruserresourcesinuse",
        "submitternegotiatinggroup",
        "submitterautoregroup",
        "submittergroup",
        "submittergroupquota",
        "submittergroupresourcesinuse",
    }
)


class NothingLeft(Exception):
    """No job that may be offered fits any slot that is left."""


class Prospects:
    def __init__(self, table: ChangingTable, slots: Slots, schedds: Mapping[str, Offering]) -> None:
        self._table, self._slots, self._schedds = table, slots, schedds
        self._unknown = {name: _OF_A_TURN | schedds[name].autoclusters.varying for name in schedds}
        self._of_queues = {
            (submitter, name): self._within_reach(submitter, name)
            for name, offering in schedds.items()
            for submitter in offering.backlogs
        }

    def of(self, ad: SubmitterAd) -> int:
        return self._of_queues.get((ad.name, ad.schedd), 0) & self._slots.available

    @property
    def are_over(self) -> bool:
        return not any(map(self._slots.available.__and__, self._of_queues.values()))

    def note_matches(self, ad: SubmitterAd) -> None:
        """Its next turn may offer jobs from further back."""
        self._of_queues[ad.name, ad.schedd] = self._within_reach(ad.name, ad.schedd)

    def _within_reach(self, submitter: str, schedd: str) -> int:
        available, unknown = self._slots.available, self._unknown[schedd]
        slots = self._slots.stock.carved  # a consumption policy says itself what a job needs
        for least in self._schedds[schedd].smallest(submitter):
            slots |= self._table.may_fit(least, unknown, available)
        return slots
