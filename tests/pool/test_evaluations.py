"""No usual expression is put to the ClassAd library slot by slot, or job by job."""

import pytest

from negotop.classad import classads
from negotop.match.masks import mask_of
from negotop.match.table import SlotTable

NOW = 1_800_000_000
SLOTS = 300
# The disk clauses are those of the lab's startds: 23.9, with STARTD_JOB_HAS_REQUEST_ATTRS, 25.14.
DISK_CLAUSES = [
    "TARGET.RequestDisk <= MY.Disk",
    "ifThenElse(TARGET._condor_RequestDisk =!= undefined, TARGET._condor_RequestDisk <= MY.Disk,"
    " ifThenElse(TARGET.RequestDisk =!= undefined, MY.Disk > 0 && TARGET.RequestDisk <= MY.Disk,"
    " false))",
    '(TARGET.RequestDisk - ifthenelse(MappingMethod ?: "" != "Copy", ifthenelse(RequestedCatalogs'
    " =?= undefined || catalogs =?= undefined, 0, sum(evalInEachContext(member(CatalogID,"
    " RequestedCatalogIDs) ? CatalogSize : 0, catalogs))), 0)) <= MY.Disk",
]
OWN_CLAUSES = [
    "RequestDisk + ifThenElse(Staged =?= undefined, 0, size(GlobalJobId)) <= Disk",
    'ifThenElse(TARGET.Length =?= "long", Ends - time() > 7200, Ends - CurrentTime >= 60)',
    "Ends =?= undefined || CurrentTime < Ends",
    "(TARGET.RequestGPUs ?: 0) > 0 || HasRoom",
    "TARGET.RequestDisk < 1100 ? Disk =?= 1100 : TARGET.RequestDisk + 500 > Disk",
    'isUndefined(Places) || !stringListMember(Place, Places, ",")',
    'Machine =!= TARGET.LastMachine && Machine != "NODE7"',
]
NEEDS = (
    '(versionGE(split(TARGET.CondorVersion)[1], "25.12.0") || (TARGET.Disk >= RequestDisk))'
    " && (TARGET.Memory >= RequestMemory)"
    " && ((TARGET.FileSystemDomain == MY.FileSystemDomain) || (TARGET.HasFileTransfer))"
)


def slot(n, clause):
    return {
        "requirements": "START && WithinResourceLimits",
        "start": clause,
        "withinresourcelimits": "MY.Cpus > 0 && TARGET.RequestMemory <= MY.Memory",
        "hasroom": "GPUs == 0 || (Cpus > 4 * GPUs && Disk > 600 * GPUs)",
        "condorversion": f'"$CondorVersion: {("23.9.6", "25.14.1")[n % 2]} $"',
        "hasfiletransfer": "true",
        "machine": f'"node{n}"',
        "filesystemdomain": f'"node{n}"',
        "place": f'"place{n % 5}"',
        "cpus": str(n % 9),
        "gpus": str(n % 3),
        "memory": str(900 + n),
        "disk": str(1000 + n),
        "ends": str(NOW + 50 * (n - 20)),
    }


def job(n):
    return {
        "requirements": NEEDS,
        "globaljobid": f'"ap#{n}.0"',
        "filesystemdomain": '"ap"',
        "lastmachine": '"node3"',
        "length": ('"long"', '"short"')[n % 2],
        "places": '"place1,place2"',
        "requestmemory": str(950 + n),
        "requestdisk": str(1000 + 2 * n),
    }


@pytest.mark.parametrize("clause", DISK_CLAUSES + OWN_CLAUSES)
def test_evaluations_do_not_grow_with_slots_or_jobs(clause, monkeypatch):
    slots = [slot(n, clause) for n in range(SLOTS)]
    jobs = [job(n) for n in range(150)]
    table = SlotTable(slots, NOW)
    evaluations = []
    outcome = classads._outcome

    def counted(*arguments):
        evaluations.append(arguments[0])
        return outcome(*arguments)

    monkeypatch.setattr(classads, "_outcome", counted)
    answers = [table.fitting(each, table.everyone) for each in jobs]
    assert len(evaluations) < 60
    assert "globaljobid" not in table.job_names()
    for each, answer in list(zip(jobs, answers, strict=True))[::75]:
        assert answer == mask_of(n for n in range(SLOTS) if classads.fit(each, slots[n], NOW))
