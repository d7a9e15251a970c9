"""The ads that add jobs up: those of submitters, schedds and the accountant."""

from collections import Counter

from benchmarks.sites.ad_text import VERSION_STRING, quoted
from benchmarks.sites.records import DOMAIN, SCHEDDS

MAX_JOBS_RUNNING = 20_000
PRIORITY_FACTOR = 1000.0
LEAST_REAL_PRIORITY = 0.5


def submitter_ads(users, idle_jobs, running_jobs, held_jobs, now):
    idle = count_by_submitter(idle_jobs)
    running = count_by_submitter(running_jobs)
    held = count_by_submitter(held_jobs)
    in_the_queue = idle + running + held
    for user in users:
        name = user.submitter
        if name not in in_the_queue:
            continue
        yield {
            "Name": quoted(f"{name}@{DOMAIN}"),
            "ScheddName": quoted(user.schedd),
            "CondorVersion": VERSION_STRING,
            "IdleJobs": idle[name],
            "WeightedIdleJobs": idle[name] * user.cores,
            "RunningJobs": running[name],
            "WeightedRunningJobs": user.busy_cores,
            "HeldJobs": held[name],
            "LastHeardFrom": now,
        }


def schedd_ads(running_jobs):
    running = Counter(job.user.schedd for job in running_jobs)
    for schedd in SCHEDDS:
        yield {
            "Name": quoted(schedd),
            "Machine": quoted(schedd),
            "CondorVersion": VERSION_STRING,
            "MaxJobsRunning": MAX_JOBS_RUNNING,
            "TotalRunningJobs": running[schedd],
        }


def priority_ads(users, now):
    for user in users:
        real_priority = max(LEAST_REAL_PRIORITY, user.real_priority)
        yield {
            "Name": quoted(f"{user.submitter}@{DOMAIN}"),
            "IsAccountingGroup": "false",
            "PriorityFactor": PRIORITY_FACTOR,
            "Priority": round(PRIORITY_FACTOR * real_priority, 3),
            "WeightedResourcesUsed": float(user.busy_cores),
            "LastUpdate": now,
        }


def count_by_submitter(jobs):
    return Counter(job.user.submitter for job in jobs)
