"""The users, jobs and machines of a site."""

import math
from collections import deque
from dataclasses import dataclass, field
from operator import add, le, sub
from typing import NamedTuple

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
DOMAIN = "example.org"
SCHEDDS = [f"ap{number}.{DOMAIN}" for number in (1, 2, 3)]


class Resources(NamedTuple):
    cores: int
    memory: int  # MB
    disk: int  # KB
    gpus: int = 0

    def plus(self, other):
        return Resources(*map(add, self, other))

    def minus(self, other):
        return Resources(*map(sub, self, other))

    def fits_in(self, other):
        return all(map(le, self, other))


@dataclass(kw_only=True)
class User:
    number: int
    usual_hours: float  # how long the user's jobs run
    group: str | None = None
    cores: int = 1  # of each job
    gpus: int = 0
    queue: deque = field(default_factory=deque)
    busy_cores: int = 0
    real_priority: float = 0.0
    core_hours: float = 0.0  # in the last week

    @property
    def owner(self):
        return f"user{self.number:03}"

    @property
    def submitter(self):
        if self.group:
            return f"{self.group}.{self.owner}"
        return self.owner

    @property
    def schedd(self):
        return SCHEDDS[self.number % len(SCHEDDS)]

    @property
    def weight(self):
        """How much the user submits. A few users submit most of the jobs."""
        return 1 / (self.number + 1)


@dataclass(kw_only=True, slots=True)
class Job:
    user: User
    cluster: int
    proc: int
    queued: int
    needs: Resources
    expected_hours: float
    seconds: int  # how long it runs, unless its machine ends first
    # These are set when it starts.
    start: int | None = None
    end: int | None = None
    slot_name: str | None = None

    @property
    def id(self):
        return f"{self.user.schedd}#{self.cluster}.{self.proc}"

    @property
    def global_id(self):
        return f"{self.id}#{self.queued}"


@dataclass(kw_only=True)
class Machine:
    number: int
    host: str
    total: Resources
    job_cores: int = 1  # it runs only jobs of this many cores
    is_static: bool = False  # it has one static slot, in place of a partitionable one
    retires: float = math.inf  # from then on it starts no job
    ends: float = math.inf
    jobs: dict[int, Job] = field(default_factory=dict)  # by the number of their slot
    free: Resources = field(init=False)

    def __post_init__(self):
        self.free = self.total

    def slot_name(self, number):
        if self.is_static:
            return f"slot1@{self.host}"
        return f"slot1_{number}@{self.host}"
