"""One negotiation cycle."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.engine.negotiation import Assignment, Negotiation
from negotop.engine.policy import left_out
from negotop.engine.rounds import Rounds
from negotop.engine.spins import Pass, serve
from negotop.model.codes import Origin
from negotop.model.observed import Account, Cycle, Group
from negotop.pool import knobs
from negotop.pool.state import Pool


class Decision(NamedTuple):
    cycle: Cycle
    assignments: list[Assignment]


def negotiate(pool: Pool) -> Decision:
    state = Negotiation(pool)
    ads = [ad for ad in pool.submitters if ad.idle + ad.running > 0]
    listed = len(ads)
    names = dict.fromkeys(ad.name for ad in ads)
    groups: tuple[Group, ...] = ()
    if state.groups.active:
        groups = Rounds(state, ads, pool.config).run()
    else:
        serve(state, ads, Pass())

    remarks = [*pool.remarks, *left_out(pool, state.slots.table.expressions())]
    remarks += [
        f"group {name} is ignored, as HTCondor ignores it: its parent is not listed"
        for name in state.groups.orphans
    ]
    cycle = Cycle(
        start=datetime.fromtimestamp(pool.now),
        origin=Origin.ENGINE,
        slots=len(state.slots.visible),
        weight=state.slots.quota_total if groups else state.slots.total_weight,
        submitter_ads=listed,
        turns=tuple(state.turns),
        matches=tuple(state.matches),
        rejections=tuple(state.rejections),
        groups=groups,
        settings={knob: pool.config.text(knob) for knob in knobs.QUOTED}
        | state.concurrency.reached(),
        accounts=_accounts(
            state, [*names, *(name for name in state.accountant.usage if name not in names)]
        ),
        remarks=tuple(remarks),
    )
    return Decision(cycle, state.assignments)


def _accounts(state: Negotiation, names: list[str]) -> tuple[Account, ...]:
    idle: Counter[str] = Counter()
    for (name, _), queue in state.queues.items():
        idle[name] += len(queue)
    accountant = state.accountant
    return tuple(
        replace(accountant.account(name), usage=accountant.usage[name], idle=idle[name])
        for name in names
    )
