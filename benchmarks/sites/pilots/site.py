"""Which pilots and users the pool has, and which jobs a pilot takes."""

import itertools

from benchmarks.sites import job_ads
from benchmarks.sites.ad_text import quoted
from benchmarks.sites.pilots import policies
from benchmarks.sites.pilots.ads import pilot_slot_ads
from benchmarks.sites.pilots.records import (
    IMAGE_FILE,
    IMAGE_IN_A_REGISTRY,
    Pilot,
    PilotKind,
    PilotUser,
    Place,
    is_long,
)
from benchmarks.sites.records import DAY, DOMAIN, HOUR, Resources

PILOTS = 8000
IDLE_JOBS = 200_000
PLACES = 60
CONTAINER_LIFETIME = 15 * DAY
# Each of these maps a choice to its weight. They are set so that the slots come out as the
# sample's do. There most pilots are small, but most slots are on large pilots. The weights are
# those of new pilots: containers and large pilots last longer, so a snapshot has more of them.
KINDS = {PilotKind.FACTORY: 90, PilotKind.CONTAINER: 4, PilotKind.MADE_TO_MEASURE: 6}
CORES = {1: 61, 2: 13, 4: 9, 8: 12, 16: 2, 32: 1, 64: 2}
PILOT_HOURS = {23: 15, 47: 44, 71: 41}
IMAGE_FORMS = {(): 30, (IMAGE_FILE,): 30, (IMAGE_FILE, IMAGE_IN_A_REGISTRY): 40}
# 23.9 stands for the sample's 23.10 and 24.12, and 25.14 for its 25.11.
VERSIONS = {
    PilotKind.FACTORY: {"25.12": 58, "23.9": 41, "25.14": 1},
    PilotKind.CONTAINER: {"25.12": 74, "23.9": 13, "25.14": 13},
    PilotKind.MADE_TO_MEASURE: {"25.14": 100},
}


class Pilots:
    def __init__(self, rng, size, user_count):
        self.rng = rng
        self.pilot_count = round(size * PILOTS)
        self.serial_numbers = itertools.count(1)
        # A few places run most of the pilots.
        self.places = {self._new_place(number): 1 / (number + 1) for number in range(PLACES)}
        self.users = [self._new_user(number) for number in range(user_count)]
        self.backlogs = {1: size * IDLE_JOBS}  # by the cores of a job
        self.knobs = {}

    def _choose(self, weights):
        [choice] = self.rng.choices(list(weights), weights.values())
        return choice

    def _new_place(self, number):
        barred_owner = None
        if number % 20 == 5:
            barred_owner = f"user{number // 20:03}"
        return Place(
            name=f"Place{number:02}",
            pilot_hours=self._choose(PILOT_HOURS),
            image_forms=self._choose(IMAGE_FORMS),
            barred_owner=barred_owner,
        )

    def _new_user(self, number):
        user = PilotUser(number=number, usual_hours=self.rng.uniform(1.5, 4.8))
        names = [place.name for place in self.places]
        if number % 4 == 2:
            user.only_at = tuple(self.rng.sample(names, 20))
        if number % 8 == 3:
            user.never_at = tuple(self.rng.sample(names, 3))
        if number % 3 == 1:
            user.image_form = IMAGE_FILE
        if number % 9 == 5:
            user.image_form = IMAGE_IN_A_REGISTRY
        return user

    def first_machines(self, time):
        """Their ages differ, so that they do not all retire at once."""
        births = [time - self.rng.randrange(3 * DAY) for _ in range(self.pilot_count)]
        return [self._new_pilot(number, born) for number, born in enumerate(births)]

    def successor(self, pilot, time):
        """A pilot that has no job gives way to a new one."""
        return self._new_pilot(pilot.number, time)

    def _new_pilot(self, number, born):
        kind = self._choose(KINDS)
        place = self._choose(self.places)
        version = self._choose(VERSIONS[kind])
        total = self._choose_size(kind)
        ends = born + CONTAINER_LIFETIME
        retires = ends - DAY
        if kind is PilotKind.FACTORY:
            ends = born + place.pilot_hours * HOUR
            retires = ends - 4 * HOUR - self.rng.randrange(HOUR)
        return Pilot(
            number=number,
            host=f"pilot{next(self.serial_numbers)}.{place.name.lower()}.{DOMAIN}",
            total=total,
            is_static=total.cores == 1 and kind is not PilotKind.CONTAINER and version != "23.9",
            retires=retires,
            ends=ends,
            kind=kind,
            place=place,
            version=version,
            born=born,
            seed=self.rng.getrandbits(64),
        )

    def _choose_size(self, kind):
        if kind is PilotKind.MADE_TO_MEASURE:
            return Resources(1, policies.MADE_TO_MEASURE_MEMORY, policies.MADE_TO_MEASURE_DISK)
        cores = self._choose(CORES)
        memory = cores * self.rng.choice((3, 4)) * 1024 - self.rng.randrange(500)
        disk = cores * self.rng.randrange(10**7, 3 * 10**7)
        return Resources(cores, memory, disk)

    def accepts(self, pilot, job, time):
        """What the pilot's START says of a job that fits, before the pilot retires."""
        user = job.user
        place = pilot.place
        if user.only_at and place.name not in user.only_at:
            return False
        if place.name in user.never_at:
            return False
        if user.image_form and user.image_form not in place.image_forms:
            return False
        if pilot.kind is not PilotKind.FACTORY and user.owner == place.barred_owner:
            return False
        if is_long(job):
            return pilot.ends - time > policies.LEFT_FOR_A_LONG_JOB
        return pilot.ends - time > policies.LEFT_FOR_ANY_JOB

    def job_attributes(self, job):
        user = job.user
        ad = {"ProjectName": quoted(user.project), "ExpectedLength": '"medium"'}
        if is_long(job):
            ad["ExpectedLength"] = '"long"'
        if user.only_at:
            ad["OnlyAtPlaces"] = quoted(",".join(user.only_at))
        if user.never_at:
            ad["NeverAtPlaces"] = quoted(",".join(user.never_at))
        if user.image_form:
            ad["ContainerImage"] = quoted(user.image_form.format(owner=user.owner))
            ad["Requirements"] = f"{job_ads.REQUIREMENTS} && (TARGET.HasContainerRuntime)"
        return ad

    def slot_ads(self, pilot, now):
        return pilot_slot_ads(pilot, now)
