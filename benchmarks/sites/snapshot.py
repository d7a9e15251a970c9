"""Plays a site, and writes its folder."""

import json
from random import Random

from benchmarks.sites import account_ads, job_ads
from benchmarks.sites.ad_text import CONDOR_VERSION, as_lines, write_ads
from benchmarks.sites.campus import Campus
from benchmarks.sites.pilots.site import Pilots
from benchmarks.sites.records import DOMAIN
from benchmarks.sites.scheduler import PRIORITY_HALFLIFE, Scheduler
from benchmarks.sites.workload import SIZING_EACH_JOB, Workload

# The two have the same methods. Each decides who its users and machines are, and their policy.
SITES = {"campus": Campus, "pilots": Pilots}
USERS = 150
LEAST_USERS = 12
KNOBS = {
    "CONDOR_VERSION": CONDOR_VERSION,
    "UID_DOMAIN": DOMAIN,
    "PRIORITY_HALFLIFE": PRIORITY_HALFLIFE,
    "MAX_JOBS_RUNNING": account_ads.MAX_JOBS_RUNNING,
}


def make_site(
    name, folder, *, size, seed, now, sizing_each_job=SIZING_EACH_JOB, slot_attributes=None
):
    """Returns the site's true counts. They are also written, last of all, to truth.json."""
    user_count = max(LEAST_USERS, round(USERS * size**0.5))
    site = SITES[name](Random(seed), size, user_count)
    workload = Workload(site, now, sizing_each_job)
    scheduler = Scheduler(site, workload, now)
    folder.mkdir(parents=True)

    history = (job_ads.history_ad(site, job) for job in scheduler.play())
    finished = write_ads(folder / "history.ads", history)
    running = scheduler.running_jobs()
    idle = [job for user in site.users for job in user.queue] + workload.too_large

    by_status = {job_ads.IDLE: idle, job_ads.RUNNING: running, job_ads.HELD: workload.held}
    write_ads(folder / "jobs.ads", _queue_ads(site, by_status, now))
    slots = _slot_ads(site, scheduler.machines, now, slot_attributes or {})
    write_ads(folder / "slots.ads", slots)
    submitters = account_ads.submitter_ads(site.users, idle, running, workload.held, now)
    write_ads(folder / "submitters.ads", submitters)
    write_ads(folder / "schedds.ads", account_ads.schedd_ads(running))
    write_ads(folder / "userprio.ads", account_ads.priority_ads(site.users, now))
    (folder / "config").write_text(as_lines(KNOBS | site.knobs))

    truth = {"now": now, "finished": finished}
    truth |= _counts(site.users, scheduler.machines, idle, running)
    (folder / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
    return truth


def _queue_ads(site, jobs_by_status, now):
    queue = [(job, status) for status, jobs in jobs_by_status.items() for job in jobs]
    queue.sort(key=lambda pair: _queue_order(pair[0]))
    for job, status in queue:
        yield job_ads.queued_ad(site, job, status, now)


def _queue_order(job):
    return job.user.schedd, job.cluster, job.proc


def _slot_ads(site, machines, now, attributes):
    for machine in machines:
        for ad in site.slot_ads(machine, now):
            yield ad | attributes


def _counts(users, machines, idle, running):
    longest_queue = max((user.queue for user in users), key=len)
    return {
        "machines": len(machines),
        "cores": sum(machine.total.cores for machine in machines),
        "busy": sum(user.busy_cores for user in users),
        "running": len(running),
        "idle": len(idle),
        "kinds_of_idle_job": len({(job.user.submitter, job.needs) for job in idle}),
        "waiting_submitters": len(account_ads.count_by_submitter(idle)),
        "submitters": len(users),
        "middle_of_longest_queue": longest_queue[len(longest_queue) // 2].id,
        "core_hours": {user.submitter: round(user.core_hours, 1) for user in users},
    }
