"""A cycle as one line of JSON. docs/formats.md describes the keys."""

import json
from typing import Any

from negotop.model import Cycle, Finding, Group, Standing, Turn

_TURN = ("submitter", "group", "spin", "priority", "share", "limit", "usage", "schedd", "matched", "stop", "queried")
_GROUP = ("name", "quota", "requested", "allocated", "usage", "configured", "rescaled", "cap", "final_usage", "queried")
_STANDING = (
    "name",
    "group",
    "order",
    "priority",
    "share",
    "limit",
    "usage",
    "entitled",
    "matched",
    "waiting",
    "queried",
)


def to_json(cycle: Cycle) -> str:
    logged = cycle.origin != "collector"
    start = cycle.start and (cycle.start.isoformat() if cycle.start.year > 1 else cycle.start.time().isoformat())
    matches = [
        {"job": m.job, "submitter": m.submitter, "slot": m.slot, "preempted": m.preempted, "offline": m.offline}
        for m in cycle.matches
    ]
    rejections = [
        {"job": r.job, "submitter": r.submitter, "reason": r.reason, "waiting": r.waiting} for r in cycle.rejections
    ]
    record = {
        "start": start,
        "duration": cycle.duration,
        "complete": cycle.complete,
        "state": cycle.state,
        "origin": cycle.origin,
        "slots": cycle.slots,
        "totals": dict(zip(("matches", "rejections"), cycle.totals, strict=True)),
        "turns": [_some(turn, _TURN) for turn in cycle.turns if turn.announced] if logged else None,
        "matches": matches if logged else None,
        "rejections": rejections if logged else None,
        "groups": [_some(group, _GROUP) | {"outcome": _outcome(cycle, group)} for group in cycle.groups],
        "submitters": _submitters(cycle),
        "findings": list(map(Finding._asdict, cycle.findings)),
        "diagnoses": [diagnosis._asdict() for diagnosis in cycle.diagnoses],
        "starts": None if cycle.starts is None else [start._asdict() for start in cycle.starts],
        "pool_age": cycle.pool_age,
        "remarks": cycle.remarks,
    }
    return json.dumps(record, separators=(",", ":"), check_circular=False)


def _some(record: Turn | Group | Standing, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _outcome(cycle: Cycle, group: Group) -> str | None:
    return next((s.cause for s in cycle.standings if s.is_group and s.name == group.name), None)


def _submitters(cycle: Cycle) -> list[dict[str, Any]]:
    accounts = {account.name: account for account in cycle.accounts}
    return [
        _some(standing, _STANDING)
        | {name: getattr(accounts.get(standing.name), name, None) for name in ("factor", "floor", "ceiling")}
        | {"waiting_exact": standing.waiting_exact, "outcome": standing.cause}
        for standing in cycle.standings
        if not standing.is_group
    ]
