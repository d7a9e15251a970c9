"""Let the real negotiator decide one cycle, and keep what it saw and what it did."""

import json
import re
import resource
import shutil
import socket
import struct
import subprocess
import time
from collections import Counter
from pathlib import Path

from tests.lab.families import FITS, Ad, Batch, Scenario
from tests.lab.sandbox import COLLECTOR, DOMAIN, USERS, VERSION, Pool, wait_for

UPDATE_STARTD_AD, UPDATE_SUBMITTOR_AD = 0, 11
SILENT_STARTD = 9700  # accepts claims and never answers, so a matched job stays matched
FINISHED = "Finished Negotiation Cycle"
SETTINGS = {
    "PRIORITY_HALFLIFE": "1e15",  # priorities stand still between the dump and the cycle
    "NEGOTIATOR_INTERVAL": 3600,
    "NEGOTIATOR_CYCLE_DELAY": 3600,
    "CLASSAD_LIFETIME": 36000,
    "MAX_NEGOTIATOR_LOG": 0,
    "MAX_NEGOTIATOR_MATCH_LOG": 0,
    "MAX_PENDING_STARTD_CONTACTS": 1,
    "MAX_JOBS_RUNNING": 1000000,
    "STARTD_CONTACT_TIMEOUT": 3600,
    "SCHEDD_INTERVAL": 3600,
    "SCHEDD_MIN_INTERVAL": 1,
    "SCHEDD_SEND_RESCHEDULE": "false",
    "SUBMIT_SEND_RESCHEDULE": "false",
}
USERPRIO = ("condor_userprio", "-long", "-modular", "-allusers")
DUMPS = {
    "slots.ads": ("condor_status", "-long"),
    "submitters.ads": ("condor_status", "-submitters", "-long"),
    "schedds.ads": ("condor_status", "-schedd", "-long"),
    "jobs.ads": ("condor_q", "-global", "-allusers", "-long"),
    "config": ("condor_config_val", "-dump"),
}


def read_ads(text: str) -> list[Ad]:
    blocks = (b for b in text.split("\n\n") if b.strip())
    return [dict(line.split(" = ", 1) for line in b.strip().splitlines()) for b in blocks]


def advertise(command: int, *ads: Ad) -> None:
    """Send one update. condor_advertise cannot send the private ad that holds a slot's claim id."""
    body = struct.pack(">q", command)
    for ad in ads:
        body += (
            struct.pack(">q", len(ad))
            + b"".join(f"{k} = {v}\0".encode() for k, v in ad.items())
            + b"\0\0"
        )
    with socket.create_connection(COLLECTOR) as collector:
        collector.sendall(struct.pack(">BI", 1, len(body)) + body)


def advertise_slots(scenario: Scenario) -> None:
    [template] = read_ads(Path(__file__).with_name("slot-template.ads").read_text())
    address = f"<127.0.0.1:{SILENT_STARTD}?addrs=127.0.0.1-{SILENT_STARTD}>"
    claims = {slot["Name"]: f'"{address}#1#{n}#lab"' for n, slot in enumerate(scenario.slots)}
    for slot in scenario.slots:
        public = {**template, "MyAddress": f'"{address}"', "StartdIpAddr": f'"{address}"', **slot}
        if "PartitionableSlot" not in slot and "DynamicSlot" not in slot:
            public["WithinResourceLimits"] = "true" if VERSION == "23" else FITS  # as real ones
        private = {
            "Name": slot["Name"],
            "MyAddress": public["MyAddress"],
            "Capability": claims[slot["Name"]],
        }
        if "ConsumptionPolicy" in slot:
            spare = (
                claims[slot["Name"]].strip('"') + str(n) for n in range(int(str(slot["Cpus"])) + 1)
            )
            private["ClaimIdList"] = '"' + " ".join(spare) + '"'
        if slot.get("NumDynamicSlots"):
            children = str(slot["ChildName"]).strip("{}").split(",")
            private["NumDynamicSlots"] = len(children)
            private["ChildClaimIds"] = "{" + ",".join(claims[c] for c in children) + "}"
        advertise(UPDATE_STARTD_AD, public, private)


