"""The expressions of the three kinds of pilot.

Pilots of one kind have the same START, word for word. What differs from pilot to pilot is the
attributes that START names, among them two times that no other pilot has.
"""

from benchmarks.sites.records import DAY, HOUR

# A pilot takes a job only if it has this long to live.
LEFT_FOR_A_LONG_JOB = 20 * HOUR
LEFT_FOR_ANY_JOB = 6 * HOUR
FACTORY_RETIREMENT_SECONDS = 100 * DAY  # so that no job is preempted


def _all(*clauses):
    return " && ".join(f"({clause})" for clause in clauses)


def _any(*clauses):
    return " || ".join(f"({clause})" for clause in clauses)


_IS_HEALTHY = _all(
    "MY.PassedItsSelfTest =?= undefined || MY.PassedItsSelfTest",
    "isUndefined(FailsJobsQuickly) || !FailsJobsQuickly",
    "isUndefined(HostIsOverloaded) || HostIsOverloaded != true",
)
_IS_AT_A_WANTED_PLACE = _all(
    'isUndefined(OnlyAtPlaces) || stringListMember(PilotPlace,OnlyAtPlaces,", ")',
    'NeverAtPlaces =?= undefined || stringListMember(PilotPlace,NeverAtPlaces,", ") == false',
)
_CAN_RUN_THE_IMAGE = "TARGET.ContainerImage =?= undefined || MY.CanRunTheJobsImage"

# A factory joins the START of several parties, most of whom leave theirs at true.
# It reads the clock as CurrentTime.
FACTORY_START = _all(
    _all("true", "HostIsClosing =!= true", "true"),
    _all(
        _IS_HEALTHY,
        _IS_AT_A_WANTED_PLACE,
        '!isUndefined(TARGET.ProjectName) && TARGET.ProjectName =!= "none"',
        'ifThenElse(!isUndefined(ExpectedLength) && ExpectedLength == "long",'
        f"CurrentTime + {LEFT_FOR_A_LONG_JOB} < PilotEndTime,"
        f"PilotLifetime =?= undefined || PilotLifetime <= {2 * LEFT_FOR_ANY_JOB}"
        f" || CurrentTime + {LEFT_FOR_ANY_JOB} < PilotEndTime)",
    ),
    _all(
        "TARGET.WantsTestPilots =!= true",
        "TARGET.WantsTestFactory =!= true",
        "RequestGPUs =?= undefined || RequestGPUs < 1",
        _CAN_RUN_THE_IMAGE,
    ),
    _any("isUndefined(PilotRetireTime)", "PilotRetireTime > CurrentTime"),
    "true",
)

# A place's own admins start these as containers, and can add a rule. They read the clock as time().
CONTAINER_START = _all(
    "PilotRetireTime > time()",
    f'ifThenElse(TARGET.ExpectedLength =!= "long",true,time() + {LEFT_FOR_A_LONG_JOB}'
    " < PilotEndTime)",
    _IS_HEALTHY,
    _IS_AT_A_WANTED_PLACE,
    "isString(TARGET.ProjectName)",
    "(TARGET.RequestGPUs ?: 0) >= 1 || (MY.GPUs ?: 0) < 1 || HasCoresBesideItsGPUs",
    _CAN_RUN_THE_IMAGE,
    "MY.HasFastNetwork =?= true || TARGET.NeedsFastNetwork =!= true",
    "RuleOfThePlace ?: true",
    "RuleOfTheAllocation ?: true",
)

MADE_TO_MEASURE_MEMORY = 4096
MADE_TO_MEASURE_DISK = 10_000_000


def _wastes_little(resource, usual, most_wasted):
    request = f"TARGET.Request{resource}"
    return (
        f"ifThenElse(isUndefined({request}),{resource} <= {usual},"
        f"ifThenElse({request} > {usual},"
        f"{resource} >= {request} && {resource} - {request} < {most_wasted},{resource} <= {usual}))"
    )


