"""What a live pool's accountant said at one moment, and how it fills the gaps in a logged cycle."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from negotop.classad.classads import Ad, flag, optional_number, string
from negotop.model.codes import Origin
from negotop.model.observed import Account, Cycle, Group, Turn
from negotop.moments import epoch_seconds
from negotop.pool.submitters import account_from, submitter_from

Record = TypeVar("Record", Turn, Group)
_RECENT = 120  # seconds


class Reading(NamedTuple):
    taken: float  # seconds since the epoch
    accounts: tuple[Account, ...]
    groups: tuple[Group, ...]
    settings: Mapping[str, str]


def is_recent(cycle: Cycle, now: float) -> bool:
    """Whether a pool that is asked now is still much as the cycle left it."""
    end = epoch_seconds(cycle.end or cycle.start)
    return end is not None and abs(now - end) <= _RECENT


def reading_from(
    taken: float, accounting: list[Ad], submitters: list[Ad] | None, settings: dict[str, str]
) -> Reading:
    idle: Counter[str] = Counter()
    for ad in map(submitter_from, submitters or []):
        idle[ad.name] += ad.idle
    accounts = {
        a.name: a
        for a in (account_from(ad) for ad in accounting if not flag(ad, "isaccountinggroup"))
    }
    names = [
        name
        for name in {**accounts, **idle}
        if idle[name] or (name in accounts and accounts[name].usage)
    ]
    names += [name for name in idle if name not in names and name in accounts]
    known = [accounts.get(name) or Account(name=name) for name in names]
    if submitters is not None:
        known = [replace(account, idle=idle[account.name]) for account in known]
    groups = tuple(_group_from(ad) for ad in accounting if flag(ad, "isaccountinggroup"))
    return Reading(taken, tuple(known), groups if len(groups) > 1 else (), settings)


def _group_from(ad: Ad) -> Group:
    known = partial(optional_number, ad)
    policy = string(ad, "surpluspolicy")
    return Group(
        name=string(ad, "name") or "",
        quota=known("effectivequota"),
        requested=known("requested"),
        configured=known("configquota"),
        accepts_surplus=None if policy in (None, "regroup") else policy == "byquota",
        final_usage=known("weightedresourcesused"),
    )


def fill_in(cycle: Cycle, reading: Reading, now: float) -> Cycle:
    """Logged values win. Each record lists, in `queried`, the fields that came from the pool."""
    accounts = {account.name: account for account in reading.accounts}
    logged = {group.name.lower(): group for group in cycle.groups}
    for group in reading.groups:
        offered = {
            name: getattr(group, name)
            for name in ("quota", "configured", "accepts_surplus", "final_usage")
        }
        if group.name.lower() in logged or cycle.origin is Origin.COLLECTOR:
            offered["requested"] = group.requested
            logged[group.name.lower()] = _filled(
                logged.get(group.name.lower(), Group(name=group.name)), offered
            )
    return replace(
        cycle,
        turns=tuple(
            _filled(turn, _for_turn(turn, accounts.get(turn.submitter))) for turn in cycle.turns
        ),
        groups=tuple(logged.values()),
        accounts=reading.accounts,
        settings={**reading.settings, **cycle.settings},
        pool_age=round(max(0.0, now - reading.taken), 1),
    )


def _for_turn(turn: Turn, account: Account | None) -> dict[str, Any]:
    if account is None:
        return {}
    offered = {"priority": account.priority, "factor": account.factor, "usage": account.usage}
    if (
        turn.spin == 1 and account.entitled is not None
    ):  # the accountant keeps the first spin's share alone
        offered |= {
            "share": account.share,
            "limit": max(0.0, account.entitled - (account.usage or 0)),
        }
    return offered


def _filled(record: Record, offered: dict[str, Any]) -> Record:
    missing = {
        name: value
        for name, value in offered.items()
        if value is not None and getattr(record, name) is None
    }
    return replace(record, **missing, queried=tuple(missing)) if missing else record
