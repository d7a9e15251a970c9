"""What if some knobs were set otherwise."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from negotop.classad import classads
from negotop.errors import NegotopError, UsageError
from negotop.model import versions
from negotop.pool.config import knobs
from negotop.pool.config.settings import STARTD, Config, without_prefix
from negotop.pool.config.unknown_macros import cannot_be_known, remarks_on_macros
from negotop.pool.slot_ads import WORKLIFE
from negotop.pool.state import Pool
from negotop.sim.changes.knob_check import KnobCheck
from negotop.sim.changes.machine_changes import ITS_OWN, when_unset, with_policy
from negotop.sim.changes.name_check import EXPRESSIONS, NameCheck
from negotop.sim.schedd.claims import usual_worklife
from negotop.sim.setup import Setup

_ORIGIN = "--set"
_LIST = "STARTD_ATTRS"
_OF_ONE_HOST = re.compile(r"DETECTED_\w+|NUM_CPUS|MEMORY|(FULL_)?HOSTNAME|IP(V[46])?_ADDRESS")


def with_knobs(setup: Setup, values: Mapping[str, str]) -> Pool:
    """A change is taken to be made on every machine."""
    pool = setup.pool
    each_its_own = dict.fromkeys(knobs.SHOWN_BY_A_SLOT, ITS_OWN)
    before = pool.config.changed(each_its_own, _ORIGIN)
    config = before.changed(values, _ORIGIN)
    check = KnobCheck(config, setup.job_ads())
    remarks = []
    for knob in values:
        try:
            modelled = is_a_slots(knob, config) or check.is_modelled(knob, f"{_ORIGIN} {knob}")
        except NegotopError as error:
            if without_prefix(knob.upper()) not in pool.config.knobs:
                raise UsageError(str(error)) from None
            modelled = False  # a real knob, since the pool's own config has it
        if not modelled:
            remarks.append(f"{knob} is not modelled, so changing it changes nothing here")
    schedds = {name: schedd.changed(values, _ORIGIN) for name, schedd in pool.schedds.items()}
    on_slots = on_machines(before).changed(values, _ORIGIN)
    for knob in values:
        reader = on_slots if is_a_slots(knob, config) else config
        remarks += remarks_on_its_macros(knob, f"{_ORIGIN} {knob}", reader, check)
    changed = replace(pool, config=config, schedds=schedds)
    return settled(setup, changed, on_slots, values, remarks)


def on_machines(central: Config) -> Config:
    """The central manager's config stands in for theirs, but not its own name or size."""
    shared = {
        name: setting
        for name, setting in central.settings.items()
        if not _OF_ONE_HOST.fullmatch(name)
    }
    return Config(shared).seen_by(STARTD)


def remarks_on_its_macros(name: str, where: str, config: Config, check: KnobCheck) -> list[str]:
    """Only if it is a knob that the engine reads."""
    knob = without_prefix(name.upper())
    is_of_a_slot = is_a_slots(knob, config)
    if knob == _LIST or not (is_of_a_slot or check.is_read(knob)):
        return []
    remarks = remarks_on_macros(config, knob, where)
    # A whole dump is the central manager's, and a machine may have macros of its own.
    unset = [each for each in config.references(knob) if not (each.is_known or each.has_a_default)]
    if unset and is_of_a_slot and classads.fault(config.text(knob) or "?"):
        raise cannot_be_known(unset[0].name, where)
    return remarks + [f"{where}: $({each.name}) is not set, so it is empty" for each in unset]


def differs(knob: str, before: Config, after: Config) -> bool:
    try:
        return before.text(knob) != after.text(knob)
    except NegotopError:  # if the engine reads that knob, it will say what is wrong
        return True


def is_set_on_slots(knob: str, pool: Pool) -> bool:
    """START always is. A slot shows 0 for a RANK or a retirement time that is not."""
    shown = {slot.get(knob.lower(), "0") for slot in pool.slots}
    return knob == "START" or not shown <= {"0", "0.0"}


def is_a_slots(knob: str, config: Config) -> bool:
    own = (*knobs.SHOWN_BY_A_SLOT, _LIST, *map(str.upper, config.seen_by(STARTD).names(_LIST)))
    return without_prefix(knob.upper(), (STARTD,)) in own


def settled(
    setup: Setup, pool: Pool, on_slots: Config, names: Iterable[str], remarks: list[str]
) -> Pool:
    """With the changes made on the machines, and what should be said of them."""
    before = setup.pool.config
    names = [without_prefix(name.upper()) for name in names]
    advertised = (name for name in on_slots.names(_LIST) if name.upper() in names)
    policy = {name.lower(): on_slots.expression(name) or "undefined" for name in advertised}
    check = NameCheck(setup, also=policy)
    for knob in knobs.SHOWN_BY_A_SLOT:
        text = on_slots.text(knob)
        if text != ITS_OWN and (text or is_set_on_slots(knob, pool)):
            policy[knob.lower()] = on_slots.expression(knob) or when_unset(knob)
    if WORKLIFE.upper() in names and any(WORKLIFE in slot for slot in pool.slots):
        policy[WORKLIFE] = usual_worklife(pool.config)
    for knob in EXPRESSIONS:
        if knob in knobs.SHOWN_BY_A_SLOT:
            remarks += check.remarks_on(policy.get(knob.lower(), "true"), knob, ITS_OWN)
        elif differs(knob, before, pool.config):
            text = pool.config.expression(knob) or "true"
            remarks += check.remarks_on(text, knob, before.text(knob))
    for knob in dict.fromkeys(names):
        if differs(knob, before, pool.config):
            remarks += _why_it_may_do_nothing(knob, pool)
    pool = with_policy(pool, policy) if policy else pool
    return replace(pool, remarks=(*pool.remarks, *remarks))


def _why_it_may_do_nothing(knob: str, pool: Pool) -> Iterator[str]:
    name = knob.upper()
    if "PRIO_FACTOR" in name and pool.accounts:
        yield f"{knob} applies to new submitters only; for the others, set factor:NAME=N"
    elif name == "SLOT_WEIGHT" and any("slotweight" in slot for slot in pool.slots):
        yield (
            "slots keep their own SlotWeight unless FORCE_NEGOTIATOR_SLOT_WEIGHT is true, "
            f"which needs HTCondor {versions.FORCED_SLOT_WEIGHT}"
        )
    elif name.startswith("GROUP_QUOTA_DYNAMIC_"):
        static = name.replace("_DYNAMIC", "", 1)
        if pool.config.text(static):
            yield f"{knob} is overridden by the group's static quota; set that to nothing"
