"""What if: a changed copy of a setup.

A change that names nothing real is an error, never "no difference".
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from negotop.engine.accountant import Accountant
from negotop.engine.quotas import GroupTree
from negotop.errors import UsageError, suggest
from negotop.pool import classads
from negotop.pool.directives import Reader
from negotop.pool.jobs import charged_name
from negotop.pool.state import Pool
from negotop.sim.knob_changes import with_file, with_knobs
from negotop.sim.machine_changes import is_a_host, with_drains, with_machines
from negotop.sim.name_check import NameCheck
from negotop.sim.setup import Setup
from negotop.words import short

CONFIG, _DRAIN, _MACHINES = "config", "drain", "machines"
_FORMS = "KNOB=VALUE, factor:NAME=N, floor:NAME=N, ceiling:NAME=N, machines=N or drain=HOST"
_LEAST = {"factor": 1, "floor": 0, "ceiling": -1}


def apply_changes(
    setup: Setup, changes: Sequence[str], read: Reader = lambda name, includer: None
) -> Setup:
    """Files go first, then knobs, then the rest in their order."""
    pairs = list(map(_split, changes))
    for name, value in pairs:
        if name.lower() == CONFIG:
            setup = replace(setup, pool=with_file(setup, value, read))
    knobs = {name: value for name, value in pairs if _kind(name) is None}
    if knobs:
        setup = replace(setup, pool=with_knobs(setup, knobs))
    for name, value in pairs:
        if _kind(name) not in (None, CONFIG):
            setup = replace(setup, pool=_with_other(setup, name, value))
    return setup


def _split(change: str) -> tuple[str, str]:
    """A constraint on machines may have an = of its own."""
    has_constraint = re.match(rf"(?i)\s*{_MACHINES}\s*:", change)
    name, equals, value = change.rpartition("=") if has_constraint else change.partition("=")
    if not equals or not name.strip():
        raise UsageError(f"`{change}` is not a change; write {_FORMS}")
    return name.strip(), value.strip()


def _kind(name: str) -> str | None:
    """None for a knob."""
    kind = name.partition(":")[0].strip().lower()
    return kind if ":" in name or kind in (CONFIG, _DRAIN, _MACHINES) else None


def _with_other(setup: Setup, name: str, value: str) -> Pool:
    kind, pool = _kind(name), setup.pool
    if kind not in (_DRAIN, _MACHINES):
        return _with_account(setup, name, value)
    choice = value if kind == _DRAIN else name.partition(":")[2].strip()
    if choice and not is_a_host(pool, choice) and not classads.fault(choice):
        remarks = NameCheck(setup).remarks_on(choice, f"the choice of {_MACHINES}")
        pool = replace(pool, remarks=(*pool.remarks, *remarks))
    return with_drains(pool, choice) if kind == _DRAIN else with_machines(pool, choice, value)


def _with_account(setup: Setup, change: str, value: str) -> Pool:
    pool = setup.pool
    field, _, who = (part.strip() for part in change.partition(":"))
    field = field.lower()
    if field not in _LEAST:
        hint = suggest(field, [*_LEAST, _MACHINES]) or f"; write {_FORMS}"
        raise UsageError(f"`{change}` is not a change{hint}")
    if (
        not re.fullmatch(r"-?\d{1,15}(\.\d+)?(e\d)?", value, re.ASCII)
        or float(value) < _LEAST[field]
    ):
        raise UsageError(f"{change} must be a number, {_LEAST[field]} or more")
    names = {ad.name for ad in pool.submitters} | {
        charged_name(workload.ad) for workload in setup.workloads
    }
    names |= {name for name in pool.accounts if "@" in name}
    names |= {job.submitter for job in setup.history.jobs} if setup.history else set()
    accountant = Accountant(pool.accounts, pool.config, GroupTree(pool.config).named)
    account = accountant.account(_submitter_called(who, names))
    changed = structs.replace(account, **{field: float(value)})
    if field == "factor":
        real = (account.priority or 0) / (account.factor or 1)
        changed = structs.replace(changed, priority=real * float(value))
    return replace(pool, accounts={**pool.accounts, account.name: changed})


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
