"""Makes a pool and its workloads of a scenario file."""

import re
from collections.abc import Iterator
from datetime import datetime
from math import inf
from typing import Any

from negotop import limits
from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.classad.syntax import quote
from negotop.errors import NegotopError, suggest
from negotop.model.names import DEDICATED
from negotop.model.observed import Account
from negotop.model.versions import parse_version
from negotop.moments import parse_duration
from negotop.pool.config.settings import Config, Setting
from negotop.pool.schedds import Schedd
from negotop.pool.state import Pool
from negotop.sim.changes.knob_check import KnobCheck
from negotop.sim.scenario_file import (
    TIME,
    Jobs,
    LaterChange,
    Machines,
    Submitter,
    read_scenario_file,
    require_distinct,
)
from negotop.sim.setup import Setup
from negotop.sim.workload import SCHEDD, Workload

DOMAIN = "example.org"
_BEGINNING = datetime(2025, 1, 6, 8)
_MEMORY_PER_CORE = 2048
_MAY_CHANGE = ("GROUP_QUOTA_", "GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP")
_SLOT = {
    "state": '"Unclaimed"',
    "activity": '"Idle"',
    "start": "true",
    "rank": "0.0",
    "currentrank": "0.0",
    "disk": "1000000000",
    "machineresources": '"Cpus Memory Disk GPUs"',
    "pslotrollupinformation": "true",
    "dedicatedscheduler": quote(DEDICATED + SCHEDD),
    "requirements": "START && WithinResourceLimits",
    "withinresourcelimits": "MY.Cpus > 0",
}
_JOB = {"jobstatus": "1", "jobuniverse": "5", "rank": "0.0", "requestdisk": "1024"}
_JOB_FITS = (
    "TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory && TARGET.GPUs >= RequestGPUs"
)


def parse_scenario(text: str, source: str) -> Setup:
    scenario = read_scenario_file(text, source)
    for key in ("machines", "workloads"):
        if not getattr(scenario, key):
            raise NegotopError(f"{source}: {key}: at least one [[{key}]] is required")
    config = _config(scenario.config, f"{source}: config")
    if scenario.version is not None:
        version = _version(scenario.version, f"{source}: version")
        config = config.changed({"CONDOR_VERSION": version}, source)
    groups = {name.lower(): name for name in config.names("GROUP_NAMES")}
    workloads = [
        _workload(jobs, groups, f"{source}: workloads[{number}].")
        for number, jobs in enumerate(scenario.workloads, 1)
    ]
    users = {_full_name(jobs.submitter, "") for jobs in scenario.workloads}
    accounts = [
        _account(submitter, users, f"{source}: submitters[{number}].")
        for number, submitter in enumerate(scenario.submitters, 1)
    ]
    check = KnobCheck(config, [workload.ad for workload in workloads])
    for knob in scenario.config:
        check.is_modelled(knob, f"{source}: config.{knob}")
    later_knobs = tuple(
        _later_knobs(change, check, f"{source}: changes[{number}].")
        for number, change in enumerate(scenario.changes, 1)
    )
    slots, broken_from = _machines(scenario.machines, source)
    pool = Pool(
        slots=slots,
        jobs=(),
        submitters=(),
        schedds={SCHEDD: Schedd(SCHEDD, config.seen_by("SCHEDD"))},
        accounts={account.name: account for account in accounts},
        config=config,
        now=int(_BEGINNING.timestamp()),
    )
    return Setup(
        pool,
        tuple(workloads),
        scenario.seed,
        about=scenario.about.strip(),
        broken_from=broken_from,
        later_knobs=later_knobs,
    )


def _later_knobs(change: LaterChange, check: KnobCheck, where: str) -> tuple[float, dict[str, str]]:
    for knob in change.config:
        check.is_modelled(knob, f"{where}config.{knob}")
        if not knob.upper().startswith(_MAY_CHANGE):
            raise NegotopError(f"{where}config.{knob}: only quotas and surplus can change later")
    settings = _config(change.config, f"{where}config").settings
    return _seconds(change.at, f"{where}at"), {knob: each.text for knob, each in settings.items()}


def _version(value: str | float, where: str) -> str:
    text = str(value).strip()
    if not parse_version(text):
        raise NegotopError(f'{where}: must be a version such as "25.10"')
    if isinstance(value, float) and text.endswith((".1", ".2")):
        raise NegotopError(
            f"{where}: put it in quotes, since as numbers {text} and {text}0 are one"
        )
    return text


def _config(knobs: dict[str, Any], where: str) -> Config:
    require_distinct(knobs, f"{where}.")
    texts = {knob.upper(): _text(value, f"{where}.{knob}") for knob, value in knobs.items()}
    return Config({knob: Setting(text, where) for knob, text in texts.items()})


