"""The ads of jobs, in the queue and in the history."""

from benchmarks.sites.ad_text import quoted
from benchmarks.sites.records import DOMAIN

IDLE, RUNNING, COMPLETED, HELD = 1, 2, 4, 5
VANILLA = 5
INPUT_TRANSFER_FAILED = 13
REQUIREMENTS = (
    '(TARGET.Arch == "X86_64") && (TARGET.OpSys == "LINUX") && (TARGET.Disk >= RequestDisk)'
    " && (TARGET.Memory >= RequestMemory) && (TARGET.HasFileTransfer)"
)


def queued_ad(site, job, status, now):
    ad = _as_submitted(site, job, status)
    if status == RUNNING:
        ad |= _of_its_start(job)
        ad["RemoteHost"] = quoted(job.slot_name)
    if status == HELD:
        ad["HoldReasonCode"] = INPUT_TRANSFER_FAILED
    ad["ServerTime"] = now
    return ad


def history_ad(site, job):
    return {
        **_as_submitted(site, job, COMPLETED),
        **_of_its_start(job),
        "CompletionDate": job.end,
        "EnteredCurrentStatus": job.end,
        "LastJobStatus": RUNNING,
        "LastRemoteHost": quoted(job.slot_name),
        "RemoteWallClockTime": float(job.end - job.start),
    }


def _as_submitted(site, job, status):
    return {
        "ClusterId": job.cluster,
        "ProcId": job.proc,
        "JobStatus": status,
        "JobUniverse": VANILLA,
        "JobPrio": 0,
        "GlobalJobId": quoted(job.global_id),
        "QDate": job.queued,
        "Owner": quoted(job.user.owner),
        "User": quoted(f"{job.user.owner}@{DOMAIN}"),
        "Rank": 0.0,
        "MaxHosts": 1,
        "RequestCpus": job.needs.cores,
        "RequestMemory": job.needs.memory,
        "RequestDisk": job.needs.disk,
        "Requirements": REQUIREMENTS,
        "EnteredCurrentStatus": job.queued,
        **site.job_attributes(job),
    }


def _of_its_start(job):
    return {
        "JobStartDate": job.start,
        "JobCurrentStartDate": job.start,
        "NumShadowStarts": 1,
        "EnteredCurrentStatus": job.start,
        "MachineAttrCpus0": job.needs.cores,
    }
