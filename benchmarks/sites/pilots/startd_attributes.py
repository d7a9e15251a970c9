"""What every startd advertises: a real ad from the lab, with the values of one pilot."""

from functools import cache
from pathlib import Path
from random import Random

from benchmarks.sites.ad_text import quoted
from benchmarks.sites.records import DOMAIN
from tests import lab
from tests.lab.oracle import read_ads

# These differ between any two real pilots.
COUNTERS = [
    "ActivationRequests",
    "ClaimRequests",
    "ConsoleIdle",
    "DetectedMemory",
    "ExpectedMachineGracefulDrainingBadput",
    "ExpectedMachineQuickDrainingBadput",
    "KeyboardIdle",
    "KFlops",
    "Mips",
    "MonitorSelfImageSize",
    "MonitorSelfResidentSetSize",
    "MonitorSelfSecuritySessions",
    "TotalVirtualMemory",
    "UpdateSequenceNumber",
]
FRACTIONS = [
    "DaemonCoreDutyCycle",
    "LoadAvg",
    "MonitorSelfCPUUsage",
    "RecentDaemonCoreDutyCycle",
    "TotalCondorLoadAvg",
    "TotalLoadAvg",
]
TIMES_OF_BIRTH = [
    "DaemonLastReconfigTime",
    "DaemonStartTime",
    "EnteredCurrentActivity",
    "EnteredCurrentState",
    "LastBenchmark",
]
SYSTEMS = [("AlmaLinux", 9), ("Rocky", 8), ("Rocky", 9), ("Ubuntu", 22), ("Ubuntu", 24)]
ROUTES = 7  # by which the pilot can be reached, most of them through a broker
UPDATE_INTERVAL = 300


def startd_attributes(pilot, rng, now):
    ad = _template() | _of_the_hardware(pilot.place) | _addresses(pilot, rng)
    ad |= {name: rng.randrange(10**5) for name in COUNTERS}
    ad |= {name: rng.random() for name in FRACTIONS}
    ad |= dict.fromkeys(TIMES_OF_BIRTH, pilot.born)
    emptied = now
    if pilot.jobs:
        emptied = pilot.ends
    return ad | {
        "ExpectedMachineGracefulDrainingCompletion": emptied,
        "ExpectedMachineQuickDrainingCompletion": now + rng.randrange(600),
        "MonitorSelfTime": now - rng.randrange(UPDATE_INTERVAL),
        "MonitorSelfAge": now - pilot.born,
        "TotalTimeUnclaimedIdle": now - pilot.born,
        "JobStarts": len(pilot.jobs) * rng.randrange(1, 30),
    }


@cache
def _template():
    [ad] = read_ads(Path(lab.__file__).with_name("slot-template.ads").read_text())
    return ad


@cache
def _of_the_hardware(place):
    rng = Random(f"the hardware at {place.name}")
    system, release = rng.choice(SYSTEMS)
    return {
        "CpuCacheSize": 512 * rng.randrange(1, 20),
        "CpuFamily": rng.choice((6, 23, 25)),
        "CpuModelNumber": rng.randrange(1, 15),
        "DetectedCpus": 8 * rng.randrange(8, 25),
        "Microarch": quoted(f"x86_64-v{rng.choice((2, 3, 4))}"),
        "OpSysAndVer": quoted(f"{system}{release}"),
        "OpSysLongName": quoted(f"{system} release {release}"),
        "OpSysMajorVer": release,
        "OpSysName": quoted(system),
        "OpSysShortName": quoted(system),
        "OpSysVer": 100 * release,
    }


def _addresses(pilot, rng):
    """They are the longest values of a real ad. These are in the range kept for documentation."""
    ip = f"192.0.2.{rng.randrange(1, 255)}"
    port = rng.randrange(30_000, 60_000)
    socket = f"startd_{rng.randrange(10**6)}"
    brokers = [
        f"192.0.2.{number}:9618%3falias%3dbroker{number}.{DOMAIN}#{rng.randrange(10**8)}"
        for number in range(1, ROUTES)
    ]
    address = f"<{ip}:{port}?CCBID={'%20'.join(brokers)}&alias={pilot.host}&noUDP&sock={socket}>"
    routes = [
        f'[ p="IPv4"; a="{ip}"; port={port}; n="{pilot.host}"; alias="{pilot.host}";'
        f' spid="{socket}"; ccbid="{broker}"; noUDP=true; ]'
        for broker in ["", *brokers]
    ]
    route_list = "{" + ", ".join(routes) + "}"
    return {
        "AddressV1": quoted(route_list.replace('"', '\\"')),
        "MyAddress": quoted(address),
        "StartdIpAddr": quoted(address),
        "COLLECTOR_HOST_STRING": quoted(f"cm.{DOMAIN}:9618?sock=collector{rng.randrange(200)}"),
        "FileSystemDomain": quoted(pilot.host),
        "UidDomain": quoted(pilot.host),
        "HardwareAddress": quoted(rng.randbytes(6).hex(":")),
    }
