"""Let the real negotiator decide one cycle under a site's policy, with a real startd."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from tests.lab import stories
from tests.lab.oracle import DUMPS, FINISHED, SETTINGS, USERPRIO, decisions, write_accounts
from tests.lab.sandbox import DOMAIN, Pool, wait_for
from tests.lab.sites import SECOND_SCHEDD, Jobs, Site

_SETTINGS = SETTINGS | {
    "MAX_PENDING_STARTD_CONTACTS": 0,
    "UPDATE_INTERVAL": 2,
    "NEGOTIATOR_DEBUG": "D_MATCH D_FULLDEBUG",
}


def decide(pool: Pool, site: Site, out: Path, guest: Callable[[], object]) -> None:
    """As oracle.decide. `guest` runs just before the cycle."""
    _start_daemons(pool, site)
    priorities = {site.first: 2.0, site.second: 3.0}
    write_accounts(
        pool, {user: {"Priority": p, "PriorityFactor": 1000.0} for user, p in priorities.items()}
    )
    if site.running:
        _start_jobs(pool, site)
    accounting = _start_negotiator(pool, site, "Warm")  # nothing waits yet
    wait_for("accounting", lambda: FINISHED in pool.log("Warm"))
    wait_for("the negotiator's ad", lambda: pool.status("-negotiator", "-af", "Name"))
    for user, count, commands in site.waiting_on_another_schedd:
        stories.submit(pool, user, count, 600, SECOND_SCHEDD, **commands)
    _submit(pool, site.waiting)
    _dump(pool, site, out / "pool")
    guest()
    _stop(accounting)
    _start_negotiator(pool, site, "NegotiatorLog")
    wait_for("the cycle", lambda: FINISHED in pool.log("NegotiatorLog"))
    shutil.copy(pool.work / "log/NegotiatorLog", out / "NegotiatorLog")
    real = decisions(pool.log("NegotiatorLog"))
    chosen = {"negotiator": site.local_name} if site.local_name else {}
    (out / "expected.json").write_text(json.dumps(chosen | real, indent=1) + "\n")


def _start_daemons(pool: Pool, site: Site) -> None:
    pool.configure(_SETTINGS | site.config)
    detected = ", ".join(f"GPU-{card}" for card in site.cards)
    lines = [f'DetectedGPUs="{detected}"']
    for card, (capability, memory) in site.cards.items():
        properties = f'id="GPU-{card}"; Capability={capability}; GlobalMemoryMb={memory};'
        lines.append(f"GPU_{card}=[ {properties} ]")
    (pool.work / "cards").write_text("\n".join(lines) + "\n")
    pool.start_collector()
    pool.start("schedd")
    if site.waiting_on_another_schedd:
        pool.start_another_schedd()
    if site.has_machines:
        pool.start("startd")
        wait_for("the slots", lambda: pool.status("-af", "Name"))
    schedds = len(pool.daemons["schedd"])
    wait_for("the schedds", lambda: len(pool.status("-schedd", "-af", "Name")) == schedds)


def _start_jobs(pool: Pool, site: Site) -> None:
    _submit(pool, site.running)
    starter = _start_negotiator(pool, site, "Start")
    wanted = sum(count for _, count, _ in site.running)
    wait_for("the first jobs", lambda: pool.status("-af", "Activity").count("Busy") == wanted)
    _stop(starter)
    for command in site.then:
        pool.run(*command)
    if site.then:
        time.sleep(4)  # for the startd to tell the collector


def _submit(pool: Pool, batches: list[Jobs]) -> None:
    for user, count, commands in batches:
        stories.submit(pool, user, count, 600, **commands)
    for _ in range(2):  # this makes a schedd count its jobs
        for schedd in pool.status("-schedd", "-af", "Name"):
            pool.run("condor_reconfig", "-schedd", "-name", schedd)
        time.sleep(2)


def _dump(pool: Pool, site: Site, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, command in (DUMPS | {"userprio.ads": USERPRIO}).items():
        (folder / name).write_text(pool.run(*command))
    if any("condor_qusers" in command for command in site.then):
        records = pool.run("condor_qusers", "-long") + pool.run(
            "condor_qusers", "-projects", "-long"
        )
        (folder / f"schedd-cm.{DOMAIN}.users.ads").write_text(records)


def _start_negotiator(pool: Pool, site: Site, log: str) -> subprocess.Popen[bytes]:
    if not site.local_name:
        return pool.start("negotiator", NEGOTIATOR_LOG=f"/lab/log/{log}")
    own = {f"{site.local_name}.NEGOTIATOR_LOG": f"/lab/log/{log}"}
    return pool.start("negotiator", "-local-name", site.local_name, **own)


def _stop(daemon: subprocess.Popen[bytes]) -> None:
    daemon.terminate()
    daemon.wait()