def submit(pool: Pool, scenario: Scenario) -> None:
    waiting = {b.submitter for b in scenario.batches}
    # A schedd hangs up when asked about a submitter that it has never seen.
    schedd = scenario.batches[0].schedd
    held = [
        Batch(name, 1, {"hold": "true"}, schedd)
        for name in scenario.accounts
        if name not in waiting
    ]
    for batch in scenario.batches + held:
        group, _, user = batch.submitter.rpartition(".")
        commands = {"executable": "/bin/true", "transfer_executable": "false", **batch.commands}
        if batch.submitter not in USERS:
            commands |= {"accounting_group_user": user} | (
                {"accounting_group": group} if group else {}
            )
        text = "".join(f"{k} = {v}\n" for k, v in commands.items()) + f"queue {batch.count}\n"
        owner = user if user in USERS else USERS[0]
        pool.run(
            "condor_submit",
            "-terse",
            "-name",
            f"ap{batch.schedd}@cm.{DOMAIN}",
            "-",
            user=owner,
            text=text,
        )


def write_accounts(pool: Pool, accounts: dict[str, Ad]) -> None:
    lines = ["101 Accountant. * *", f"103 Accountant. LastUpdateTime {int(time.time())}"]
    for name, account in accounts.items():
        key = f"Customer.{name}@{DOMAIN}"
        values = {"AccumulatedUsage": 3600.0, "LastUsageTime": int(time.time()), **account}
        lines += [f"101 {key} * *", *(f"103 {key} {k} {v}" for k, v in values.items())]
    (pool.work / "spool/Accountantnew.log").write_text("\n".join(lines) + "\n")
    pool.run("chown", "condor:condor", "/lab/spool/Accountantnew.log")


def report_running_jobs(pool: Pool, scenario: Scenario) -> None:
    """Make the submitter ads count the claimed slots as running jobs, as a real schedd would."""
    jobs: Counter[str] = Counter()
    cores: Counter[str] = Counter()
    for slot in scenario.slots:
        if name := str(slot.get("AccountingGroup") or slot.get("RemoteUser") or ""):
            jobs[name] += 1
            cores[name] += int(str(slot["Cpus"]))
    ads = read_ads(pool.run("condor_status", "-submitters", "-long"))
    for name in jobs:
        ad = next(a for a in ads if a["Name"] == name)
        advertise(
            UPDATE_SUBMITTOR_AD,
            {**ad, "RunningJobs": jobs[name], "WeightedRunningJobs": float(cores[name])},
        )
    time.sleep(0.5)


def decisions(log: str) -> dict[str, list[dict[str, object]]]:
    """What the negotiator decided, read from a D_MATCH D_FULLDEBUG log of one cycle."""
    turns: list[dict[str, object]] = []
    matches: list[dict[str, object]] = []
    rejections: list[dict[str, object]] = []
    groups: dict[str, dict[str, object]] = {}
    fields = {
        "SubmitterPrio": "priority",
        "submitterShare": "share",
        "submitterLimit": "limit",
        "submitterUsage": "usage",
    }
    group = victim = None
    spin = 0
    for line in log.splitlines():
        text = line[18:].strip()
        if m := re.match(r"Group (\S+) - BEGIN NEGOTIATION", text):
            group = m[1]
        elif m := re.match(r"Phase 4\.(\d+)", text):
            spin = int(m[1])
        elif m := re.match(r"Negotiating with (\S+) at ", text):
            turns.append({"submitter": m[1], "group": group, "spin": spin})
        elif (m := re.match(r"(\w+) += (-?[\d.]+)", text)) and m[1] in fields:
            turns[-1][fields[m[1]]] = float(m[2])
        elif m := re.match(r"Preempting (\S+) \(user prio", text):
            victim = m[1]
        elif m := re.match(r"Matched (\S+) (\S+) <.*> (\S+)$", text):
            matches.append({"job": m[1], "submitter": m[2], "slot": m[3], "preempted": victim})
            victim = None
        elif m := re.match(r"Rejected (\S+) (\S+) <.*>: (.*)", text):
            rejections.append({"job": m[1], "submitter": m[2], "reason": m[3]})
        elif m := re.match(
            r"group quotas: group= (\S+)  quota= (\S+)  requested= (\S+)  allocated= (\S+)", text
        ):
            groups.setdefault(
                m[1],
                {
                    "name": m[1],
                    "quota": float(m[2]),
                    "requested": float(m[3]),
                    "allocated": float(m[4]),
                },
            )
    return {
        "turns": turns,
        "matches": matches,
        "rejections": rejections,
        "groups": list(groups.values()),
    }


