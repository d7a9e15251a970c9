"""Pilots, the places where they run, and their users."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from benchmarks.sites.records import Machine, User

# The forms that a container image can have.
IMAGE_FILE = "osdf:///images/{owner}.sif"
IMAGE_IN_A_REGISTRY = "docker://registry.example.org/{owner}:latest"
LONG_JOB_HOURS = 8


class PilotKind(Enum):
    FACTORY = auto()  # sent to a place's batch system by a central service
    CONTAINER = auto()  # started by the place's own admins
    MADE_TO_MEASURE = auto()  # a container for one job's size


class Place(NamedTuple):
    name: str
    pilot_hours: int  # how long its batch system lets a pilot run
    image_forms: tuple[str, ...]
    barred_owner: str | None  # its containers refuse this user's jobs


@dataclass(kw_only=True)
class Pilot(Machine):
    kind: PilotKind
    place: Place
    version: str
    born: int
    seed: int  # for those of its attributes that no policy reads


@dataclass(kw_only=True)
class PilotUser(User):
    only_at: tuple[str, ...] = ()
    never_at: tuple[str, ...] = ()
    image_form: str | None = None

    @property
    def project(self):
        return f"project_{self.owner}"


def is_long(job):
    return job.expected_hours > LONG_JOB_HOURS
