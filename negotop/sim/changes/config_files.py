"""What if some config files were deployed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from negotop.classad import classads
from negotop.errors import NEARLY, NegotopError, UsageError, nearest_word
from negotop.model.comparison import NOT_MODELLED
from negotop.pool.config import knobs
from negotop.pool.config.directives import ConfigFile, Reader
from negotop.pool.config.settings import (
    DEFRAG,
    LEFT_OUT,
    NEGOTIATOR,
    SCHEDD,
    STARTD,
    Config,
    without_prefix,
)
from negotop.pool.schedds import Schedd
from negotop.pool.state import Pool
from negotop.readable import listing
from negotop.sim.changes.knob_changes import (
    differs,
    is_a_slots,
    is_set_on_slots,
    on_machines,
    remarks_on_its_macros,
    settled,
)
from negotop.sim.changes.knob_check import KnobCheck
from negotop.sim.changes.machine_changes import ITS_OWN
from negotop.sim.setup import Setup

_MOST_NAMED = 8


def with_files(setup: Setup, names: Sequence[str], read: Reader) -> Pool:
    """They are laid over the pool's config, as the last files in config.d would be."""
    pool = setup.pool
    before = _as_each_slot_has_them(pool)
    by_negotiator = _read_as(before, names, read)
    by_startd = _read_as(on_machines(before), names, read)
    by_defrag = _read_as(before.seen_by(DEFRAG), names, read)
    by_schedds = {
        name: _read_as(_with_the_sites_macros(schedd, before), names, read)
        for name, schedd in pool.schedds.items()
    }
    readings = [by_negotiator, by_startd, by_defrag, *by_schedds.values()]
    remarks = _remarks_on_files(setup, listing(names), readings)

    config = _taking(knobs.OF_A_STARTD, by_startd, by_negotiator.config, pool.config)
    config = _taking(knobs.OF_DEFRAG, by_defrag, config, pool.config)
    schedds = {
        name: replace(schedd, config=by_schedds[name].config)
        for name, schedd in pool.schedds.items()
    }
    changed = replace(pool, config=config, schedds=schedds)
    set_by_them = [line.name for reading in readings for line in reading.lines]
    return settled(setup, changed, by_startd.config, set_by_them, remarks)


def _as_each_slot_has_them(pool: Pool) -> Config:
    policy = dict.fromkeys(knobs.SHOWN_BY_A_SLOT, "")
    policy |= {knob: ITS_OWN for knob in policy if is_set_on_slots(knob, pool)}
    return pool.config.changed(policy, "the slots")


def _read_as(config: Config, names: Sequence[str], read: Reader) -> ConfigFile:
    reading = ConfigFile(config, read)
    for name in names:
        if not reading.add(name):
            raise NegotopError(f"there is no config file {name}")
    return reading


def _with_the_sites_macros(schedd: Schedd, central: Config) -> Config:
    """Unless a whole dump shows its own macros, the central manager's stand in for them."""
    if schedd.knobs_are_known and LEFT_OUT not in central.settings:
        return schedd.config
    own = (*knobs.OF_A_SCHEDD, *knobs.OF_BOTH, *knobs.ALL_UNMODELLED)
    settings = on_machines(central).settings
    shared = {name: settings[name] for name in settings if without_prefix(name) not in own}
    return schedd.config.over(shared)


def _taking(own: Iterable[str], reading: ConfigFile, config: Config, before: Config) -> Config:
    """The negotiator's config also holds the knobs of machines and of condor_defrag."""
    for knob in own:
        is_changed = differs(knob, before.seen_by(reading.config.kind), reading.config)
        right = reading.config if is_changed else before
        if differs(knob, config, right):
            config = config.changed({knob: right.text(knob)}, right.origin(knob))
    return config


def _remarks_on_files(setup: Setup, called: str, readings: list[ConfigFile]) -> list[str]:
    before = setup.pool.config
    remarks = [remark for reading in readings for remark in reading.remarks]
    lines = dict.fromkeys(line for reading in readings for line in reading.lines)
    if not lines:
        remarks.append(f"{called} sets no knob")
    check = KnobCheck(readings[0].config, setup.job_ads())
    macros: set[str] = set()
    for reading in readings:
        config = reading.config
        macros |= reading.tested
        for name, origin in reading.lines:
            macros.update(each.name for each in config.references(name) if each.is_known)
            if _reader_of(name, config) == config.kind:
                remarks += remarks_on_its_macros(name, origin, config, check)

    ignored = []
    for name, origin in lines:
        if name.upper() in macros or _is_modelled(name, check, readings):
            continue
        _require_no_slip(name, origin, check, before)
        if any(differs(name, before, reading.config) for reading in readings):
            ignored.append(name)
    if ignored:
        listed = listing(list(dict.fromkeys(ignored)), _MOST_NAMED)
        remarks.append(f"{listed}: set by {called}, but {NOT_MODELLED}")
    return list(dict.fromkeys(remarks))


def _reader_of(name: str, config: Config) -> str:
    """The kind of daemon that acts on a knob."""
    knob = without_prefix(name.upper())
    if is_a_slots(knob, config) or knob in knobs.OF_A_STARTD:
        return STARTD
    if knob in knobs.OF_A_SCHEDD:
        return SCHEDD
    return DEFRAG if knob in knobs.OF_DEFRAG else NEGOTIATOR


def _is_modelled(knob: str, check: KnobCheck, readings: list[ConfigFile]) -> bool:
    if any(is_a_slots(knob, reading.config) for reading in readings):
        return True
    with suppress(NegotopError):
        return check.is_modelled(knob, knob)
    return False


def _require_no_slip(knob: str, origin: str, check: KnobCheck, before: Config) -> None:
    """A file has many knobs that have nothing to do with negotiation."""
    name = without_prefix(knob.upper())
    if name.startswith(knobs.GROUP_PREFIXES) and name not in knobs.DEFAULTS:
        if name not in before.knobs:
            check.is_modelled(knob, f"{origin}: {knob}")
        return
    near = nearest_word(name, [*knobs.DEFAULTS, *check.of_groups], (1 + NEARLY) / 2)
    if near and name not in before.knobs and not classads.is_a_knob(name):
        raise UsageError(f"{origin}: HTCondor has no knob {knob}; did you mean {near}?")
