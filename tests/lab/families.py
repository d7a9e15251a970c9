"""Seeded pools for the real negotiator to decide: `build(family, seed)`.

Slot values are ClassAd expression text. Job values are submit-file commands.
Priorities and machine benchmarks are all distinct, so that no decision rests on a tie.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.lab.sandbox import DOMAIN, USERS

FITS = (
    "(MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && MY.Memory > 0 && TARGET.RequestMemory <= "
    "MY.Memory"
    " && MY.Disk > 0 && TARGET.RequestDisk <= MY.Disk"
    " && (TARGET.RequestGPUs =?= undefined || MY.GPUs >= TARGET.RequestGPUs))"
)
ROLLED_UP = (
    *("Name", "Cpus", "Memory", "Disk", "GPUs", "State", "Activity"),
    *("RemoteUser", "RemoteOwner", "AccountingGroup"),
)
Ad = dict[str, object]


@dataclass
class Batch:
    submitter: str
    count: int
    commands: dict[str, object]
    schedd: int = 1


@dataclass
class Scenario:
    rng: random.Random
    config: dict[str, object] = field(default_factory=dict)
    accounts: dict[str, Ad] = field(default_factory=dict)
    slots: list[Ad] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    hosts: int = 0

    def people(self, count: int, group: str = "") -> list[str]:
        names = (
            self.rng.sample(USERS, count)
            if count <= len(USERS)
            else [f"user{i:04}" for i in range(count)]
        )
        names = [f"{group}.{n}" if group else n for n in names]
        for name in names:
            self.accounts[name] = {
                "Priority": round(self.rng.uniform(0.6, 60), 3),
                "PriorityFactor": self.rng.choice([1000.0, 1000.0, 1000.0, 500.0, 10000.0]),
            }
        return names

    def _host(self, extra: Ad) -> tuple[str, Ad]:
        self.hosts += 1
        host = f"node{self.hosts:05}.{DOMAIN}"
        kflops = 1_000_000 + self.hosts * 7919 % 100_003 * 100
        return host, {
            "Machine": f'"{host}"',
            "KFlops": kflops,
            "LoadAvg": round(self.rng.random(), 2),
            **extra,
        }

    def _claim(self, slot: Ad, submitter: str) -> Ad:
        owner = f'"{submitter.rpartition(".")[2]}@{DOMAIN}"'
        slot |= {
            "State": '"Claimed"',
            "Activity": '"Busy"',
            "RemoteUser": owner,
            "RemoteOwner": owner,
        }
        slot["TotalJobRunTime"] = self.rng.randrange(60, 40000)
        if submitter not in USERS:
            slot["AccountingGroup"] = f'"{submitter}@{DOMAIN}"'
        return slot

    def static(self, count: int, cpus: int, users: list[str], busy: float, **extra: object) -> None:
        host, common = self._host(extra)
        for n in range(1, count + 1):
            slot = {"Name": f'"slot{n}@{host}"', "SlotID": n, "SlotType": '"Static"', "Cpus": cpus}
            slot |= {
                "Memory": 2048 * cpus,
                "Disk": self.rng.randrange(10**7, 10**8),
                "Requirements": "START",
                **common,
            }
            self.slots.append(
                self._claim(slot, self.rng.choice(users)) if self.rng.random() < busy else slot
            )

    def partitionable(self, cpus: int, users: list[str], busy: float, **extra: object) -> None:
        host, common = self._host(extra)
        common |= {"SlotID": 1, "WithinResourceLimits": FITS, "PslotRollupInformation": "true"}
        children: list[Ad] = []
        free = cpus
        while (size := self.rng.choice([1, 1, 1, 2, 4, 8])) <= free and cpus - free < busy * cpus:
            free -= size
            child = {
                "Name": f'"slot1_{len(children) + 1}@{host}"',
                "SlotType": '"Dynamic"',
                "DynamicSlot": "true",
            }
            child |= {**common, "Cpus": size, "Memory": 2048 * size, "Disk": 2_000_000, "GPUs": 0}
            child = {k: v for k, v in child.items() if not k.startswith("Consumption")}
            children.append(self._claim(child, self.rng.choice(users)))
        parent = {
            "Name": f'"slot1@{host}"',
            "PartitionableSlot": "true",
            "TotalSlotCpus": cpus,
            **common,
        }
        parent |= {
            "Cpus": free,
            "Memory": 2048 * free + 1024,
            "Disk": self.rng.randrange(10**8, 10**9),
        }
        parent["NumDynamicSlots"] = len(children)
        for key in ROLLED_UP:
            parent[f"Child{key}"] = (
                "{" + ",".join(str(c.get(key, "undefined")) for c in children) + "}"
            )
        parent["ChildCurrentRank"] = "{" + ",".join("0.0" for _ in children) + "}"
        parent["ChildRetirementTimeRemaining"] = "{" + ",".join("0" for _ in children) + "}"
        self.slots += [parent, *children]

    def demand(
        self, users: list[str], sizes: list[int], most: int = 60, **commands: object
    ) -> None:
        for user in users:
            for _ in range(self.rng.randint(1, 3)):
                cpus = self.rng.choice(sizes)
                asks = {
                    "request_cpus": cpus,
                    "request_memory": self.rng.choice([500, 1000, 2000]) * cpus,
                }
                count = self.rng.choice([1, 3, most // 6, most // 2, most])
                self.batches.append(Batch(user, count, {**asks, **commands}))

    def mixed_hardware(self, users: list[str], busy: float) -> None:
        for _ in range(self.rng.randint(6, 10)):
            self.partitionable(self.rng.choice([8, 16, 32]), users, self.rng.uniform(0, 2 * busy))
        for _ in range(self.rng.randint(4, 8)):
            self.static(8, self.rng.choice([1, 1, 2]), users, busy)


def static(s: Scenario) -> None:
    """One-core slots shared by priority."""
    users = s.people(s.rng.randint(3, 8))
    for _ in range(12):
        s.static(8, 1, users, 0.3)
    s.demand(users, [1])


def weighted(s: Scenario) -> None:
    """Slots of several sizes, where a match costs its weight."""
    users = s.people(s.rng.randint(3, 8))
    for _ in range(12):
        s.static(4, s.rng.choice([1, 2, 4, 8]), users, 0.3)
    s.demand(users, [1, 1, 2, 4, 8, 16], 24)


def partitionable(s: Scenario) -> None:
    """Partitionable slots, partly carved up."""
    users = s.people(s.rng.randint(3, 8))
    for _ in range(24):
        s.partitionable(s.rng.choice([8, 16, 32]), users, s.rng.random())
    s.demand(users, [1, 1, 4, 8, 64], 18)


def requirements(s: Scenario) -> None:
    """Job and machine requirements, job rank, GPUs."""
    users = s.people(6)
    starts = [
        "true",
        "true",
        f'TARGET.Owner =!= "{users[0]}"',
        "TARGET.RequestMemory <= 1000",
        "TARGET.WantLong",
    ]
    for _ in range(20):
        extra = {
            "OpSysAndVer": s.rng.choice(['"AlmaLinux9"', '"CentOS7"']),
            "Start": s.rng.choice(starts),
        }
        extra |= {
            "Sites": s.rng.choice(['"north,east"', '"south"', "undefined"]),
            "Mips": s.rng.randrange(9000, 40000),
        }
        if s.rng.random() < 0.3:
            s.partitionable(16, users, 0.4, GPUs=s.rng.choice([0, 2, 4]), **extra)
        else:
            s.static(4, 1, users, 0.2, **extra)
    wants = [
        {"requirements": 'OpSysAndVer == "almalinux9"'},
        {"requirements": 'regexp("node0000[1-7]", Machine)', "rank": "Mips"},
        {"requirements": 'stringListMember("east", Sites) || Mips > 30000', "+WantLong": "true"},
        {"requirements": "HasSingularity"},
        {"request_gpus": 1},
        {"rank": 'ifThenElse(OpSysAndVer =?= "CentOS7", 10, 0)', "+WantLong": "false"},
    ]
    for user in users:
        for want in s.rng.sample(wants, 2):
            s.demand([user], [1], 12, **want)


def preemption(s: Scenario) -> None:
    """A busy pool with priority and machine-rank preemption."""
    users = s.people(5)
    s.config["PREEMPTION_REQUIREMENTS"] = (
        "RemoteUserPrio > SubmitterUserPrio * 1.2 && TotalJobRunTime > 3600"
    )
    s.config["PREEMPTION_RANK"] = "-TotalJobRunTime"
    for n in range(10):
        s.static(
            6, 1, users[1:], 0.9, **({"Rank": f'TARGET.Owner == "{users[0]}"'} if n < 2 else {})
        )
    s.demand(users, [1], 30)


def no_preemption(s: Scenario) -> None:
    """Preemption switched off, as most large pools run."""
    users = s.people(s.rng.randint(3, 8))
    s.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = "false"
    s.mixed_hardware(users, 0.4)
    s.demand(users, [1, 1, 2, 8], 36)


def groups(s: Scenario) -> None:
    """Flat groups with dynamic quotas that may add up to more than the pool."""
    names = ["group_astro", "group_bio", "group_chem", "group_ops"]
    s.config |= {
        "GROUP_NAMES": ", ".join(names),
        "GROUP_ACCEPT_SURPLUS": s.rng.choice(["true", "false"]),
    }
    s.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = s.rng.choice(["true", "false"])
    users = s.people(1)
    for name in names:
        s.config[f"GROUP_QUOTA_DYNAMIC_{name}"] = s.rng.choice([0.0, 0.1, 0.2, 0.33, 0.5, 0.9])
        users += s.people(s.rng.randint(1, 3), name)
    s.mixed_hardware(users, 0.3)
    s.demand(s.rng.sample(users, len(users) - 1), [1, 1, 4], 36)


def hierarchy(s: Scenario) -> None:
    """Nested groups: static and dynamic quotas, surplus, autoregroup, round robin."""
    quotas = {
        "physics": 50,
        "physics.hep": 0.6,
        "physics.lep": 0.3,
        "chem": 0.5,
        "chem.lab1": 15,
        "chem.lab2": 10,
    }
    s.config["GROUP_NAMES"] = ", ".join(quotas)
    s.config["NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"] = s.rng.choice(["true", "false"])
    s.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = s.rng.choice(["true", "false"])
    policy = s.rng.choice(["GROUP_ACCEPT_SURPLUS", "GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP"])
    if s.rng.random() < 0.4:
        s.config["GROUP_QUOTA_ROUND_ROBIN_RATE"] = 10
    users = s.people(1)
    for name, quota in quotas.items():
        s.config[f"GROUP_QUOTA_{'DYNAMIC_' if quota < 1 else ''}{name}"] = quota
        s.config[f"{policy}_{name}"] = s.rng.choice(["true", "true", "false"])
        users += s.people(s.rng.randint(0, 2), name)
    for _ in range(16):
        s.static(8, 1, users, 0.25)
    s.demand(users, [1], 36)


def unweighted(s: Scenario) -> None:
    """Groups where every slot counts as one."""
    groups(s)
    s.config["NEGOTIATOR_USE_SLOT_WEIGHTS"] = "false"


def concurrency(s: Scenario) -> None:
    """Concurrency limits, some already in use."""
    users = s.people(5)
    s.config |= {
        "MATLAB_LIMIT": s.rng.randint(4, 12),
        "DB_LIMIT": 20,
        "CONCURRENCY_LIMIT_DEFAULT_LARGE": 5,
    }
    for _ in range(10):
        s.static(8, 1, users, 0.2)
    for slot in [x for x in s.slots if "RemoteUser" in x][:3]:
        slot["ConcurrencyLimits"] = '"matlab"'
    for user, limits in zip(users, ["MATLAB", "db:3", "matlab,db", "large.license"], strict=False):
        s.demand([user], [1], 18, concurrency_limits=limits)
    s.demand(users[3:], [1], 18)


def floors(s: Scenario) -> None:
    """Per-submitter floors and ceilings."""
    static(s)
    names = list(s.accounts)
    s.accounts[names[0]] |= {"Ceiling": s.rng.randint(3, 15), "Priority": 0.55}
    s.accounts[names[1]] |= {"Floor": s.rng.randint(10, 25), "Priority": 300.0}


def two_schedds(s: Scenario) -> None:
    """Submitters on two schedds, with job priorities."""
    static(s)
    for batch in s.batches:
        batch.schedd = s.rng.choice([1, 2])
        batch.commands["priority"] = s.rng.choice([0, 0, 5, -3])


def consumption(s: Scenario) -> None:
    """Consumption policies: one partitionable slot matches many jobs in a cycle."""
    users = s.people(4)
    s.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = "false"
    policy = {"ConsumptionPolicy": "true", "ConsumptionCpus": "quantize(TARGET.RequestCpus, {1})"}
    policy |= {"ConsumptionMemory": "quantize(TARGET.RequestMemory, {128})", "ConsumptionGPUs": 0}
    policy |= {"ConsumptionDisk": "quantize(TARGET.RequestDisk, {1024})"}
    for _ in range(8):
        s.partitionable(s.rng.choice([8, 16]), users, s.rng.uniform(0, 0.6), **policy)
    s.demand(users, [1, 1, 2, 4], 24)


def pslot_preemption(s: Scenario) -> None:
    """Big jobs that evict several dynamic slots at once."""
    users = s.people(4)
    s.accounts[users[0]] = {"Priority": 0.7, "PriorityFactor": 500.0}
    s.config |= {
        "ALLOW_PSLOT_PREEMPTION": "true",
        "PREEMPTION_REQUIREMENTS": "RemoteUserPrio > SubmitterUserPrio * 1.2",
    }
    for _ in range(8):
        s.partitionable(s.rng.choice([8, 16]), users[1:], 1.0)
    s.demand(users[:2], [4, 8], 6)


def oversubscribed(s: Scenario) -> None:
    """Dynamic quotas add up to 2.95: one group stalls at its shrunken quota, one with quota 0 takes
    the surplus.
    """
    quotas = {
        "group_astro": 0.33,
        "group_bio": 0.38,
        "group_ops": 0.9,
        "group_site": 0.8,
        "group_test": 0.54,
        "group_zero": 0.0,
    }
    s.config |= {
        "GROUP_NAMES": ", ".join(quotas),
        "NEGOTIATOR_CONSIDER_PREEMPTION": "false",
        "GROUP_ACCEPT_SURPLUS": "false",
    }
    s.config |= {f"GROUP_QUOTA_DYNAMIC_{name}": quota for name, quota in quotas.items()}
    s.config["GROUP_ACCEPT_SURPLUS_group_zero"] = "true"
    astro, zero = s.people(2, "group_astro"), s.people(1, "group_zero")
    s.static(8, 2, astro, 1.0)
    for _ in range(12):
        s.static(8, 2, zero, 0.4)
    s.batches += [Batch(user, 40, {"request_cpus": 2}) for user in astro + zero]


def retiring(s: Scenario) -> None:
    """Some slots already wait for a newcomer, and policy reads old and new attribute names."""
    preemption(s)
    second = list(s.accounts)[1]
    s.accounts[second]["Floor"] = 1
    s.config["PREEMPTION_REQUIREMENTS"] = (
        "RemoteUserPrio > SubmittorPrio && !(RemoteUserFloor ?: 0)"
    )
    for slot in s.rng.sample([slot for slot in s.slots if "RemoteUser" in slot], 30):
        slot |= {"PreemptingUser": f'"{s.rng.choice(list(s.accounts))}@{DOMAIN}"'}
        slot |= {"PreemptingRank": s.rng.choice([0.0, 1.0])}


def odd_slots(s: Scenario) -> None:
    """One that stands for many, some with only IPv6, and partitionable ones that are claimed."""
    static(s)
    s.slots[0]["GhostMultiplier"] = 7
    for slot in s.rng.sample(s.slots, 12):
        if "RemoteUser" not in slot:
            slot["MyAddress"] = '"<[::1]:9700?addrs=[--1]-9700>"'
    for extra in ({"WantMatching": "false"}, {"WorkingCM": '"elsewhere"'}, {}):
        s.partitionable(2, [], 0)
        s.slots[-1] |= {"State": '"Claimed"', "RemoteScheddName": f'"ap1@cm.{DOMAIN}"', **extra}


def never_significant(s: Scenario) -> None:
    """From 25.5 these names no longer part requests."""
    users = s.people(3)
    s.static(8, 1, users, 0, Start="TARGET.Mips =!= 0 && TARGET.Slot1_Tag =!= 0")
    for user, name in zip(users, ["+Mips", "+Slot1_Tag", "+Other"], strict=True):
        s.batches += [Batch(user, 1, {name: value}) for value in (1, 2, 0, 3)]


def crowd(s: Scenario) -> None:
    """Dozens of submitters, most of whom tie."""
    users = s.people(s.rng.randint(20, 60))
    for user in users:
        s.accounts[user] = {"Priority": s.rng.choice([0.5, 0.5, 2.0]), "PriorityFactor": 1000.0}
        s.batches.append(Batch(user, 2, {}))
    for _ in range(4):
        s.static(8, 1, users, 0)


def _large(s: Scenario, machines: int, people: int, shapes: int) -> None:
    s.config |= {"NEGOTIATOR_CONSIDER_PREEMPTION": "false", "NEGOTIATOR_MAX_TIME_PER_SCHEDD": 3600}
    s.config |= {"NEGOTIATOR_MAX_TIME_PER_SUBMITTER": 3600, "NEGOTIATOR_MAX_TIME_PER_PIESPIN": 3600}
    users = s.people(people)
    systems = ['"AlmaLinux9"', '"AlmaLinux9"', '"AlmaLinux8"', '"CentOS7"']
    for n in range(machines):
        extra = {
            "OpSysAndVer": s.rng.choice(systems),
            "Site": f'"site{n % 40}"',
            "GPUs": 4 * (n % 25 == 0),
        }
        extra["Start"] = (
            "TARGET.DesiredSites =?= undefined || stringListMember(MY.Site, TARGET.DesiredSites)"
        )
        s.partitionable(8, users, s.rng.uniform(0.2, 1.2), **extra)
    for user in users:
        for _ in range(shapes):
            cpus = s.rng.choice([1, 1, 1, 2, 4, 8])
            asks: dict[str, object] = {
                "request_cpus": cpus,
                "request_memory": s.rng.randrange(5, 30) * 100 * cpus,
            }
            asks["request_disk"] = s.rng.randrange(1, 200) * 1_000_000
            asks["requirements"] = f"OpSysAndVer == {s.rng.choice(systems)}"
            if s.rng.random() < 0.5:
                asks["+DesiredSites"] = (
                    '"' + ",".join(f"site{i}" for i in s.rng.sample(range(40), 4)) + '"'
                )
            s.batches.append(Batch(user, s.rng.choice([1, 2, 5, 10]), asks))


def large(s: Scenario) -> None:
    """A campus pool, for timing: 1,000 machines, 50 submitters, 500 job shapes."""
    _large(s, 1000, 50, 10)


def huge(s: Scenario) -> None:
    """A national pool, for timing: 10,000 machines, 500 submitters, 5,000 job shapes."""
    _large(s, 10000, 500, 10)


CONFORMANCE = [
    static,
    weighted,
    partitionable,
    requirements,
    preemption,
    no_preemption,
    groups,
    hierarchy,
    unweighted,
    concurrency,
    floors,
    two_schedds,
    consumption,
    pslot_preemption,
]
UNUSUAL = [retiring, odd_slots, never_significant, crowd]
FAMILIES: dict[str, Callable[[Scenario], None]] = {
    f.__name__: f for f in [*CONFORMANCE, oversubscribed, *UNUSUAL, large, huge]
}


def build(family: str, seed: int) -> Scenario:
    scenario = Scenario(random.Random(f"{family}-{seed}"))
    FAMILIES[family](scenario)
    return scenario