def start_accountant(pool: Pool, log: str) -> subprocess.Popen[bytes]:
    """A negotiator that answers questions and matches nobody."""
    process = pool.start(
        "negotiator", NEGOTIATOR_SUBMITTER_CONSTRAINT="false", NEGOTIATOR_LOG=f"/lab/log/{log}"
    )
    ask = ("condor_status", "-negotiator", "-af", "Name")
    wait_for(
        "accounting", lambda: FINISHED in pool.log(log) and pool.run(*ask, check=False).strip(), 600
    )
    return process


def prepare(pool: Pool, scenario: Scenario, out: Path, debug: str) -> None:
    """Bring the pool to the moment before its cycle, and write its state to out/pool."""
    pool.configure(SETTINGS | scenario.config | {"NEGOTIATOR_DEBUG": debug})
    pool.start_collector()
    schedds = sorted({b.schedd for b in scenario.batches})
    for n in schedds:
        spool = "/lab/spool" if n == 1 else f"/lab/spool{n}"
        pool.start("schedd", SCHEDD_NAME=f"ap{n}", SPOOL=spool, SCHEDD_LOG=f"/lab/log/SchedLog{n}")
    advertise_slots(scenario)
    wait_for("the slots", lambda: len(pool.status("-af", "Name")) == len(scenario.slots))
    wait_for("the schedds", lambda: len(pool.status("-schedd", "-af", "Name")) == len(schedds))
    submit(pool, scenario)

    # A first cycle without submitters counts the claimed slots as usage.
    write_accounts(pool, scenario.accounts)
    accounting = start_accountant(pool, "Warm")
    (out / "pool").mkdir(parents=True, exist_ok=True)
    (out / "pool/userprio.ads").write_text(pool.run(*USERPRIO))
    accounting.terminate()
    accounting.wait()
    (pool.work / "log/MatchLog").unlink(missing_ok=True)

    def submitters_are_current() -> bool:
        for n in schedds:  # this makes a schedd count its jobs; 25.14 ignores condor_reschedule
            pool.run("condor_reconfig", "-schedd", "-name", f"ap{n}@cm.{DOMAIN}")
        time.sleep(1)
        named = {name.partition("@")[0] for name in pool.status("-submitters", "-af", "Name")}
        idle = sum(map(int, pool.status("-submitters", "-af", "IdleJobs")))
        return idle == sum(b.count for b in scenario.batches) and named >= set(scenario.accounts)

    wait_for("the submitters", submitters_are_current)
    time.sleep(2)
    report_running_jobs(pool, scenario)
    for name, command in DUMPS.items():
        (out / "pool" / name).write_text(pool.run(*command))


def decide(pool: Pool, scenario: Scenario, out: Path, debug: str) -> None:
    """Write the pool's state to out/pool, and the cycle's logs and decisions to out."""
    prepare(pool, scenario, out, debug)
    silent = socket.create_server(("127.0.0.1", SILENT_STARTD), backlog=1024)
    negotiator = pool.start("negotiator")
    while FINISHED not in pool.log("NegotiatorLog"):
        if negotiator.poll() is not None:
            raise SystemExit("lab: the negotiator died:\n" + pool.log("NegotiatorLog")[-2000:])
        time.sleep(0.2 + len(scenario.slots) / 10000)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    negotiator.terminate()
    negotiator.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    silent.close()
    for name in ("NegotiatorLog", "MatchLog"):
        shutil.copy(pool.work / "log" / name, out / name)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    result = {"negotiator_cpu_seconds": round(cpu, 2), **decisions(pool.log("NegotiatorLog"))}
    (out / "expected.json").write_text(json.dumps(result, indent=1) + "\n")
