"""What if some knobs were set otherwise: one by one, or by a config file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from negotop.errors import NEARLY, NegotopError, UsageError, nearest_word
from negotop.model import versions
from negotop.model.comparison import NOT_MODELLED
from negotop.pool import classads, knobs
from negotop.pool.config import Config, without_prefix
from negotop.pool.directives import ConfigFile, Reader
from negotop.pool.state import Pool
from negotop.sim.knob_check import KnobCheck
from negotop.sim.machine_changes import ITS_OWN, when_unset, with_policy
from negotop.sim.name_check import EXPRESSIONS, NameCheck
from negotop.sim.setup import Setup
from negotop.words import listing

_ORIGIN = "--set"
_MOST_NAMED = 8
_STARTD, _LIST = "STARTD", "STARTD_ATTRS"


def with_knobs(setup: Setup, values: Mapping[str, str]) -> Pool:
    """A change is taken to be made on every machine."""
    pool = setup.pool
    config = _as_each_slot_has_them(pool.config).changed(values, _ORIGIN)
    check = KnobCheck(config, setup.job_ads())
    remarks = []
    for knob in values:
        try:
            modelled = _is_a_slots(knob, config) or check.is_modelled(knob, f"{_ORIGIN} {knob}")
        except NegotopError as error:
            if without_prefix(knob.upper()) not in pool.config.knobs:
                raise UsageError(str(error)) from None
            modelled = False  # a real knob, since the pool's own config has it
        if not modelled:
            remarks.append(f"{knob} is not modelled, so changing it changes nothing here")
    schedds = {name: schedd.changed(values, _ORIGIN) for name, schedd in pool.schedds.items()}
    return _settled(setup, replace(pool, config=config, schedds=schedds), values, remarks)


def with_file(setup: Setup, name: str, read: Reader) -> Pool:
    """It is laid over the pool's config, as the last file in config.d would be."""
    pool = setup.pool
    file = ConfigFile(_as_each_slot_has_them(pool.config), read)
    if not file.add(name):
        raise NegotopError(f"there is no config file {name}")
    if not file.lines:
        file.remarks.append(f"{name} sets no knob")
    check = KnobCheck(file.config, setup.job_ads())
    ignored = [line for line in file.lines if not _is_modelled(line.name, check, file.config)]
    for line in ignored:
        _require_no_slip(line.name, line.origin, check, pool.config)
    names = [line.name for line in ignored if _differs(line.name, pool.config, file.config)]
    if names:
        listed = listing(list(dict.fromkeys(names)), _MOST_NAMED)
        file.remarks.append(f"{listed}: set by {name}, but {NOT_MODELLED}")
    schedds = dict(pool.schedds)
    for line in file.lines:
        for key, schedd in schedds.items():
            schedds[key] = replace(schedd, config=schedd.config.with_line(*line))
    changed = replace(pool, config=file.config, schedds=schedds)
    return _settled(setup, changed, [line.name for line in file.lines], file.remarks)


def _differs(knob: str, before: Config, after: Config) -> bool:
    return before.text(knob) != after.text(knob)


def _as_each_slot_has_them(config: Config) -> Config:
    return config.changed(dict.fromkeys(knobs.SHOWN_BY_A_SLOT, ITS_OWN), _ORIGIN)


def _is_a_slots(knob: str, config: Config) -> bool:
    own = (*knobs.SHOWN_BY_A_SLOT, _LIST, *map(str.upper, config.seen_by(_STARTD).names(_LIST)))
    return knob.upper().removeprefix(f"{_STARTD}.") in own


def _is_modelled(knob: str, check: KnobCheck, config: Config) -> bool:
    with suppress(NegotopError):
        return _is_a_slots(knob, config) or check.is_modelled(knob, knob)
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


def _settled(setup: Setup, pool: Pool, names: Iterable[str], remarks: list[str]) -> Pool:
    """With the changes made on the machines, and what should be said of them."""
    before, on_slots = setup.pool.config, pool.config.seen_by(_STARTD)
    names = [without_prefix(name.upper()).removeprefix(f"{_STARTD}.") for name in names]
    advertised = (name for name in on_slots.names(_LIST) if name.upper() in names)
    policy = {name.lower(): on_slots.expression(name) or "undefined" for name in advertised}
    check = NameCheck(setup, also=policy)
    for knob in knobs.SHOWN_BY_A_SLOT:
        if on_slots.text(knob) != ITS_OWN:
            policy[knob.lower()] = on_slots.expression(knob) or when_unset(knob)
    for knob in EXPRESSIONS:
        if knob in knobs.SHOWN_BY_A_SLOT:
            remarks += check.remarks_on(policy.get(knob.lower(), "true"), knob, ITS_OWN)
        elif _differs(knob, before, pool.config):
            text = pool.config.expression(knob) or "true"
            remarks += check.remarks_on(text, knob, before.text(knob))
    for knob in dict.fromkeys(names):
        if _differs(knob, before, pool.config):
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
