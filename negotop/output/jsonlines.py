"""A cycle as one line of JSON. docs/formats.md describes the keys."""

import json
from collections import defaultdict
from datetime import datetime
from operator import attrgetter
from typing import Any

from negotop.model.capacity import Capacity, ResourceUse
from negotop.model.codes import Origin
from negotop.model.concluded import Explained
from negotop.model.observed import Account
from negotop.model.record import Record
from negotop.words.changes import change_in_words

_Object = dict[str, Any]


class _Keys:
    """The fields of a record that are promised to users. The others may change freely."""

    def __init__(self, names: str) -> None:
        self._names = names.split()
        self._values = attrgetter(*self._names)

    def __call__(self, record: Record) -> _Object:
        return dict(zip(self._names, self._values(record), strict=True))


_turn = _Keys(
    "submitter group spin priority share limit usage schedd schedd_name matched stop queried"
)
_match = _Keys("job submitter slot preempted offline")
_rejection = _Keys("job submitter reason waiting")
_group = _Keys("name quota requested allocated usage configured rescaled cap final_usage queried")
_standing = _Keys(
    "name group order priority share limit usage running entitled matched waiting longest queried"
)
_account = _Keys("factor floor ceiling")
_finding = _Keys("code subject text basis level scope evidence cycles lasted figures")
_diagnosis = _Keys(
    "job submitter schedd verdict slots wanted willing free if_drained clauses culprit nearest "
    "reason machines"
)
_waiting = _Keys("submitter schedd cause jobs job figures")
_change = _Keys("kind subject before after")
_starts_seen = _Keys("started missed")
_start = _Keys("job submitter slot via match_wait start_wait evidence")


def to_json(explained: Explained) -> str:
    cycle = explained.cycle
    record = {
        "start": iso_time(cycle.start),
        "duration": cycle.duration,
        "complete": cycle.complete,
        "state": cycle.state,
        "origin": cycle.origin,
        "negotiator": cycle.negotiator,
        "slots": cycle.slots,
        "totals": {"matches": cycle.total_matches, "rejections": cycle.total_rejections},
        "turns": [_turn(turn) for turn in cycle.turns if turn.announced],
        "matches": list(map(_match, cycle.matches)),
        "rejections": list(map(_rejection, cycle.rejections)),
        "groups": _groups(explained),
        "submitters": _submitters(explained),
        "waiting": list(map(_waiting, explained.waiting)),
        "findings": list(map(_finding, explained.findings)),
        "changes": [_change(each) | {"text": change_in_words(each)} for each in cycle.changes],
        "diagnoses": list(map(_diagnosis, cycle.diagnoses)),
        "capacity": _capacity(cycle.capacity) if cycle.capacity else None,
        "starts": None if cycle.starts is None else list(map(_start, cycle.starts)),
        "expected_starts": _starts_seen(cycle.expected_starts),
        "pool_age": cycle.pool_age,
        "remarks": cycle.remarks,
    }
    if cycle.origin is Origin.COLLECTOR:
        record.update(turns=None, matches=None, rejections=None)
    return json.dumps(record, separators=(",", ":"), check_circular=False)


def iso_time(start: datetime | None) -> str | None:
    if start is None:
        return None
    has_date = start.year > 1
    return start.isoformat() if has_date else start.time().isoformat()


def _capacity(capacity: Capacity) -> _Object:
    others = {"gpus": _use(capacity.gpus), "memory": _use(capacity.memory)}
    return _use(capacity.cores) | others | {"age": capacity.age}


def _use(use: ResourceUse) -> _Object:
    idle = {cause: _whole(amount) for cause, amount in use.idle.items()}
    total = _whole(use.total)
    return {"cores": total, "total": total, "running": _whole(use.running), "idle": idle}


def _whole(amount: float) -> float:
    return int(amount) if amount == int(amount) else amount


def _groups(explained: Explained) -> list[_Object]:
    """Their figures are their own, without their subgroups'."""
    causes = {standing.name: standing.outcome for standing in explained.groups}
    running: defaultdict[str | None, float] = defaultdict(float)
    for standing in explained.submitters:
        running[standing.group] += standing.running or 0
    groups = []
    for group in explained.cycle.groups:
        cores = running[group.name] if explained.cycle.capacity else None
        groups.append(_group(group) | {"running": cores, "outcome": causes[group.name]})
    return groups


def _submitters(explained: Explained) -> list[_Object]:
    accounts = {account.name: account for account in explained.cycle.accounts}
    submitters = []
    for standing in explained.submitters:
        account = accounts.get(standing.name) or Account(name=standing.name)
        result = {"waiting_exact": standing.waiting_exact, "outcome": standing.outcome}
        submitters.append(_standing(standing) | _account(account) | result)
    return submitters
