"""HTCondor's knobs, by the daemon that owns each and by what negotop makes of it."""

import re

OF_THE_NEGOTIATOR = {
    "NEGOTIATOR_CONSIDER_PREEMPTION": "true",
    "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION": "false",
    "PREEMPTION_REQUIREMENTS": "False",
    "PREEMPTION_RANK": (
        "(RemoteUserPrio * 1000000) - ifThenElse(isUndefined(TotalJobRuntime), 0, TotalJobRuntime)"
    ),
    "ALLOW_PSLOT_PREEMPTION": "false",
    "NEGOTIATOR_PRE_JOB_RANK": "(10000000 * My.Rank) + (1000000 * (RemoteOwner =?= UNDEFINED))"
    " - (100000 * Cpus) - Memory",
    "NEGOTIATOR_POST_JOB_RANK": "(RemoteOwner =?= UNDEFINED)"
    " * (ifThenElse(isUndefined(KFlops), 1000, KFlops) - SlotID - 1.0e10 * (Offline =?= True))",
    "NEGOTIATOR_USE_SLOT_WEIGHTS": "true",
    "NEGOTIATOR_USE_WEIGHTED_DEMAND": "true",
    "NEGOTIATOR_MATCHLIST_CACHING": "true",
    "SLOT_WEIGHT": "Cpus",
    "FORCE_NEGOTIATOR_SLOT_WEIGHT": "false",
    "NEGOTIATOR_SLOT_CONSTRAINT": "",
    "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT": "",
    "PRIORITY_HALFLIFE": "86400",
    "DEFAULT_PRIO_FACTOR": "1000",
    "REMOTE_PRIO_FACTOR": "1e7",
    "NICE_USER_PRIO_FACTOR": "1e10",
    "ACCOUNTANT_LOCAL_DOMAIN": "",
    "CONCURRENCY_LIMIT_DEFAULT": "2308032",
    "GROUP_NAMES": "",
    "GROUP_ACCEPT_SURPLUS": "false",
    "GROUP_AUTOREGROUP": "false",
    "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION": "true",
    "NEGOTIATOR_STRICT_ENFORCE_QUOTA": "true",
    "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS": "3",
    "GROUP_QUOTA_ROUND_ROBIN_RATE": "1e100",
    "GROUP_SORT_EXPR": 'ifThenElse(AccountingGroup =?= "<none>", 3.4e+38,'
    " ifThenElse(GroupQuota > 0, GroupResourcesInUse / GroupQuota, 3.3e+38))",
    "GROUP_DYNAMIC_MACH_CONSTRAINT": "",
    "NEGOTIATOR_JOB_CONSTRAINT": "",
    "NEGOTIATOR_SUBMITTER_CONSTRAINT": "",
    "NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD": "0",
    "NEGOTIATOR_DEPTH_FIRST": "false",
    "NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES": "false",
    "NEGOTIATOR_PREFETCH_REQUESTS": "true",
    "PREEMPTION_REQUIREMENTS_STABLE": "true",
    "PREEMPTION_RANK_STABLE": "true",
    "MATCH_WORKING_CM_SLOTS": "false",
    "REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX": "^Slot[0-9]*_",
    "NEGOTIATOR_INTERVAL": "60",
    "NEGOTIATOR_CYCLE_DELAY": "20",
    "NEGOTIATOR_MIN_INTERVAL": "5",
}
OF_A_SCHEDD = {
    "MAX_JOBS_RUNNING": "10000",
    "CURB_MATCHMAKING": "",
    "START_VANILLA_UNIVERSE": "",
    "MAX_CONCURRENT_UPLOADS": "100",
    "MAX_CONCURRENT_UPLOADS_PER_USER": "$(MAX_CONCURRENT_UPLOADS:100)/5",
    "SCHEDD_ENABLE_PER_USER_MATCH_LIMITS": "true",
    "NEGOTIATE_ALL_JOBS_IN_CLUSTER": "false",
    "SIGNIFICANT_ATTRIBUTES": "",
    "ADD_SIGNIFICANT_ATTRIBUTES": "",
    "CLAIM_PARTITIONABLE_LEFTOVERS": "$(NEGOTIATOR_USE_SLOT_WEIGHTS)",
    "UNUSED_CLAIM_TIMEOUT": "600",
    "SCHEDD_INTERVAL": "300",
}
# How much a schedd remembers, which decides how often it must be asked.
OF_A_HISTORY = ("MAX_HISTORY_LOG", "MAX_HISTORY_ROTATIONS")
# Each daemon reads its own copy.
OF_BOTH = {
    "CONDOR_VERSION": "",
    "USE_GLOBAL_JOB_PRIOS": "false",
    "REMOVE_SIGNIFICANT_ATTRIBUTES": "CpusUsage,DiskUsage,GPUsUsage,MemoryUsage,ResidentSetSize",
}
OF_A_STARTD = {"CLAIM_WORKLIFE": "1200"}
# A slot's ad shows these, so they count only in a what-if, which sets that attribute.
SHOWN_BY_A_SLOT = ("START", "RANK", "MAXJOBRETIREMENTTIME")
OF_DEFRAG = {
    "DEFRAG_INTERVAL": "600",
    "DEFRAG_DRAINING_MACHINES_PER_HOUR": "0",
    "DEFRAG_MAX_CONCURRENT_DRAINING": "-1",
    "DEFRAG_MAX_WHOLE_MACHINES": "-1",
    "DEFRAG_WHOLE_MACHINE_EXPR": "Cpus == TotalSlotCpus",
    "DEFRAG_CANCEL_REQUIREMENTS": "$(DEFRAG_WHOLE_MACHINE_EXPR)",
    "DEFRAG_REQUIREMENTS": "",
    "DEFRAG_RANK": "-ExpectedMachineGracefulDrainingBadput",
    "DEFRAG_DRAINING_SCHEDULE": "graceful",
}
DEFAULTS = OF_THE_NEGOTIATOR | OF_A_SCHEDD | OF_BOTH | OF_A_STARTD | OF_DEFRAG