def _machines(kinds: list[Machines], source: str) -> tuple[tuple[Ad, ...], dict[str, float]]:
    """Their slots, and when those break that do."""
    slots: list[Ad] = []
    broken_from = {}
    hosts = 0
    for number, kind in enumerate(kinds, 1):
        where = f"{source}: machines[{number}]."
        each = 1 if kind.partitionable else kind.cpus
        if len(slots) + kind.count * each > limits.SIMULATED_ADS:
            raise NegotopError(f"{where}count: that makes over {limits.SIMULATED_ADS:,} slots")
        attributes = _expressions(kind.attributes, f"{where}attributes.")
        for _ in range(kind.count):
            hosts += 1
            host = f"{kind.name}{hosts:02}.{DOMAIN}"
            slots += [slot | attributes for slot in _slots_of(kind, host, each)]
            if kind.breaks is not None:
                broken_from[host] = _BEGINNING.timestamp() + _seconds(kind.breaks, f"{where}breaks")
    return tuple(slots), broken_from


def _slots_of(kind: Machines, host: str, slots: int) -> Iterator[dict[str, str]]:
    memory = kind.memory or kind.cpus * _MEMORY_PER_CORE
    for number in range(1, slots + 1):
        gpus = kind.gpus if slots == 1 else int(number <= kind.gpus)
        yield _SLOT | {
            "cpus": str(kind.cpus // slots),
            "memory": str(memory // slots),
            "partitionableslot": str(kind.partitionable).lower(),
            "name": quote(f"slot{number}@{host}"),
            "machine": quote(host),
            "slotid": str(number),
            "gpus": str(gpus),
        }


def _full_name(text: str, where: str) -> str:
    name = text.strip()
    if not re.fullmatch(r"[^\s@]+(@[^\s@]+)?", name):
        raise NegotopError(f"{where}: must be a name such as alice or group_bio.alice")
    return name if "@" in name else f"{name}@{DOMAIN}"


def _account(submitter: Submitter, users: set[str], where: str) -> Account:
    name = _full_name(submitter.name, f"{where}name")
    if name not in users:
        raise NegotopError(
            f"{where}name: no workload has the submitter {name}{suggest(name, users)}"
        )
    return Account(
        name=name,
        priority=submitter.priority or None,
        factor=submitter.factor,
        floor=submitter.floor,
        ceiling=submitter.ceiling,
    )


def _workload(jobs: Jobs, groups: dict[str, str], where: str) -> Workload:
    if jobs.count * (jobs.nodes or 1) > limits.SIMULATED_ADS:
        raise NegotopError(f"{where}count: that is over {limits.SIMULATED_ADS:,} jobs")
    every = None if jobs.every is None else _seconds(jobs.every, f"{where}every")
    if every is not None and every < 1:
        raise NegotopError(f"{where}every: must be a second or more")
    times = jobs.runtime if isinstance(jobs.runtime, tuple) else (jobs.runtime, jobs.runtime)
    shortest, longest = (_seconds(time, f"{where}runtime") for time in times)
    return Workload(
        ad=_job_ad(jobs, groups, where),
        count=jobs.count,
        runtime=(shortest, longest),
        at=_seconds(jobs.at, f"{where}at"),
        every=every,
        until=inf if jobs.until is None else _seconds(jobs.until, f"{where}until"),
        max_idle=jobs.max_idle,
    )


def _job_ad(jobs: Jobs, groups: dict[str, str], where: str) -> Ad:
    account, _, domain = _full_name(jobs.submitter, f"{where}submitter").partition("@")
    group, _, user = account.rpartition(".")
    ad = _JOB | {
        "owner": quote(user),
        "user": quote(f"{user}@{domain}"),
        "requirements": _JOB_FITS,
        "requestcpus": str(jobs.cpus),
        "requestgpus": str(jobs.gpus),
        "requestmemory": str(jobs.memory or jobs.cpus * _MEMORY_PER_CORE // 2),
    }
    if group:
        near = "" if group.lower() in groups else suggest(group, groups.values())
        if near:
            raise NegotopError(f"{where}submitter: {group} is not in GROUP_NAMES{near}")
        ad["accountinggroup"] = quote(account)
    if jobs.requirements is not None:
        own = _expression(jobs.requirements, f"{where}requirements")
        ad["requirements"] = f"({own}) && {_JOB_FITS}"
    if jobs.nodes:
        ad |= {"jobuniverse": "11", "maxhosts": str(jobs.nodes)}
    return ad | _expressions(jobs.attributes, f"{where}attributes.")


def _seconds(time: str | float, where: str) -> float:
    seconds = parse_duration(str(time))
    if seconds is None:
        raise NegotopError(f"{where}: must be {TIME}")
    return seconds


def _text(value: Any, where: str) -> str:
    """A knob's or an attribute's value, as it would be written in HTCondor."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    hint = "; put a name that has dots in quotes" if isinstance(value, dict) else ""
    raise NegotopError(f"{where}: must be text, a number, true or false{hint}")


def _expression(value: Any, where: str) -> str:
    text = syntax.from_long_form(_text(value, where).replace("\n", " "))
    problem = classads.fault(text)
    if problem:
        raise NegotopError(f"{where}: {problem}")
    return text


def _expressions(attributes: dict[str, Any], where: str) -> dict[str, str]:
    require_distinct(attributes, where)
    for name in attributes:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise NegotopError(f"{where}{name}: this is no attribute name")
    return {name.lower(): _expression(value, where + name) for name, value in attributes.items()}