# A container that was started for one size of job, and that refuses much smaller ones.
MADE_TO_MEASURE_START = _all(
    CONTAINER_START,
    _all(
        "ifThenElse(isUndefined(TARGET.RequestCpus),Cpus == 1,TARGET.RequestCpus == Cpus)",
        _wastes_little("Memory", MADE_TO_MEASURE_MEMORY, 1024),
        _wastes_little("Disk", MADE_TO_MEASURE_DISK, 2_000_000),
        "ifThenElse(isUndefined(TARGET.RequestGPUs),GPUs =?= undefined || GPUs < 1,"
        "ifThenElse(isUndefined(GPUs),TARGET.RequestGPUs < 1,TARGET.RequestGPUs == GPUs))",
    ),
    'ServesAnyTenant =?= "yes" || regexp(TARGET.TenantPattern,PilotTenant)',
)

# Expressions that START names, or that those name in turn.
NAMED_BY_START = {
    "CanRunTheJobsImage": (
        "isString(TARGET.ContainerImage) =!= true || "
        + _all(
            'substr(TARGET.ContainerImage,-4) != ".sif" || CanRunImageFiles',
            'substr(TARGET.ContainerImage,0,7) != "docker:" || CanPullImages',
        )
    ),
    "CanFetchFiles": "isString(TransferPluginVersion)",
    "HasCoresBesideItsGPUs": _any(
        "isUndefined(GPUs)",
        _all('SlotType != "Dynamic"', "Cpus > 4 * GPUs", "Memory > 16384 * GPUs", "Disk > GPUs"),
    ),
}
CAN_RUN_IMAGE_FILES = "HasContainerRuntime && CanFetchFiles"
CAN_PULL_IMAGES = "ImageCacheIsFull =!= true && CanRunImageFiles"

_USES_TOO_MUCH_MEMORY = "JobUniverse =?= 5 && !isUndefined(MemoryUsage) && Memory < MemoryUsage"
_USES_TOO_MUCH_DISK = "JobUniverse =?= 5 && !isUndefined(DiskUsage) && Disk < DiskUsage"


def _retirement_time(otherwise):
    return (
        f"ifThenElse({_USES_TOO_MUCH_MEMORY},-1,ifThenElse({_USES_TOO_MUCH_DISK},-1,{otherwise}))"
    )


CONTAINER_RETIREMENT_TIME = _retirement_time(0)
_MUST_LEAVE = _any(_USES_TOO_MUCH_MEMORY, _USES_TOO_MUCH_DISK, "false", "HostIsFailing =?= true")
_IF_IT_MAY_STAY = f"ifThenElse(HostIsClosing =!= true,{FACTORY_RETIREMENT_SECONDS},900)"
FACTORY_RETIREMENT_TIME = _retirement_time(f"ifThenElse({_MUST_LEAVE},0,{_IF_IT_MAY_STAY})")


def _exceeds(value, limit):
    return _all(f"!isUndefined({value})", f"!isUndefined({limit})", f"{value} > {limit}")


def _has_waited_too_long(starts, seconds_waited, limit):
    """It goes by the slot's time without a claim if the count of starts is unknown."""
    was_idle = _exceeds("slot1_TotalTimeUnclaimedIdle", limit)
    by_idle_time = _all(was_idle, "isUndefined(NumDynamicSlots) || NumDynamicSlots < 1")
    by_starts = _all(f"slot1_JobStarts {starts}", _exceeds(seconds_waited, limit))
    return f"ifThenElse(isUndefined(slot1_JobStarts),{by_idle_time},{by_starts})"


_WAITED_FOR_A_FIRST_JOB = _has_waited_too_long("< 1", "MonitorSelfAge", "PilotWaitForFirstJob")
_WAITED_FOR_ANOTHER_JOB = _has_waited_too_long(
    ">= 1", "CurrentTime - slot1_ExpectedMachineGracefulDrainingCompletion", "PilotWaitForNextJob"
)
_IS_EMPTY = _all('slot1_State == "Unclaimed"', 'slot1_Activity =!= "Busy"', "TotalSlots < 2")
_HAS_NOTHING_TO_WAIT_FOR = _any(
    _exceeds("CurrentTime", "PilotRetireTime"), _WAITED_FOR_A_FIRST_JOB, _WAITED_FOR_ANOTHER_JOB
)
FACTORY_SHUTDOWN = _all(
    'SlotType != "Dynamic"',
    _any(_exceeds("CurrentTime", "PilotEndTime"), _all(_IS_EMPTY, _HAS_NOTHING_TO_WAIT_FOR)),
)
