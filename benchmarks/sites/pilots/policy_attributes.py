"""The attributes of a pilot that decide which jobs it takes, and when it stops."""

from benchmarks.sites import resource_limits
from benchmarks.sites.ad_text import VERSION_STRING, boolean, quoted
from benchmarks.sites.pilots import policies
from benchmarks.sites.pilots.records import IMAGE_FILE, IMAGE_IN_A_REGISTRY, PilotKind

BY_VERSION = {
    "23.9": {
        "CondorVersion": '"$CondorVersion: 23.9.6 2026-07-12 $"',
        "Requirements": "START && (WithinResourceLimits)",
        "WithinResourceLimits": resource_limits.OF_23_9,
    },
    "25.12": {
        "CondorVersion": '"$CondorVersion: 25.12.0 2026-07-01 $"',
        "WithinResourceLimits": resource_limits.LIKE_25_12,
    },
    "25.14": {
        "CondorVersion": VERSION_STRING,
        "WithinResourceLimits": resource_limits.OF_25_14,
    },
}
_OF_CONTAINERS = {
    "Start": policies.CONTAINER_START,
    "Rank": "TARGET.RequestGPUs ?: 0",
    "MaxJobRetirementTime": policies.CONTAINER_RETIREMENT_TIME,
}
BY_KIND = {
    PilotKind.FACTORY: {
        "Start": policies.FACTORY_START,
        "Rank": "(0) + (1) + (1)",  # a term from each party, as in its START
        "MaxJobRetirementTime": policies.FACTORY_RETIREMENT_TIME,
        "DaemonShutdown": policies.FACTORY_SHUTDOWN,
        "HostIsClosing": "false",
        "HostIsFailing": "false",
        "PilotWaitForFirstJob": 1800,
        "PilotWaitForNextJob": 600,
    },
    PilotKind.CONTAINER: _OF_CONTAINERS,
    PilotKind.MADE_TO_MEASURE: {
        **_OF_CONTAINERS,
        "Start": policies.MADE_TO_MEASURE_START,
        "ServesAnyTenant": '"yes"',
        "PilotTenant": '"spare-cycles"',
    },
}
OF_ALL = {
    **policies.NAMED_BY_START,
    "PassedItsSelfTest": "true",
    "FailsJobsQuickly": "false",
    "HostIsOverloaded": "false",
    "ImageCacheIsFull": "false",
    "TransferPluginVersion": '"3.1.4"',
}
FACTORY_RANK = 2.0


def policy_attributes(pilot):
    ad = {
        **OF_ALL,
        **BY_VERSION[pilot.version],
        **BY_KIND[pilot.kind],
        **_of_images(pilot.place.image_forms),
        "PilotPlace": quoted(pilot.place.name),
        "PilotRetireTime": pilot.retires,
        "PilotEndTime": pilot.ends,
    }
    if pilot.kind is PilotKind.FACTORY:
        ad["PilotLifetime"] = pilot.ends - pilot.born
    else:
        ad["RuleOfThePlace"] = _rule_of(pilot.place)
    return ad


def _of_images(forms):
    ad = {
        "HasContainerRuntime": boolean(bool(forms)),
        "CanRunImageFiles": "false",
        "CanPullImages": "false",
    }
    if IMAGE_FILE in forms:
        ad["CanRunImageFiles"] = policies.CAN_RUN_IMAGE_FILES
    if IMAGE_IN_A_REGISTRY in forms:
        ad["CanPullImages"] = policies.CAN_PULL_IMAGES
    return ad


def _rule_of(place):
    rule = "TARGET.WantsTestPilots =!= true"
    if place.barred_owner:
        rule += f" && TARGET.Owner != {quoted(place.barred_owner)}"
    return rule
