"""Run a whole pool through hours of its own time in minutes, and keep what happened."""

import json
import re
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from tests.lab.oracle import DUMPS, USERPRIO, read_ads
from tests.lab.sandbox import DOMAIN, ROOT, Pool, wait_for
from tests.lab.worlds import HOUR, Pilot, Submission, World

MORNING = 1796112000  # 2026-12-01 08:00 UTC: what the pool's clock reads at the start
WARM_UP = HOUR // 4  # until hour 0
SETTINGS = {
    "EVENT_LOG": "$(LOG)/EventLog",
    "EVENT_LOG_MAX_SIZE": 0,
    "EVENT_LOG_FSYNC": "false",
    "MAX_NEGOTIATOR_LOG": 0,
    "MAX_NEGOTIATOR_MATCH_LOG": 0,
    "MAX_HISTORY_LOG": 10**9,
    "POLLING_INTERVAL": 60,  # this and the rest only save CPU
    "PID_SNAPSHOT_INTERVAL": 10**6,
    "STARTER_UPDATE_INTERVAL": 10**6,
    "STARTER_INITIAL_UPDATE_INTERVAL": 10**6,
}


def next_morning() -> int:
    """negotop asks a pool only about cycles that begin after it does."""
    day = 24 * HOUR
    return MORNING + (int(time.time() - MORNING) // day + 1) * day


class Warp:
    """Speeds up the clock of everything in the chroot, in this mount namespace only."""

    def __init__(self, pool: Pool, speed: int, morning: int) -> None:
        self.speed, self.origin, self.morning = speed, int(time.time()), morning
        defines = [f"-DSPEED={speed}", f"-DORIGIN={self.origin}LL", f"-DSHOWN={morning}LL"]
        source = Path(__file__).with_name("warp.c")
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", *defines, source, "-o", pool.work / "warp.so"],
            check=True,
        )
        (pool.work / "preload").write_text("/lab/warp.so\n")
        (ROOT / "etc/ld.so.preload").touch()
        subprocess.run(
            ["mount", "--bind", pool.work / "preload", ROOT / "etc/ld.so.preload"], check=True
        )

    def now(self) -> float:
        return self.morning + (time.time() - self.origin) * self.speed

    def wait_until(self, moment: float) -> None:
        time.sleep(max(0, moment - self.now()) / self.speed)


def start(pool: Pool, world: World, speed: int) -> None:
    pool.configure(SETTINGS | {"TIMEOUT_MULTIPLIER": speed} | world.config)
    with pool.client_config.open("a") as config:
        config.write(f"TIMEOUT_MULTIPLIER = {speed}\n")
    pool.start_collector()
    pool.start("schedd")
    for number, knobs in enumerate(world.machines, 1):
        pool.start_machine(f"node{number:02}", **knobs)

    def machines() -> set[str]:
        return set(pool.status("-af", "Machine"))

    wait_for("the machines", lambda: len(machines()) == len(world.machines))
    pool.start("negotiator")
    if world.defrag:
        pool.start("/usr/libexec/condor/condor_defrag")
    wait_for("the first cycle", lambda: "Finished Negotiation Cycle" in pool.log("NegotiatorLog"))


def submit(pool: Pool, submission: Submission) -> None:
    group, _, user = submission.submitter.rpartition(".")
    commands = {
        "executable": "/bin/sleep",
        "transfer_executable": "false",
        "should_transfer_files": "no",
    }
    commands |= {"arguments": "$(seconds)", "request_disk": 1000} | submission.commands
    commands |= {"accounting_group": group} if group else {}
    text = "".join(f"{k} = {v}\n" for k, v in commands.items())
    text += f"queue seconds in ({', '.join(map(str, submission.runtimes))})\n"
    pool.run("condor_submit", "-terse", "-", user=user, text=text)


def start_pilot(pool: Pool, name: str, pilot: Pilot, warp: Warp) -> None:
    is_empty = 'SlotType == "Partitionable" && NumDynamicSlots == 0'
    pool.start_machine(
        name,
        NUM_CPUS=pilot.cpus,
        MEMORY=2048 * pilot.cpus,
        STARTD_ATTRS="GLIDEIN_ToRetire",
        GLIDEIN_ToRetire=round(warp.now() + pilot.life),
        START="time() < GLIDEIN_ToRetire",
        DAEMON_SHUTDOWN=f"time() >= GLIDEIN_ToRetire && {is_empty}",
    )


def without_answers(dump: str) -> str:
    """A sleep job's argument is its run time, which nobody knows beforehand in a real pool."""
    return re.sub(r"(?m)^(Args|Arguments) = .*\n", "", dump)


def snapshot(pool: Pool, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, command in (DUMPS | {"userprio.ads": USERPRIO}).items():
        (folder / name).write_text(without_answers(pool.run(*command, check=False)))


def play(pool: Pool, world: World, warp: Warp, out: Path) -> None:
    steps = [(each.at, partial(submit, pool, each)) for each in world.submissions]
    for number, pilot in enumerate(world.pilots):
        steps.append((pilot.at, partial(start_pilot, pool, f"glidein{number:02}", pilot, warp)))
    for hour in range(int(world.seconds) // HOUR + 1):
        steps.insert(0, (hour * HOUR, partial(snapshot, pool, out / f"hour-{hour:02}")))
    for at, step in sorted(steps, key=lambda each: each[0]):
        warp.wait_until(warp.morning + WARM_UP + at)
        step()
    (out / "history").write_text(without_answers((pool.work / "spool/history").read_text()))
    for name in ("NegotiatorLog", "EventLog"):
        shutil.copy(pool.work / "log" / name, out / name)
    (out / "expected.json").write_text(json.dumps(what_happened(out, warp.morning)) + "\n")


def what_happened(out: Path, morning: int) -> dict[str, object]:
    """Every job of the day with its runs, from the event log. An unfinished one ends at null."""
    last = max(out.glob("hour-*"))
    ads = read_ads(re.sub(r"(?m)^\*\*\*.*", "", (out / "history").read_text()))
    ads += read_ads(re.sub(r"(?m)^--.*", "", (last / "jobs.ads").read_text()))
    jobs = {}
    for ad in ads:
        name = str(ad.get("AccountingGroup", ad["Owner"])).strip('"')
        facts = {
            "submitter": f"{name}@{DOMAIN}",
            "cores": int(str(ad["RequestCpus"])),
            "queued": int(str(ad["QDate"])),
        }
        jobs[f"{ad['ClusterId']}.{ad['ProcId']}"] = facts | {"runs": []}
    events = re.findall(
        r"(?m)^(001|004|005) \((\d+)\.(\d+)\.\d+\) \S+ (\d+):(\d+):(\d+)",
        (out / "EventLog").read_text(),
    )
    for code, cluster, proc, hour, minute, second in events:
        moment = morning + (int(hour) - 8) % 24 * HOUR + int(minute) * 60 + int(second)
        runs = jobs[f"{int(cluster)}.{int(proc)}"]["runs"]
        if code == "001":
            runs.append([moment, None])
        elif runs and runs[-1][1] is None:
            runs[-1][1] = moment
    return {"began": morning + WARM_UP, "jobs": jobs}
