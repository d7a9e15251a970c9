"""A simulation's negotiator, which keeps between cycles all that has not changed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from negotop.engine.autoclusters import Autoclusters
from negotop.engine.backlog import Backlog
from negotop.engine.cycle import Outcome, negotiate_in_brief, remarks_on
from negotop.engine.groundwork import Groundwork
from negotop.engine.negotiation import Waiting, autoclusters_for
from negotop.engine.rounds import Rotation
from negotop.engine.stock import Stock, Totals
from negotop.model.names import DEDICATED
from negotop.model.observed import Account
from negotop.pool import caveats
from negotop.pool.state import Pool
from negotop.pool.submitters import SubmitterAd
from negotop.sim.schedd.claims import Claims
from negotop.sim.schedd.queues import QueueName, Queues
from negotop.sim.startd.machines import Machines


class Negotiator:
    def __init__(self, pool: Pool, machines: Machines, queues: Queues, claims: Claims) -> None:
        schedds = {name: point.schedd for name, point in claims.points.items()}
        self._pool = replace(pool, schedds=schedds)
        self._machines, self._queues, self._claims = machines, queues, claims
        self._groundwork = Groundwork()
        self._stock: Stock | None = None
        self._autoclusters: dict[str, Autoclusters] = {}
        self._names_known = -1  # how many attribute names the jobs had when those were made
        # The slots' totals and the queues' changes at a cycle that could match nothing.
        self._futile: tuple[Totals, int] | None = None

    def cycle(
        self,
        now: int,
        submitters: tuple[SubmitterAd, ...],
        accounts: Mapping[str, Account],
        rotation: Rotation,
    ) -> Outcome:
        if (not self._queues.count and not rotation) or self._is_still_futile(now):
            return Outcome([], rotation, self._machines.totals(now).usage)
        stock = self._stock = self._machines.stock(now)
        backlogs: dict[str, dict[str, Backlog]] = {name: {} for name in self._pool.schedds}
        for (submitter, schedd), backlog in self.lines():
            backlogs[schedd][submitter] = backlog
        pool = replace(self._pool, submitters=submitters, accounts=accounts, now=now)
        if self._names_known != len(self._queues.names):
            self._names_known = len(self._queues.names)
            arguments = (self._machines.visible(now), self._queues.names, pool, self._groundwork)
            self._autoclusters = autoclusters_for(backlogs, *arguments)
        waiting = Waiting(backlogs, self._autoclusters)
        outcome = negotiate_in_brief(pool, stock, waiting, rotation, self._groundwork)
        lasts = outcome.is_futile and stock.table and not stock.table.has_read_the_clock
        self._futile = (stock.totals, self._queues.changes) if lasts else None
        return outcome

    def _is_still_futile(self, now: int) -> bool:
        """The totals are made anew whenever a slot changes."""
        if not self._futile:
            return False
        totals, changes = self._futile
        return changes == self._queues.changes and totals is self._machines.totals(now)

    def lines(self) -> Iterator[tuple[QueueName, Backlog]]:
        """Those that have jobs. A parallel job asks only for the nodes that it still lacks."""
        for queue, line in self._queues.idle.items():
            if line.jobs and queue[0].startswith(DEDICATED):
                yield queue, Backlog(list(map(self._claims.still_wanted, line.jobs)))
            elif line.jobs:
                yield queue, line

    def remarks(self) -> list[str]:
        table = self._stock and self._stock.table
        return [
            *remarks_on(self._pool),
            *caveats.about_expressions(table.expressions() if table else ()),
        ]