# HTCondor's table of defaults has these for policies to use. They are the same on every machine.
BUILT_IN_MACROS = {
    "MINUTE": "60",
    "HOUR": "3600",
    "STATETIMER": "(time() - EnteredCurrentState)",
    "ACTIVITYTIMER": "(time() - EnteredCurrentActivity)",
    "STANDARD": "1",
    "VANILLA": "5",
    "MPI": "8",
    "VM": "13",
    "ISSTANDARD": "(TARGET.JobUniverse == $(STANDARD))",
    "ISVANILLA": "(TARGET.JobUniverse == $(VANILLA))",
    "ISMPI": "(TARGET.JobUniverse == $(MPI))",
    "ISVM": "(TARGET.JobUniverse == $(VM))",
    "SMALLJOB": "(TARGET.ImageSize <  (15 * 1024))",
    "MEDIUMJOB": "(TARGET.ImageSize >= (15 * 1024) && TARGET.ImageSize < (50 * 1024))",
    "BIGJOB": "(TARGET.ImageSize >= (50 * 1024))",
    "BACKGROUNDLOAD": "0.3",
    "HIGHLOAD": "0.5",
    "STARTIDLETIME": "15 * $(MINUTE)",
    "CONTINUEIDLETIME": "5 * $(MINUTE)",
    "MAXSUSPENDTIME": "10 * $(MINUTE)",
    "MAXVACATETIME": "10 * $(MINUTE)",
    "ISWINDOWS": "false",
}
# Each is true in that kind of program alone.
KIND_TESTS = (
    "ISMASTER",
    "ISCOLLECTOR",
    "ISNEGOTIATOR",
    "ISSCHEDD",
    "ISSHADOW",
    "ISSTARTD",
    "ISSTARTER",
    "ISSUBMIT",
    "ISTOOL",
)

# Each is followed by a group's name. The longer of two that begin alike comes first.
GROUP_PREFIXES = (
    "GROUP_QUOTA_DYNAMIC_",
    "GROUP_QUOTA_",
    "GROUP_ACCEPT_SURPLUS_",
    "GROUP_AUTOREGROUP_",
    "GROUP_PRIO_FACTOR_",
)
LIMIT_SET_PREFIX = "CONCURRENCY_LIMIT_DEFAULT_"

