"""A campus: ten generations of machines, nested groups, and more work than it can run."""

from benchmarks.sites import job_ads, resource_limits, slot_ads
from benchmarks.sites.ad_text import VERSION_STRING, quoted
from benchmarks.sites.records import DOMAIN, Machine, Resources, User

MACHINES = 500
IDLE_JOBS = 60_000
WIDE = 8  # the cores of a wide job
QUOTAS = {
    "group_phys": 0.5,
    "group_phys.prod": 0.6,
    "group_phys.user": 0.4,
    "group_life": 0.3,
    "group_life.genes": 0.5,
    "group_life.images": 0.3,
    "group_life.misc": 0.2,
    "group_earth": 0.15,
    "group_teach": 0.05,
}
_PARENTS = {group.rpartition(".")[0] for group in QUOTAS}
GROUPS_WITH_USERS = [group for group in QUOTAS if group not in _PARENTS]
GENERATIONS = [  # cores, GB for each core, GPUs
    (24, 2, 0),
    (32, 3, 0),
    (32, 4, 0),
    (48, 4, 0),
    (48, 4, 4),
    (64, 4, 0),
    (64, 3, 0),
    (40, 4, 0),
    (20, 3, 0),
    (128, 4, 0),
]


class Campus:
    def __init__(self, rng, size, user_count):
        self.rng = rng
        self.machine_count = round(size * MACHINES)
        self.users = [self._new_user(number) for number in range(user_count)]
        idle = size * IDLE_JOBS
        self.backlogs = {1: 0.9 * idle, WIDE: 0.1 * idle}  # by the cores of a job
        self.knobs = {"GROUP_NAMES": ", ".join(QUOTAS), "GROUP_ACCEPT_SURPLUS": "true"}
        for group, quota in QUOTAS.items():
            self.knobs[f"GROUP_QUOTA_DYNAMIC_{group}"] = quota

    def _new_user(self, number):
        user = User(
            number=number,
            usual_hours=self.rng.uniform(1.5, 4.8),
            group=GROUPS_WITH_USERS[number % len(GROUPS_WITH_USERS)],
        )
        if number % 5 == 1:
            user.cores = WIDE
        if number % 25 == 9:
            user.gpus = 1
        return user

    def first_machines(self, time):
        return [self._new_machine(number) for number in range(self.machine_count)]

    def _new_machine(self, number):
        """A rack has one machine of each generation. Every second rack is kept for wide jobs."""
        rack, generation = divmod(number, len(GENERATIONS))
        cores, gigabytes_each, gpus = GENERATIONS[generation]
        memory = cores * gigabytes_each * 1024 - self.rng.randrange(500)
        disk = cores * self.rng.randrange(10**7, 3 * 10**7)
        machine = Machine(
            number=number,
            host=f"node{number:04}.{DOMAIN}",
            total=Resources(cores, memory, disk, gpus),
        )
        if rack % 2 == 0 and not gpus:
            machine.job_cores = WIDE
        return machine

    def successor(self, machine, time):
        """A machine that has no job stays."""
        return machine

    def accepts(self, machine, job, time):
        """START tests only the job's cores, and the scheduler has done that already."""
        return True

    def job_attributes(self, job):
        user = job.user
        ad = {"AcctGroup": quoted(user.group), "AccountingGroup": quoted(user.submitter)}
        if user.gpus:
            ad["RequestGPUs"] = user.gpus
            ad["Requirements"] = f"{job_ads.REQUIREMENTS} && (TARGET.GPUs >= RequestGPUs)"
        return ad

    def slot_ads(self, machine, now):
        start = f"TARGET.RequestCpus < {WIDE}"
        if machine.job_cores == WIDE:
            start = f"TARGET.RequestCpus >= {WIDE}"
        shared = {
            **slot_ads.of_every_slot(machine, now),
            "CondorVersion": VERSION_STRING,
            "WithinResourceLimits": resource_limits.PLAIN,
            "Start": start,
            "KFlops": 10**6 + 37 * machine.number,
        }
        yield shared | slot_ads.partitionable(machine)
        for job in machine.jobs.values():
            yield shared | slot_ads.dynamic(job, now)
