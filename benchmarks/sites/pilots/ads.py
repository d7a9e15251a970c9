"""Puts the ads of a pilot's slots together."""

from random import Random

from benchmarks.sites import job_ads, slot_ads
from benchmarks.sites.ad_text import quoted
from benchmarks.sites.pilots.filler import filler, random_text
from benchmarks.sites.pilots.policies import FACTORY_RETIREMENT_SECONDS
from benchmarks.sites.pilots.policy_attributes import FACTORY_RANK, policy_attributes
from benchmarks.sites.pilots.records import PilotKind
from benchmarks.sites.pilots.startd_attributes import startd_attributes

# A factory's pilot repeats these attributes of each of its slots in the ads of all of them.
SHARED_BETWEEN_SLOTS = [
    "State",
    "Activity",
    "JobStarts",
    "ExpectedMachineGracefulDrainingCompletion",
]
# A partitionable slot lists these attributes of its dynamic slots.
LISTED_FOR_CHILDREN = [
    *slot_ads.RESOURCES,
    "AccountingGroup",
    "Activity",
    "CurrentRank",
    "EnteredCurrentState",
    "Name",
    "RemoteOwner",
    "RemoteUser",
    "RetirementTimeRemaining",
    "State",
]


def pilot_slot_ads(pilot, now):
    rng = Random(pilot.seed)
    shared = {
        **startd_attributes(pilot, rng, now),
        **filler(pilot, rng),
        **slot_ads.of_every_slot(pilot, now),
        **policy_attributes(pilot),
    }
    slots = _slots(pilot, shared, rng, now)
    of_all_slots = {"TotalSlots": len(slots)}
    if pilot.kind is PilotKind.FACTORY:
        of_all_slots |= _shared_between(slots)
    return [slot | of_all_slots for slot in slots]


def _slots(pilot, shared, rng, now):
    if pilot.is_static:
        slot = shared | slot_ads.static(pilot)
        for job in pilot.jobs.values():  # there is at most one
            slot |= slot_ads.claimed(job, now) | _of_a_running_job(pilot, job, rng, now)
        return [slot]
    shared = shared | {"PslotRollupInformation": "true"}
    children = [
        shared | slot_ads.dynamic(job, now) | _of_a_running_job(pilot, job, rng, now)
        for job in pilot.jobs.values()
    ]
    parent = shared | slot_ads.partitionable(pilot) | _child_lists(children)
    return [parent, *children]


def _of_a_running_job(pilot, job, rng, now):
    resident_kilobytes = rng.randrange(1024 * job.needs.memory)
    ad = {
        "ClientMachine": quoted(job.user.schedd),
        "CPUsUsage": rng.random(),
        "DiskUsage": rng.randrange(job.needs.disk),
        "EnteredCurrentActivity": job.start,
        "EnteredCurrentState": job.start,
        "ImageSize": resident_kilobytes + rng.randrange(10**5),
        "JobId": quoted(f"{job.cluster}.{job.proc}"),
        "JobPid": rng.randrange(10**6),
        "JobUniverse": job_ads.VANILLA,
        "MemoryUsage": "((ResidentSetSize + 1023) / 1024)",
        "ProjectName": quoted(job.user.project),
        "PublicClaimId": random_text(rng, 470),
        "ResidentSetSize": resident_kilobytes,
        "TotalTimeClaimedBusy": now - job.start,
    }
    if pilot.kind is PilotKind.FACTORY:
        ad["CurrentRank"] = FACTORY_RANK
        ad["RetirementTimeRemaining"] = FACTORY_RETIREMENT_SECONDS - (now - job.start)
    return ad


def _child_lists(children):
    lists = {}
    for name in LISTED_FOR_CHILDREN:
        values = [str(child.get(name, "undefined")) for child in children]
        lists[f"Child{name}"] = "{ " + ",".join(values) + " }"
    return lists


def _shared_between(slots):
    ad = {}
    for slot in slots:
        prefix = slot["Name"].strip('"').partition("@")[0]
        ad |= {f"{prefix}_{name}": slot[name] for name in SHARED_BETWEEN_SLOTS}
        time_in_its_state = "TotalTimeUnclaimedIdle"
        if "JobId" in slot:
            time_in_its_state = "TotalTimeClaimedBusy"
        ad[f"{prefix}_{time_in_its_state}"] = slot[time_in_its_state]
    return ad
