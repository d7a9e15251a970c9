"""One negotiation cycle."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.engine import listing
from negotop.engine.groundwork import Groundwork
from negotop.engine.negotiation import Assignment, Negotiation
from negotop.engine.rounds import Rotation, Rounds
from negotop.engine.spins import Pass, serve
from negotop.engine.stop_reasons import StopReasons
from negotop.match.table import SlotTable
from negotop.model.codes import Hold, Origin
from negotop.model.observed import Account, Cycle, Group, Withheld
from negotop.pool import caveats
from negotop.pool.config import knobs
from negotop.pool.holds import hold_on_submitter
from negotop.pool.state import Pool

_UNKNOWN_ROTATION = (
    "with slot weights off, the odd slots go round the groups in an order that only the negotiator "
    "remembers; here the largest quota goes first"
)


class Decision(NamedTuple):
    cycle: Cycle
    assignments: list[Assignment]
    rotation: Rotation  # all that the negotiator remembers for its next cycle, besides its accounts
    stop_reasons: StopReasons
    groundwork: Groundwork
    table: SlotTable  # of the slots that were offered


def negotiate(
    pool: Pool,
    rotation: Rotation | None = None,
    groundwork: Groundwork | None = None,
) -> Decision:
    """`rotation` is that of the last cycle, if known.

    The `groundwork` of a decision on much the same pool saves time, and changes no result.
    """
    groundwork = groundwork or Groundwork()
    state = Negotiation(pool, groundwork)
    active = [ad for ad in pool.submitters if ad.idle + ad.running > 0]
    holds = {(ad.name, ad.schedd): hold_on_submitter(ad, pool) for ad in active}
    listed = [ad for ad in active if not holds[ad.name, ad.schedd]]
    ads = listing.by_job_priority(list(listed), pool)
    remarks = [*pool.remarks, *caveats.caveats(pool)]
    groups: tuple[Group, ...] = ()
    if state.groups.active:
        rounds = Rounds(state, ads, pool.config, rotation or {})
        groups = rounds.run()
        if rotation is None and rounds.order_mattered:
            remarks.append(_UNKNOWN_ROTATION)
        rotation = rounds.rotation(pool.now)
    else:
        serve(state, ads, Pass())

    remarks += caveats.about_expressions(state.slots.table.expressions())
    for name in state.groups.orphans:
        remarks.append(f"group {name} is ignored, as HTCondor ignores it: its parent is not listed")
    quoted = {knob: pool.config.text(knob) for knob in knobs.QUOTED}
    cycle = Cycle(
        start=datetime.fromtimestamp(pool.now),
        origin=Origin.ENGINE,
        slots=state.slots.stock.count,
        weight=state.slots.stock.quota_total if groups else state.slots.stock.total_weight,
        submitter_ads=len(listed),
        turns=tuple(state.turns),
        matches=tuple(state.matches),
        rejections=tuple(state.rejections),
        groups=groups,
        settings=quoted | state.concurrency.reached(),
        accounts=_accounts(state, pool, [ad.name for ad in active]),
        withheld=tuple(_withheld(state, holds)),
        remarks=tuple(dict.fromkeys(remarks)),
    )
    stops = StopReasons(state)
    return Decision(cycle, state.assignments, rotation or {}, stops, groundwork, state.slots.table)


def _accounts(state: Negotiation, pool: Pool, advertised: list[str]) -> tuple[Account, ...]:
    idle = Counter(pool.unseen)
    for schedd in state.schedds.values():
        for name, queue in schedd.queues.items():
            idle[name] += len(queue)
    accountant = state.accountant
    return tuple(
        replace(accountant.account(name), usage=accountant.usage[name], idle=idle[name])
        for name in dict.fromkeys([*advertised, *accountant.usage, *idle])
    )


def _withheld(state: Negotiation, holds: dict[tuple[str, str], Hold | None]) -> Iterator[Withheld]:
    for schedd, offering in state.schedds.items():
        for submitter, queue in offering.queues.items():
            hold = holds.get((submitter, schedd))
            if hold:
                yield Withheld(submitter=submitter, schedd=schedd, hold=hold, jobs=len(queue))
            else:
                yield from offering.withheld(submitter)
