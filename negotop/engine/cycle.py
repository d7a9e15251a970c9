"""One negotiation cycle."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.engine import listing, trimming
from negotop.engine.backlog import Backlog
from negotop.engine.groundwork import Groundwork
from negotop.engine.negotiation import Assignment, Negotiation, Waiting, autoclusters_for
from negotop.engine.prospects import NothingLeft, Prospects
from negotop.engine.quotas import GroupTree
from negotop.engine.rounds import Rotation, Rounds
from negotop.engine.spins import Pass, serve
from negotop.engine.stock import Stock, take_stock
from negotop.engine.stop_reasons import StopReasons
from negotop.match.table import SlotTable
from negotop.model.codes import Hold, Origin
from negotop.model.observed import Account, Cycle, Group, Withheld
from negotop.pool import caveats
from negotop.pool.config import knobs
from negotop.pool.holds import hold_on_submitter
from negotop.pool.state import Pool
from negotop.pool.submitters import SubmitterAd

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


class Outcome(NamedTuple):
    """All that a cycle does to the pool."""

    assignments: list[Assignment]
    rotation: Rotation
    usage: Mapping[str, float]  # that the accountant is left with
    is_futile: bool = False  # no job that may be offered fits a free slot, whatever the priorities


def negotiate(
    pool: Pool,
    rotation: Rotation | None = None,
    groundwork: Groundwork | None = None,
    counts_withheld: bool = True,
) -> Decision:
    """`rotation` is that of the last cycle, if known.

    The `groundwork` of a decision on much the same pool saves time, and changes no result.
    Counting the withheld jobs takes a look at each, and `stop_reasons` does not need it.
    """
    groundwork = groundwork or Groundwork()
    state = _from_nothing(pool, groundwork)
    active = [ad for ad in pool.submitters if ad.idle + ad.running > 0]
    holds = {(ad.name, ad.schedd): hold_on_submitter(ad, pool) for ad in active}
    listed = [ad for ad in active if not holds[ad.name, ad.schedd]]
    groups: tuple[Group, ...] = ()
    remarks = remarks_on(pool)
    rounds = _serve(state, listed, pool, rotation or {})
    if rounds:
        groups = rounds.groups()
        if rotation is None and rounds.order_mattered:
            remarks.append(_UNKNOWN_ROTATION)
        rotation = rounds.rotation(pool.now)

    remarks += caveats.about_expressions(state.slots.table.expressions())
    quoted = {knob: pool.config.text(knob) for knob in knobs.QUOTED}
    totals = state.slots.stock.totals
    cycle = Cycle(
        start=datetime.fromtimestamp(pool.now),
        origin=Origin.ENGINE,
        slots=totals.count,
        weight=totals.quota_total if groups else totals.total_weight,
        submitter_ads=len(listed),
        turns=tuple(state.turns),
        matches=tuple(state.matches),
        rejections=tuple(state.rejections),
        groups=groups,
        settings=quoted | state.concurrency.reached(),
        accounts=_accounts(state, pool, [ad.name for ad in active]),
        withheld=tuple(_withheld(state, holds)) if counts_withheld else (),
        remarks=tuple(dict.fromkeys(remarks)),
    )
    stops = StopReasons(state)
    return Decision(cycle, state.assignments, rotation or {}, stops, groundwork, state.slots.table)


def negotiate_in_brief(
    pool: Pool, stock: Stock, waiting: Waiting, rotation: Rotation, groundwork: Groundwork
) -> Outcome:
    """The same matches, with no record of the rest. For one that keeps the slots and the queues."""
    state = Negotiation(pool, stock, waiting, groundwork)
    if stock.table and not pool.config.flag("USE_GLOBAL_JOB_PRIOS"):  # which offers from anywhere
        state.prospects = Prospects(stock.table, state.slots, state.schedds)
    state.may_end_early = state.policy.use_weights or not state.groups.active  # no rotation
    if state.has_nothing_left:
        return Outcome([], rotation, stock.totals.usage, is_futile=True)
    with suppress(NothingLeft):
        active = [ad for ad in pool.submitters if ad.idle + ad.running > 0]
        listed = [ad for ad in active if not hold_on_submitter(ad, pool)]
        rounds = _serve(state, listed, pool, rotation)
        rotation = rounds.rotation(pool.now) if rounds else rotation
    return Outcome(state.assignments, rotation, state.accountant.usage)


def remarks_on(pool: Pool) -> list[str]:
    """Those that hold for any cycle on it."""
    orphans = [
        f"group {name} is ignored, as HTCondor ignores it: its parent is not listed"
        for name in GroupTree(pool.config).orphans
    ]
    return [*pool.remarks, *caveats.caveats(pool), *orphans]


def _from_nothing(pool: Pool, groundwork: Groundwork) -> Negotiation:
    call = groundwork.call
    visible = call("visible", trimming.visible, pool.slots, pool.config, pool.now)
    stock = call("stock", take_stock, visible, pool.config, pool.now)
    backlogs: dict[str, dict[str, Backlog]] = {name: {} for name in pool.schedds}
    job_names: set[str] = set()
    for (submitter, schedd), jobs in pool.idle.items():
        backlog = backlogs[schedd][submitter] = call(("jobs", submitter, schedd), Backlog, jobs)
        job_names |= backlog.names
    waiting = Waiting(backlogs, autoclusters_for(backlogs, visible, job_names, pool, groundwork))
    return Negotiation(pool, stock, waiting, groundwork)


def _serve(
    state: Negotiation, listed: list[SubmitterAd], pool: Pool, rotation: Rotation
) -> Rounds | None:
    """Returns the rounds, if there are groups."""
    ads = listing.by_job_priority(list(listed), state.schedds, pool.config)
    if not state.groups.active:
        serve(state, ads, Pass())
        return None
    rounds = Rounds(state, ads, pool.config, rotation)
    rounds.run()
    return rounds


def _accounts(state: Negotiation, pool: Pool, advertised: list[str]) -> tuple[Account, ...]:
    idle = Counter(pool.unseen)
    for schedd in state.schedds.values():
        for name in schedd.backlogs:
            idle[name] += schedd.count(name)
    accountant = state.accountant
    return tuple(
        replace(accountant.account(name), usage=accountant.usage[name], idle=idle[name])
        for name in dict.fromkeys([*advertised, *accountant.usage, *idle])
    )


def _withheld(state: Negotiation, holds: dict[tuple[str, str], Hold | None]) -> Iterator[Withheld]:
    for schedd, offering in state.schedds.items():
        for submitter in offering.backlogs:
            hold = holds.get((submitter, schedd))
            if hold:
                jobs = offering.count(submitter)
                yield Withheld(submitter=submitter, schedd=schedd, hold=hold, jobs=jobs)
            else:
                yield from offering.withheld(submitter)
