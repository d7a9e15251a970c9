"""The jobs that users submit."""

import itertools
import math

from benchmarks.sites.records import DAY, HOUR, SCHEDDS, Job, Resources

SIZING_EACH_JOB = 1 / 3  # the part of the users who do so, as a workflow manager does
MOST_IN_A_CLUSTER = 3000
LONGEST_HOURS = 72
# Parts of the clusters that were submitted in the last two days.
HELD = 0.015
HELD_OR_TOO_LARGE = 0.02
TOO_MUCH_MEMORY = 2_000_000


class Workload:
    def __init__(self, site, now, sizing_each_job):
        self.site = site
        self.rng = site.rng
        self.now = now
        self.sizing_each_job = sizing_each_job
        self.clusters = {schedd: itertools.count(1000) for schedd in SCHEDDS}
        # These two never start, so they are kept out of the users' queues.
        self.held = []
        self.too_large = []

    def top_up(self, time):
        """Submits until the backlog is full. It grows by day and shrinks by night."""
        tide = 1 + 0.12 * math.sin(2 * math.pi * (time % DAY / DAY - 11 / 24))
        for cores, backlog in self.site.backlogs.items():
            users = [user for user in self.site.users if user.cores == cores]
            weights = [user.weight for user in users]
            while sum(len(user.queue) for user in users) < backlog * tide:
                [user] = self.rng.choices(users, weights)
                has_room = len(user.queue) < backlog * _usual_part_of_backlog(user)
                if has_room or self.rng.random() < 0.02:
                    self._submit_cluster(user, time - self.rng.randrange(600))

    def _submit_cluster(self, user, time):
        rng = self.rng
        cluster = next(self.clusters[user.schedd])
        memory = user.cores * rng.choice((1000, 2000, 2000, 3000, 4000))
        disk = rng.choice((1, 2, 4, 8)) * 10**6
        usual_needs = Resources(user.cores, memory, disk, user.gpus)
        expected_hours = user.usual_hours * rng.lognormvariate(0, 0.8)
        most = min(MOST_IN_A_CLUSTER, int(self.site.backlogs[user.cores] / 10) + 1)
        count = min(most, int(rng.lognormvariate(3.2, 1.5)) + 1)
        queue = self._choose_queue(user, time)
        for proc in range(count):
            hours = min(LONGEST_HOURS, expected_hours * rng.lognormvariate(0, 0.9))
            needs = self._vary(usual_needs, user)
            if queue is self.too_large:
                needs = needs._replace(memory=TOO_MUCH_MEMORY)
            job = Job(
                user=user,
                cluster=cluster,
                proc=proc,
                queued=time,
                needs=needs,
                expected_hours=expected_hours,
                seconds=int(hours * HOUR) + 30,
            )
            queue.append(job)

    def _choose_queue(self, user, time):
        if time <= self.now - 2 * DAY:
            return user.queue
        draw = self.rng.random()
        if draw < HELD:
            return self.held
        if draw < HELD_OR_TOO_LARGE:
            return self.too_large
        return user.queue

    def _vary(self, needs, user):
        if not self._sizes_each_job(user):
            return needs
        memory = 50 * self.rng.randrange(-8, 9)
        disk = 1024 * self.rng.randrange(1000)
        return needs.plus(Resources(0, memory, disk))

    def _sizes_each_job(self, user):
        """Such users are spread evenly over the users' numbers, from the first on."""
        before = int(user.number * self.sizing_each_job + 0.9)
        with_this_user = int((user.number + 1) * self.sizing_each_job + 0.9)
        return with_this_user > before


def _usual_part_of_backlog(user):
    """A user who has this much of the backlog seldom submits more."""
    if user.cores > 1:
        return max(0.02, 0.6 * user.weight**0.5)
    return max(0.02, user.weight / 3)
