"""Scenario files: machines, submitters, workloads and knobs, in TOML."""

import re
import tomllib
from collections.abc import Iterator
from datetime import datetime

from negotop import limits
from negotop.errors import NegotopError, suggest
from negotop.model import DEDICATED, Account
from negotop.pool.classads import Ad
from negotop.pool.config import Config, Setting
from negotop.pool.state import Pool
from negotop.pool.syntax import quote
from negotop.sim.changes import check_knob
from negotop.sim.timeline import Setup
from negotop.sim.toml_table import Table
from negotop.sim.workload import SCHEDD, Workload

FORMAT = 1
DOMAIN = "example.org"
_BEGINNING = datetime(2025, 1, 6, 8)
_MEMORY_PER_CORE = 2048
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
_JOB_FITS = "TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory && TARGET.GPUs >= RequestGPUs"
_MACHINE_KEYS = ("name", "count", "cpus", "memory", "gpus", "partitionable", "attributes")
_SUBMITTER_KEYS = ("name", "factor", "priority", "floor", "ceiling")
_WORKLOAD_KEYS = (
    *("submitter", "count", "at", "every", "until", "max_idle", "runtime"),
    *("cpus", "memory", "gpus", "nodes", "requirements", "attributes"),
)


def parse_scenario(text: str, source: str) -> Setup:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise NegotopError(f"{source} is not TOML: {error}") from None
    if (version := Table(document, f"{source}: ").whole("format", FORMAT)) > FORMAT:
        raise NegotopError(f"{source} is in scenario format {version}; upgrade negotop to read it")
    top = Table(document, f"{source}: ", ("format", "about", "seed", "config", "machines", "submitters", "workloads"))
    knobs = top.table("config")
    config = Config({key.upper(): Setting(knobs.value(key), f"{source}: config") for key in knobs.spelling})
    slots = tuple(_slots(top))
    workloads = tuple(_workload(table, config) for table in top.tables("workloads", _WORKLOAD_KEYS))
    for key, given in (("machines", slots), ("workloads", workloads)):
        if not given:
            raise top.error(key, f"at least one [[{key}]] is required")
    accounts = {account.name: account for account in _accounts(top)}
    for knob in knobs.spelling.values():
        check_knob(knob, config, [workload.ad for workload in workloads], f"{source}: config.{knob}")
    pool = Pool(slots, (), (), accounts, config, int(_BEGINNING.timestamp()))
    return Setup(pool, workloads, top.whole("seed", 0), about=top.text("about", "").strip())


def _slots(top: Table) -> Iterator[Ad]:
    hosts = total = 0
    for table in top.tables("machines", _MACHINE_KEYS):
        cpus, gpus, count = table.whole("cpus", 8, least=1), table.whole("gpus", 0), table.whole("count", 1)
        memory = table.whole("memory", cpus * _MEMORY_PER_CORE, least=1)
        shares = 1 if table.flag("partitionable", True) else cpus
        if (total := total + count * shares) > limits.SIMULATED_ADS:
            raise table.error("count", f"that makes over {limits.SIMULATED_ADS:,} slots")
        common = _SLOT | {"cpus": str(cpus // shares), "memory": str(memory // shares)}
        common |= {"partitionableslot": str(table.flag("partitionable", True))}
        attributes = table.table("attributes").expressions()
        for _ in range(count):
            hosts += 1
            host = f"{table.text('name', 'node')}{hosts:02}.{DOMAIN}"
            for n in range(1, shares + 1):
                own = {"name": quote(f"slot{n}@{host}"), "machine": quote(host), "slotid": str(n)}
                yield common | own | {"gpus": str(gpus if shares == 1 else int(n <= gpus))} | attributes


def _full_name(table: Table, key: str) -> str:
    name = table.text(key).strip()
    if not re.fullmatch(r"[^\s@]+(@[^\s@]+)?", name):
        raise table.error(key, "must be a name such as alice or group_bio.alice")
    return name if "@" in name else f"{name}@{DOMAIN}"


def _accounts(top: Table) -> Iterator[Account]:
    users = {_full_name(table, "submitter") for table in top.tables("workloads", _WORKLOAD_KEYS)}
    for table in top.tables("submitters", _SUBMITTER_KEYS):
        name = _full_name(table, "name")
        if name not in users:
            raise table.error("name", f"no workload has the submitter {name}{suggest(name, users)}")
        priority, factor = table.number("priority", 0) or None, table.number("factor", 0, least=1) or None
        yield Account(name, priority, factor, floor=table.number("floor", 0), ceiling=table.number("ceiling", -1, -1))


def _workload(table: Table, config: Config) -> Workload:
    account, _, domain = _full_name(table, "submitter").partition("@")
    group, _, user = account.rpartition(".")
    groups = config.names("GROUP_NAMES")
    if group and group.lower() not in map(str.lower, groups) and (near := suggest(group, groups)):
        raise table.error("submitter", f"{group} is not in GROUP_NAMES{near}")
    cpus = table.whole("cpus", 1, least=1)
    ad = _JOB | {"owner": quote(user), "user": quote(f"{user}@{domain}"), "requirements": _JOB_FITS}
    ad |= {"requestcpus": str(cpus), "requestgpus": str(table.whole("gpus", 0))}
    ad["requestmemory"] = str(table.whole("memory", cpus * _MEMORY_PER_CORE // 2, least=1))
    if group:
        ad["accountinggroup"] = quote(account)
    if "requirements" in table:
        ad["requirements"] = f"({table.expression('requirements')}) && {_JOB_FITS}"
    if "nodes" in table:
        ad |= {"jobuniverse": "11", "maxhosts": str(table.whole("nodes", 1, least=1))}
    count = table.whole("count", 1, least=1)
    if count * table.whole("nodes", 1) > limits.SIMULATED_ADS:
        raise table.error("count", f"that is over {limits.SIMULATED_ADS:,} jobs")
    if table.duration("every", 1) < 1:
        raise table.error("every", "must be a second or more")
    return Workload(
        ad=ad | table.table("attributes").expressions(),
        count=count,
        runtime=table.duration_range("runtime", 600),
        at=table.duration("at", 0),
        every=table.duration("every", 0) or None,
        until=table.duration("until", float("inf")),
        max_idle=table.number("max_idle", float("inf"), least=1),
    )
