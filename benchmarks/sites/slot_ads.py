"""The attributes of a slot that follow from its machine's size and jobs."""

from benchmarks.sites.ad_text import quoted
from benchmarks.sites.records import DOMAIN

RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
UNCLAIMED = {"State": '"Unclaimed"', "Activity": '"Idle"'}


def of_every_slot(machine, now):
    return {
        "MyType": '"Machine"',
        "Machine": quoted(machine.host),
        "SlotID": 1,
        "Arch": '"X86_64"',
        "OpSys": '"LINUX"',
        "HasFileTransfer": "true",
        "MyCurrentTime": now,
        "LastHeardFrom": now,
        "MachineResources": quoted(" ".join(RESOURCES)),
        "SlotWeight": "Cpus",
        "Rank": 0.0,
        "CurrentRank": 0.0,
        "MaxJobRetirementTime": 0,
        "Requirements": "Start && WithinResourceLimits",
        **_sizes(machine.total, "Total"),
    }


def partitionable(machine):
    return {
        **_sizes(machine.free),
        **_sizes(machine.total, "TotalSlot"),
        "Name": quoted(f"slot1@{machine.host}"),
        "SlotType": '"Partitionable"',
        "PartitionableSlot": "true",
        **UNCLAIMED,
        "NumDynamicSlots": len(machine.jobs),
    }


def dynamic(job, now):
    return {
        **_sizes(job.needs),
        **_sizes(job.needs, "TotalSlot"),
        "Name": quoted(job.slot_name),
        "SlotType": '"Dynamic"',
        "DynamicSlot": "true",
        **claimed(job, now),
    }


def static(machine):
    return {
        **_sizes(machine.total),
        **_sizes(machine.total, "TotalSlot"),
        "Name": quoted(f"slot1@{machine.host}"),
        "SlotType": '"Static"',
        **UNCLAIMED,
    }


def claimed(job, now):
    user = job.user
    ad = {
        "State": '"Claimed"',
        "Activity": '"Busy"',
        "RemoteUser": quoted(f"{user.owner}@{DOMAIN}"),
        "RemoteOwner": quoted(f"{user.owner}@{DOMAIN}"),
        "GlobalJobId": quoted(job.global_id),
        "JobStart": job.start,
        "RemoteScheddName": quoted(user.schedd),
        "TotalJobRunTime": now - job.start,
        "TotalClaimRunTime": now - job.start,
    }
    if user.group:
        ad["AccountingGroup"] = quoted(f"{user.submitter}@{DOMAIN}")
    return ad


def _sizes(resources, prefix=""):
    return {prefix + name: amount for name, amount in zip(RESOURCES, resources, strict=True)}
