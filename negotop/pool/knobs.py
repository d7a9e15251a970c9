"""The configuration knobs that the engine reads, with the defaults of HTCondor 23.9."""

import re

DEFAULTS = {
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
    "MAX_JOBS_RUNNING": "10000",
    "NEGOTIATOR_INTERVAL": "60",
    "NEGOTIATOR_CYCLE_DELAY": "20",
    "NEGOTIATOR_MIN_INTERVAL": "5",
    "CLAIM_WORKLIFE": "1200",
    "CLAIM_PARTITIONABLE_LEFTOVERS": "$(NEGOTIATOR_USE_SLOT_WEIGHTS)",
    "UNUSED_CLAIM_TIMEOUT": "600",
}

# Each is followed by a group's name. The longer of two that begin alike comes first.
GROUP_PREFIXES = (
    "GROUP_QUOTA_DYNAMIC_",
    "GROUP_QUOTA_",
    "GROUP_ACCEPT_SURPLUS_",
    "GROUP_AUTOREGROUP_",
    "GROUP_PRIO_FACTOR_",
)
LIMIT_SET_PREFIX = "CONCURRENCY_LIMIT_DEFAULT_"

# These change the real negotiator's decisions and not the engine's, so a run names the ones in use.
UNMODELLED_SWITCHES = (
    "USE_GLOBAL_JOB_PRIOS",
    "NEGOTIATE_ALL_JOBS_IN_CLUSTER",
    "NEGOTIATOR_DEPTH_FIRST",
    "NEGOTIATOR_IGNORE_USER_PRIORITIES",
    "NEGOTIATOR_IGNORE_JOB_RANKS",
    "NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES",
    "NEGOTIATOR_CROSS_SLOT_PRIOS",
    "ENABLE_CLAIMABLE_PARTITIONABLE_SLOTS",
)
UNMODELLED_EXPRESSIONS = (
    "NEGOTIATOR_JOB_CONSTRAINT",
    "NEGOTIATOR_SUBMITTER_CONSTRAINT",
    "NEGOTIATOR_MATCH_EXPRS",
)
UNMODELLED = UNMODELLED_SWITCHES + UNMODELLED_EXPRESSIONS
TIME_LIMITS = tuple(
    f"NEGOTIATOR_MAX_TIME_PER_{what}" for what in ("SUBMITTER", "SCHEDD", "PIESPIN", "CYCLE")
)

# These go into a cycle's settings, for findings to quote.
QUOTED = (
    "NEGOTIATOR_INTERVAL",
    "NEGOTIATOR_CYCLE_DELAY",
    "NEGOTIATOR_CONSIDER_PREEMPTION",
    "NEGOTIATOR_USE_SLOT_WEIGHTS",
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
)

# Their answers depend on the machine that asks, or on text that cannot be seen beforehand.
INEXACT_FUNCTIONS = frozenset(
    {"random", "usermap", "userhome", "eval", "formattime", "splittime", "abstime"}
)

_LIMIT = re.compile(rf"[\w.]+_LIMIT|{LIMIT_SET_PREFIX}[\w.]+")


def is_limit(knob: str) -> bool:
    """Whether an upper-cased knob could set a concurrency limit."""
    return _LIMIT.fullmatch(knob) is not None
