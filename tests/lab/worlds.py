"""Seeded working days for a whole pool. Every timing knob keeps HTCondor's default."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

HOUR = 3600


@dataclass
class Submission:
    at: float
    submitter: str  # user, or group.user
    runtimes: list[int]
    commands: dict[str, object]


@dataclass
class Pilot:
    at: float
    life: float  # seconds, after which it takes no job, and ends with its last
    cpus: int


@dataclass
class World:
    rng: random.Random
    seconds: float
    config: dict[str, object] = field(default_factory=dict)
    machines: list[dict[str, object]] = field(default_factory=list)  # the knobs of each startd
    pilots: list[Pilot] = field(default_factory=list)
    submissions: list[Submission] = field(default_factory=list)
    defrag: bool = False

    def add_machines(self, count: int, cpus: int, static: bool = False, **knobs: object) -> None:
        layout = {
            "SLOT_TYPE_1": "cpus=1",
            "SLOT_TYPE_1_PARTITIONABLE": "false",
            "NUM_SLOTS_TYPE_1": cpus,
        }
        self.machines += [
            {"NUM_CPUS": cpus, "MEMORY": 2048 * cpus, **(layout if static else {}), **knobs}
        ] * count

    def work(
        self,
        submitter: str,
        cores: float,
        batch: int,
        minutes: float,
        cpus: int = 1,
        **commands: object,
    ) -> None:
        """Batches at random times, that would keep `cores` busy. Run times are log-normal."""
        mean = minutes * 60 * math.exp(0.125)
        gap = batch * cpus * mean / cores
        at = self.rng.uniform(0, min(gap, HOUR))
        while at < self.seconds:
            count = max(1, round(batch * self.rng.uniform(0.5, 1.5)))
            runtimes = [round(minutes * 60 * self.rng.lognormvariate(0, 0.5)) for _ in range(count)]
            asks = {"request_cpus": cpus, "request_memory": 1500 * cpus} | commands
            self.submissions.append(Submission(at, submitter, runtimes, asks))
            at += gap * self.rng.uniform(0.4, 1.6)


def campus(w: World) -> None:
    """No groups: two heavy users and several light ones share partitionable machines."""
    w.config |= {"PRIORITY_HALFLIFE": 4 * HOUR, "NEGOTIATOR_CONSIDER_PREEMPTION": "false"}
    w.add_machines(6, 8)
    w.add_machines(1, 16)
    w.work("alice", 35, 80, 35)
    w.work("bob", 25, 40, 60)
    w.work("carol", 8, 20, 10)
    w.work("dave", 10, 3, 45, cpus=4)
    w.work("erin", 5, 6, 30, request_memory=6000)
    w.work("frank", 2, 4, 15)


def grid(w: World) -> None:
    """Groups with quotas and surplus, more work than room, and some eight-core jobs."""
    quotas = {"group_astro": 0.5, "group_bio": 0.3, "group_chem": 0.2}
    w.config |= {"GROUP_NAMES": ", ".join(quotas), "GROUP_ACCEPT_SURPLUS": "true"}
    w.config |= {f"GROUP_QUOTA_DYNAMIC_{name}": quota for name, quota in quotas.items()}
    w.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = "false"
    w.add_machines(5, 16)
    w.work("group_astro.alice", 35, 6, 60, cpus=8)
    w.work("group_astro.bob", 15, 25, 40)
    w.work("group_bio.carol", 35, 50, 45)
    w.work("group_bio.dave", 8, 12, 20)
    w.work("group_chem.erin", 9, 30, 30)


def defrag(w: World) -> None:
    """As `grid`, with condor_defrag draining machines for the eight-core jobs."""
    grid(w)
    w.defrag = True
    w.config |= {"DEFRAG_DRAINING_MACHINES_PER_HOUR": 2, "DEFRAG_MAX_CONCURRENT_DRAINING": 1}
    w.config |= {"DEFRAG_MAX_WHOLE_MACHINES": 2, "DEFRAG_WHOLE_MACHINE_EXPR": "Cpus >= 8"}
    w.config["MAXJOBRETIREMENTTIME"] = 4 * HOUR


def preempt(w: World) -> None:
    """Static slots, and a better priority evicts jobs that have run for half an hour."""
    w.config["PRIORITY_HALFLIFE"] = 2 * HOUR
    w.config["PREEMPTION_REQUIREMENTS"] = (
        "RemoteUserPrio > SubmitterUserPrio * 1.2 && time() - JobStart > 1800"
    )
    w.add_machines(6, 8, static=True)
    w.work("alice", 40, 60, 70)
    w.work("bob", 14, 25, 25)
    w.work("carol", 10, 12, 50)
    w.work("dave", 4, 10, 10)


def scarce(w: World) -> None:
    """GPUs, licences and memory run out before cores do."""
    w.config |= {"MATLAB_LIMIT": 6, "NEGOTIATOR_CONSIDER_PREEMPTION": "false"}
    w.add_machines(5, 8)
    gpus = {
        "MACHINE_RESOURCE_GPUs": "GPU-0, GPU-1",
        "START": "TARGET.RequestGPUs > 0 || TARGET.RequestMemory < 1000",
    }
    w.add_machines(2, 12, **gpus)
    w.work("alice", 9, 6, 50, cpus=2, request_gpus=1)
    w.work("bob", 8, 20, 30, concurrency_limits="matlab")
    w.work("carol", 9, 15, 45, request_memory=7000)
    w.work("dave", 16, 40, 25)
    w.work("erin", 5, 20, 15, request_memory=500)


def pilots(w: World) -> None:
    """One machine stays. The others come, take jobs for about two hours, and go."""
    w.config["NEGOTIATOR_CONSIDER_PREEMPTION"] = "false"
    w.add_machines(1, 4)
    w.pilots += [Pilot(0, w.rng.uniform(0.2, 2) * HOUR, 4) for _ in range(9)]
    at = 0.0
    while (at := at + w.rng.uniform(0.5, 1.5) * 900) < w.seconds:
        w.pilots.append(Pilot(at, w.rng.uniform(1.5, 2.5) * HOUR, 4))
    w.work("alice", 25, 60, 25)
    w.work("bob", 15, 30, 35)
    w.work("carol", 6, 12, 10)


WORLDS: dict[str, Callable[[World], None]] = {
    f.__name__: f for f in (campus, grid, defrag, preempt, scarce, pilots)
}


def build(name: str, seed: int, hours: float) -> World:
    world = World(random.Random(f"{name}-{seed}"), hours * HOUR)
    WORLDS[name](world)
    world.submissions.sort(key=lambda submission: submission.at)
    return world