# Away from these defaults they change the real decisions and not the engine's.
UNMODELLED = {
    "NEGOTIATOR_IGNORE_USER_PRIORITIES": "false",
    "NEGOTIATOR_IGNORE_JOB_RANKS": "false",
    "NEGOTIATOR_CROSS_SLOT_PRIOS": "false",
    "NEGOTIATOR_CLASSAD_USER_MAP_NAMES": "",
    "NEGOTIATOR_NUM_THREADS": "1",
    "USE_RESOURCE_REQUEST_COUNTS": "true",
    "STARTD_AD_REEVAL_EXPR": "",
    "STRICT_CLASSAD_EVALUATION": "false",
}
UNMODELLED_OF_A_SCHEDD = {"SCHEDD_USES_STARTD_FOR_LOCAL_UNIVERSE": "false"}
UNMODELLED_OVER_TIME = {"ENABLE_CLAIMABLE_PARTITIONABLE_SLOTS": "false"}
UNMODELLED_OF_DEFRAG = {"DEFRAG_DRAINING_START_EXPR": "false"}
# The engine never runs into these, so only a lower value takes the real negotiator further from it.
UNMODELLED_BOUNDS = {
    "NEGOTIATOR_MAX_TIME_PER_SUBMITTER": 60,
    "NEGOTIATOR_MAX_TIME_PER_SCHEDD": 120,
    "NEGOTIATOR_MAX_TIME_PER_PIESPIN": 120,
    "NEGOTIATOR_MAX_TIME_PER_CYCLE": 1200,
    "NEGOTIATOR_RESOURCE_REQUEST_LIST_SIZE": 200,
}
ALL_UNMODELLED = (
    *UNMODELLED,
    *UNMODELLED_OF_A_SCHEDD,
    *UNMODELLED_OVER_TIME,
    *UNMODELLED_OF_DEFRAG,
    *UNMODELLED_BOUNDS,
)

# A knob whose name begins so is taken for the negotiator's, unless it is one of the harmless.
FAMILIES = ("NEGOTIATOR_", "GROUP_", "PREEMPTION_", "ACCOUNTANT_")
_HARMLESS = re.compile(
    r"""
    ACCOUNTANT_(HOST|DATABASE_FILE)
    | NEGOTIATOR_(
        (\w+_)?(LOG|DEBUG|FILE|ARGS|ENVIRONMENT|TIMEOUT)(_\w+)?
        | NAME | HOST | USERID | LOCK | ATTRS | EXPRS | ADMIN_EMAIL | SETTABLE_ATTRS_\w+
        | UPDATE_INTERVAL | UPDATE_AFTER_CYCLE | ADVERTISE_ACCOUNTING | READ_CONFIG_BEFORE_CYCLE
        | SOCKET_CACHE_SIZE | PREFETCH_REQUESTS_MAX_TIME
        | INFORM_STARTD | USE_NONBLOCKING_STARTD_CONTACT
        | MATCH_EXPRS  # an expression that reads one is named, though
    )
    """,
    re.VERBOSE,
)

# These go into a cycle's settings, for findings to quote.
QUOTED = (
    "NEGOTIATOR_INTERVAL",
    "NEGOTIATOR_CYCLE_DELAY",
    "NEGOTIATOR_CONSIDER_PREEMPTION",
    "NEGOTIATOR_USE_SLOT_WEIGHTS",
    "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION",
    "PREEMPTION_REQUIREMENTS",
    "PRIORITY_HALFLIFE",
)

POLICY_EXPRESSIONS = (
    "NEGOTIATOR_PRE_JOB_RANK",
    "NEGOTIATOR_POST_JOB_RANK",
    "PREEMPTION_REQUIREMENTS",
    "PREEMPTION_RANK",
)
SLOT_EXPRESSIONS = (
    "SLOT_WEIGHT",
    "NEGOTIATOR_SLOT_CONSTRAINT",
    "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT",
    "GROUP_DYNAMIC_MACH_CONSTRAINT",
)
DEFRAG_EXPRESSIONS = (
    "DEFRAG_WHOLE_MACHINE_EXPR",
    "DEFRAG_CANCEL_REQUIREMENTS",
    "DEFRAG_REQUIREMENTS",
    "DEFRAG_RANK",
)

_LIMIT = re.compile(rf"[\w.]+_LIMIT|{LIMIT_SET_PREFIX}[\w.]+")


def is_limit(knob: str) -> bool:
    """Whether an upper-cased knob could set a concurrency limit."""
    return _LIMIT.fullmatch(knob) is not None


def is_modelled(knob: str) -> bool:
    return knob in DEFAULTS or knob.startswith(GROUP_PREFIXES) or is_limit(knob)


def is_unknown(knob: str) -> bool:
    """Whether an upper-cased knob looks like the negotiator's, and is in none of the lists here."""
    if not knob.startswith(FAMILIES) or "." in knob:
        return False
    return not (is_modelled(knob) or knob in ALL_UNMODELLED or _HARMLESS.fullmatch(knob))
