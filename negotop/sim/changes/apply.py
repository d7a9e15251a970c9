"""What if: a changed copy of a setup.

A change that names nothing real is an error, never "no difference".
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from negotop.classad import classads
from negotop.engine.accountant import Accountant
from negotop.engine.quotas import GroupTree
from negotop.errors import UsageError, suggest
from negotop.model.observed import Account
from negotop.pool.config.directives import Reader
from negotop.pool.jobs import charged_name
from negotop.pool.state import Pool
from negotop.readable import short
from negotop.sim.changes.amounts import amount_of, resource_called
from negotop.sim.changes.config_files import with_files
from negotop.sim.changes.knob_changes import with_knobs
from negotop.sim.changes.machine_changes import is_a_host, with_drains, with_machines
from negotop.sim.changes.name_check import NameCheck
from negotop.sim.changes.quota_moves import knobs_of_a_move
from negotop.sim.changes.request_changes import with_request
from negotop.sim.setup import Setup

CONFIG, _DRAIN, MACHINES, REQUEST, MOVE = "config", "drain", "machines", "request", "move"
_FORMS = (
    "KNOB=VALUE, factor:NAME=N, floor:NAME=N, ceiling:NAME=N, machines=N, drain=HOST, "
    "request:NAME:memory=SIZE or move:GROUP:GROUP=N"
)
# A constraint on machines may have an = of its own, and so does a shape.
_OF_SOME_MACHINES = re.compile(rf"(?is)(\s*{MACHINES}\s*:.*?)(=)(\s*\+[\d\s.+]+:.*|[^=]*)")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?(e\d)?", re.ASCII)
_OF_SHARES = re.compile(r"(?i)GROUP_(QUOTA|ACCEPT|AUTOREGROUP|PRIO)|PRIORITY_|\w+_PRIO_FACTOR$")
_LEAST = {"factor": 1, "floor": 0, "ceiling": -1}
ACCOUNT_FIELDS = tuple(_LEAST)


def apply_changes(
    setup: Setup, changes: Sequence[str], read: Reader = lambda name, includer: None
) -> Setup:
    """Files go first, then knobs, then the rest in their order."""
    pairs = list(map(split, changes))
    if changes:
        setup = replace(setup, pool=setup.pool.as_changed(), as_found=setup.as_found or setup.pool)
    files = [value for name, value in pairs if name.lower() == CONFIG]
    if files:
        setup = replace(setup, pool=with_files(setup, files, read))
    knobs = {name: value for name, value in pairs if kind_of(name) is None}
    if knobs:
        setup = replace(setup, pool=with_knobs(setup, knobs))
    for name, value in pairs:
        if kind_of(name) == REQUEST:
            submitter, resource = requester(setup, name)
            setup = with_request(setup, submitter, resource, amount_of(resource, value))
        elif kind_of(name) not in (None, CONFIG):
            setup = replace(setup, pool=_with_other(setup, name, value))
    return setup


def split(change: str) -> tuple[str, str]:
    found = _OF_SOME_MACHINES.fullmatch(change)
    name, equals, value = found.groups() if found else change.partition("=")
    if not equals or not name.strip():
        raise UsageError(f"`{change}` is not a change; write {_FORMS}")
    return name.strip(), value.strip()


def kind_of(name: str) -> str | None:
    """None for a knob."""
    kind = name.partition(":")[0].strip().lower()
    return kind if ":" in name or kind in (CONFIG, _DRAIN, MACHINES) else None


def is_of_shares(change: str) -> bool:
    """Whether it bears only on who gets how much, and not on which job fits where."""
    name, _ = split(change)
    return kind_of(name) in (*ACCOUNT_FIELDS, MOVE) or bool(_OF_SHARES.match(name))


def target_of(name: str) -> str:
    """The submitter or the machines that follow the colon, if any do."""
    return name.partition(":")[2].strip()


def requester(setup: Setup, name: str) -> tuple[str, str]:
    """The submitter and the resource of `request:NAME:RESOURCE`."""
    who, colon, resource = target_of(name).rpartition(":")
    if not colon:
        raise UsageError(f"`{name}` names no resource; write request:NAME:memory=1G")
    return _submitter_called(who.strip(), every_submitter(setup)), resource_called(resource)


def _with_other(setup: Setup, name: str, value: str) -> Pool:
    kind, pool = kind_of(name), setup.pool
    if kind == MOVE:
        if not _NUMBER.fullmatch(value):
            raise UsageError(f"{name} must be a number, such as 0.1 of a dynamic quota")
        return with_knobs(setup, knobs_of_a_move(pool, target_of(name), float(value)))
    if kind not in (_DRAIN, MACHINES):
        return _with_account(setup, name, value)
    choice = value if kind == _DRAIN else target_of(name)
    if choice and not is_a_host(pool, choice) and not classads.fault(choice):
        remarks = NameCheck(setup).remarks_on(choice, f"the choice of {MACHINES}")
        pool = replace(pool, remarks=(*pool.remarks, *remarks))
    return with_drains(pool, choice) if kind == _DRAIN else with_machines(pool, choice, value)


def _with_account(setup: Setup, change: str, value: str) -> Pool:
    pool = setup.pool
    field, _, who = (part.strip() for part in change.partition(":"))
    field = field.lower()
    if field not in _LEAST:
        hint = suggest(field, [*_LEAST, MACHINES, REQUEST, MOVE]) or f"; write {_FORMS}"
        raise UsageError(f"`{change}` is not a change{hint}")
    if not _NUMBER.fullmatch(value) or float(value) < _LEAST[field]:
        raise UsageError(f"{change} must be a number, {_LEAST[field]} or more")
    account = account_of(setup, who)
    changed = structs.replace(account, **{field: float(value)})
    if field == "factor":
        real = (account.priority or 0) / (account.factor or 1)
        changed = structs.replace(changed, priority=real * float(value))
    return replace(pool, accounts={**pool.accounts, account.name: changed})


def every_submitter(setup: Setup) -> set[str]:
    names = {ad.name for ad in setup.pool.submitters}
    names |= {charged_name(workload.ad) for workload in setup.workloads}
    names |= {name for name in setup.pool.accounts if "@" in name}
    if setup.history:
        names |= {kind.submitter for kind in setup.history.kinds}
    return names


def account_of(setup: Setup, who: str) -> Account:
    pool = setup.pool
    accountant = Accountant(pool.accounts, pool.config, GroupTree(pool.config))
    return accountant.account(_submitter_called(who, every_submitter(setup)))


def _submitter_called(who: str, names: set[str]) -> str:
    wanted = who.lower()
    found = [name for name in names if wanted in (name.lower(), short(name).lower())]
    if not found:
        found = [name for name in names if short(name).lower().endswith(f".{wanted}")]
    if not found:
        raise UsageError(f"no submitter is {who}{suggest(who, map(short, names))}")
    if len(found) > 1:
        raise UsageError(f"{who} could be {' or '.join(sorted(found))}")
    return found[0]
