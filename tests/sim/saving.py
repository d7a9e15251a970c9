"""Saves a simulated pool as a snapshot with its history, in the form that the real tools write."""

from negotop.classad.ads import write_ads
from negotop.classad.syntax import quote
from negotop.sim.workload import RUNTIME
from negotop.sim.world import World

SPELLING = {
    name.lower(): name
    for name in (
        *("ClusterId", "ProcId", "GlobalJobId", "QDate", "JobStatus", "Owner", "User"),
        *("CompletionDate", "JobCurrentStartDate", "EnteredCurrentStatus", "RequestCpus"),
    )
}


def save(setup, cycles, folder, with_history=True):
    """The pool as it is just before the next cycle."""
    world, started = World(setup), {}
    for _ in range(cycles):
        world.cycle_in_brief()
        started |= {job.id: (job, start) for job, start in world.under_way()}
    running = {job.id: (job, start) for job, start in world.under_way()}
    _, pool = world.cycle()
    ids = {quote(f"{job.schedd}#{job.id}"): job.ad["globaljobid"] for job, _ in running.values()}
    files = {
        "slots": [_slot(slot, ids, pool.now) for slot in pool.slots],
        "jobs": [*(_plain(job.ad) for job in pool.jobs), *map(_running, running.values())],
        "userprio": list(map(_account, pool.accounts.values())),
    }
    if with_history:
        files["history"] = [_ended(*run) for name, run in started.items() if name not in running]
    folder.mkdir()
    for name, ads in files.items():
        (folder / f"{name}.ads").write_text("".join(write_ads(ads, SPELLING)))
    knobs = (f"{knob} = {setting.text}\n" for knob, setting in pool.config.settings.items())
    (folder / "config").write_text("".join(["PRIORITY_HALFLIFE = 86400\n", *knobs]))
    return folder


def _plain(ad):
    return {name: text for name, text in ad.items() if not name.startswith("negotop_")}


def _slot(slot, ids, now):
    ad = {**slot, "mycurrenttime": str(now)}
    if "globaljobid" in ad:
        ad["globaljobid"] = ids.get(ad["globaljobid"], ad["globaljobid"])
    return ad


def _running(run):
    job, start = run
    times = dict.fromkeys(["jobcurrentstartdate", "enteredcurrentstatus"], str(start))
    return _plain(job.ad) | times | {"jobstatus": "2"}


def _ended(job, start):
    times = dict.fromkeys(
        ["completiondate", "enteredcurrentstatus"], str(start + int(job.ad[RUNTIME]))
    )
    return _running((job, start)) | times | {"jobstatus": "4"}


def _account(account):
    return {
        "name": quote(account.name),
        "priority": repr(account.priority),
        "priorityfactor": repr(account.factor),
    }
