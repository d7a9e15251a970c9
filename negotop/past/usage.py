"""Who got what over a period: from a job history, from recorded cycles, or from both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate, chain, pairwise

from msgspec import structs

from negotop.classad.classads import number, string
from negotop.engine.accountant import Accountant
from negotop.engine.cycle import negotiate
from negotop.engine.quotas import GroupTree
from negotop.errors import NegotopError, UsageError, suggest
from negotop.model.causes import Cause
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.series import Totals
from negotop.model.usage import Quota, Usage, UsageRow
from negotop.past.dues import lineage
from negotop.past.history import JobHistory
from negotop.past.ledger import Ledger
from negotop.past.usage_from_cycles import joined, recorded_uses
from negotop.past.usage_from_jobs import Reckoning, Terms
from negotop.pool.empty_slots import emptied
from negotop.pool.state import Pool
from negotop.readable import short, user

Period = tuple[datetime, datetime]
TotalsOf = Callable[[datetime, datetime], Mapping[str, Totals]]
STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
_MOST_PERIODS = 10_000
_AS_NOW = "what was due is reckoned on the pool's present size and policy"
_NO_POLICY = "what was due is not known without the pool's config; add --pool"
_NO_CAUSES = (
    "a history shows only whether the pool was full; a recording made with the pool says more"
)
_NO_POOL = (
    "without the pool, a log gives a submitter's use only at D_FULLDEBUG and while it has idle "
    "jobs; --history gives every job"
)


def periods(since: datetime, until: datetime, by: str | None) -> list[Period]:
    """Cut at the top of each hour, at midnight, or at midnight before a Monday."""
    if not by:
        return [(since, until)]
    step = STEPS[by]
    if (until - since) / step > _MOST_PERIODS:
        raise UsageError(f"that is over {_MOST_PERIODS:,} {by}s; give --since, or a longer --by")
    edge = datetime.min + (since - datetime.min) // step * step + step
    edges = [since]
    while edge < until:
        # An hour that the clocks skipped is no period.
        if edge.timestamp() > edges[-1].timestamp():
            edges.append(edge)
        edge += step
    return list(pairwise([*edges, until]))


def usage_of(
    spans: Sequence[Period], history: JobHistory | None, pool: Pool | None, totals: TotalsOf | None
) -> Usage:
    sums = [totals(*span) for span in spans] if totals else []
    wholes = [each[WHOLE_POOL] for each in sums if WHOLE_POOL in each]
    had_the_pool = any(each.held.seconds for each in wholes)
    recorded = [recorded_uses(each, *span) for each, span in zip(sums, spans, strict=False)]
    size = max((each.entitled.mean or 0 for each in wholes), default=0) or None
    if not history:
        if wholes and not had_the_pool and not any(recorded):
            raise NegotopError(f"these cycles do not show what anyone held: {_NO_POOL}")
        return Usage(periods=recorded, size=size, remarks=[] if had_the_pool else [_NO_POOL])

    terms = _terms(pool, history, spans[0][0].timestamp()) if pool and pool.has_config else None
    rows = _from_jobs(spans, history, terms)
    remarks = list(history.remarks)
    if had_the_pool or (recorded and not terms):
        rows = [joined(*both) for both in zip(rows, recorded, strict=True)]
    else:
        remarks.append(_AS_NOW if terms else _NO_POLICY)
    if not had_the_pool and any(Cause.UNKNOWN in (row.short or {}) for row in chain(*rows)):
        remarks.append(_NO_CAUSES)
    return Usage(periods=rows, size=terms.size if terms else size, remarks=remarks)


def of_some(usage: Usage, names: Sequence[str]) -> Usage:
    """Only the rows of these submitters and groups, with all that is in those groups."""
    every = {row.name: _called(row) for rows in usage.periods for row in rows}
    known = set(chain(*every.values()))
    for name in names:
        if name.lower() not in known:
            near = suggest(name, known)
            raise NegotopError(f"{name} is no file, and nobody so called ran or waited then{near}")
    chosen = {name for name, called in every.items() if called & set(map(str.lower, names))}
    kept = [[row for row in rows if row.name in chosen] for rows in usage.periods]
    return structs.replace(usage, periods=kept)


def _called(row: UsageRow) -> set[str]:
    name = row.name.lower()
    if row.is_group:
        return set(lineage(name))
    return {name, short(name), user(name), *lineage((row.group or "").lower())}


def _terms(pool: Pool, history: JobHistory, since: float) -> Terms:
    weight = negotiate(replace(pool, jobs=(), submitters=())).cycle.weight or 0
    tree = GroupTree(pool.config)
    tree.divide(weight)
    quotas = {
        key: Quota(node.name, node.quota, node.quota if key == ROOT else node.subtree_quota)
        for key, node in tree.named.items()
    }
    half_life = pool.config.number("PRIORITY_HALFLIFE", least=1)
    return Terms(
        size=sum(number(slot, "cpus", 1) for slot in emptied(list(pool.slots))),
        weight=weight,
        quotas=quotas if tree.active else {},
        accounts=Accountant(pool.accounts, pool.config, tree.named).account,
        half_life=half_life,
        priorities=history.priorities(since, half_life),
        weights=history.weights(),
    )


def _from_jobs(
    spans: Sequence[Period], history: JobHistory, terms: Terms | None
) -> list[list[UsageRow]]:
    seconds = [(since.timestamp(), until.timestamp()) for since, until in spans]
    groups = [each.name for each in terms.quotas.values()] if terms else _named_groups(history)
    reckoning = Reckoning(Ledger(seconds, history.stints(), history.known), groups, terms)
    return [reckoning.uses(place, history.covered(*span)) for place, span in enumerate(seconds)]


def _named_groups(history: JobHistory) -> Iterator[str]:
    """With no config, the groups are those that the jobs name."""
    ads = {id(job.ad): job.ad for job in history.jobs}.values()
    for name in sorted(set(filter(None, (string(ad, "acctgroup") for ad in ads)))):
        yield from accumulate(name.split("."), "{}.{}".format)
