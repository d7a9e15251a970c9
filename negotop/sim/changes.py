"""What if: a changed copy of a setup.

A change that names nothing real is an error, never "no difference".
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice

from msgspec import structs

from negotop import limits
from negotop.engine.accountant import Accountant
from negotop.engine.quotas import GroupTree
from negotop.errors import NegotopError, UsageError, suggest
from negotop.model import versions
from negotop.pool import syntax
from negotop.pool.classads import Ad, string
from negotop.pool.jobs import charged_name
from negotop.pool.slot_ads import (
    children_by_parent,
    is_draining,
    is_dynamic,
    is_partitionable,
    name_of,
    refilled,
)
from negotop.pool.state import Pool
from negotop.pool.submitters import count_submitters
from negotop.sim.knob_check import KnobCheck, without_kind
from negotop.sim.machines import unclaimed
from negotop.sim.timeline import Setup
from negotop.words import short

_FORMS = "KNOB=VALUE, factor:NAME=N, floor:NAME=N, ceiling:NAME=N or machines=N"
_LEAST = {"factor": 1, "floor": 0, "ceiling": -1}
_ORIGIN = "--set"


def apply_changes(setup: Setup, changes: Sequence[str]) -> Setup:
    pairs = []
    for change in changes:
        name, equals, value = (part.strip() for part in change.partition("="))
        if not equals or not name:
            raise UsageError(f"`{change}` is not a change; write {_FORMS}")
        pairs.append((name, value))
    values = {
        name: value for name, value in pairs if ":" not in name and name.lower() != "machines"
    }
    pool = _with_knobs(setup, values)
    for name, value in pairs:
        if ":" in name:
            pool = _with_account(replace(setup, pool=pool), name, value)
        elif name not in values:
            pool = _with_machines(pool, value)
    return replace(setup, pool=pool)


def _with_knobs(setup: Setup, values: dict[str, str]) -> Pool:
    pool = setup.pool
    config = pool.config.changed(values, _ORIGIN)
    ads = [*(job.ad for job in pool.jobs), *(workload.ad for workload in setup.workloads)]
    check = KnobCheck(config, ads)
    remarks = []
    for knob in values:
        name = without_kind(knob.upper())
        try:
            modelled = check.is_modelled(knob, f"{_ORIGIN} {knob}")
        except NegotopError as error:
            if name not in pool.config.knobs:
                raise UsageError(str(error)) from None
            modelled = False  # a real knob, since the pool's own config has it
        if not modelled:
            remarks.append(f"{knob} is not modelled, so changing it changes nothing here")
        elif "PRIO_FACTOR" in name and pool.accounts:
            remarks.append(
                f"{knob} applies to new submitters only; for the others, set factor:NAME=N"
            )
        elif name == "SLOT_WEIGHT" and any("slotweight" in slot for slot in pool.slots):
            remarks.append(
                "slots keep their own SlotWeight unless FORCE_NEGOTIATOR_SLOT_WEIGHT is true, "
                f"which needs HTCondor {versions.FORCED_SLOT_WEIGHT}"
            )
        elif name.startswith("GROUP_QUOTA_DYNAMIC_") and config.text(
            name.replace("_DYNAMIC", "", 1)
        ):
            remarks.append(f"{knob} is overridden by the group's static quota; set that to nothing")
    # A change is taken to be made on every machine.
    schedds = {name: schedd.changed(values, _ORIGIN) for name, schedd in pool.schedds.items()}
    return replace(pool, config=config, schedds=schedds, remarks=(*pool.remarks, *remarks))


def _with_account(setup: Setup, change: str, value: str) -> Pool:
    pool = setup.pool
    field, _, who = (part.strip() for part in change.partition(":"))
    field = field.lower()
    if field not in _LEAST:
        raise UsageError(
            f"`{change}` is not a change{suggest(field, _LEAST) or '; write ' + _FORMS}"
        )
    if (
        not re.fullmatch(r"-?\d{1,15}(\.\d+)?(e\d)?", value, re.ASCII)
        or float(value) < _LEAST[field]
    ):
        raise UsageError(f"{change} must be a number, {_LEAST[field]} or more")
    names = {ad.name for ad in pool.submitters} | {
        charged_name(workload.ad) for workload in setup.workloads
    }
    names |= {name for name in pool.accounts if "@" in name}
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


def _with_machines(pool: Pool, value: str) -> Pool:
    """More machines are empty copies of the present ones, in turn.

    Fewer loses the last, with their jobs.
    """
    machines: dict[str, list[Ad]] = {}
    for slot in pool.slots:
        machines.setdefault(string(slot, "machine") or name_of(slot).rpartition("@")[2], []).append(
            slot
        )
    if not re.fullmatch(r"[-+]?\d{1,9}", value, re.ASCII):
        raise UsageError(f"machines must be a number such as {len(machines)}, +10 or -10")
    wanted = int(value)
    if value[0] in "+-":
        wanted += len(machines)
    if not machines or not 0 <= wanted * len(pool.slots) / len(machines) <= limits.SIMULATED_ADS:
        raise UsageError(f"the pool has {len(machines)} machines, and cannot be given {wanted:,}")
    if wanted < len(machines):
        slots = tuple(slot for machine in islice(machines.values(), wanted) for slot in machine)
        submitters = count_submitters(pool.jobs, slots, pool.submitters)
        return replace(pool, slots=slots, submitters=submitters)
    in_use = [each for each in machines.items() if not any(map(is_draining, each[1]))]
    if not in_use and wanted > len(machines):
        raise UsageError("every machine is draining, so none shows what a new one would take")
    originals = enumerate(islice(cycle(in_use), wanted - len(machines)), 1)
    added = (
        slot for n, (host, slots) in originals for slot in _empty_copy(slots, f"new{n}.{host}")
    )
    return replace(pool, slots=(*pool.slots, *added))


def _empty_copy(slots: list[Ad], host: str) -> Iterable[Ad]:
    children = children_by_parent(slots)
    for slot in slots:
        if not is_dynamic(slot):
            whole = (
                refilled(slot, children.get(name_of(slot), [])) if is_partitionable(slot) else {}
            )
            name = f"{name_of(slot).partition('@')[0]}@{host}"
            yield (
                unclaimed(slot)
                | whole
                | {"name": syntax.quote(name), "machine": syntax.quote(host)}
            )
