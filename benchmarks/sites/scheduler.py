"""A crude fair share: free cores go to whichever of a few random users holds the fewest."""

import heapq
import itertools
from operator import attrgetter

from benchmarks.sites.records import DAY, HOUR, WEEK

DAYS_PLAYED = 9
HISTORY = WEEK + 2 * HOUR
PRIORITY_HALFLIFE = DAY
TOP_UP_INTERVAL = 600
RETRY_INTERVAL = 60  # of a machine that has no job
USERS_TRIED = 4


class Scheduler:
    def __init__(self, site, workload, now):
        self.site = site
        self.rng = site.rng
        self.workload = workload
        self.now = now
        self.began = now - DAYS_PLAYED * DAY
        self.machines = site.first_machines(self.began)
        self.waiting_users = {}  # by the cores of their jobs
        self.events = []
        self.event_numbers = itertools.count()  # to order events of the same second

    def running_jobs(self):
        return [job for machine in self.machines for job in machine.jobs.values()]

    def play(self):
        """Plays up to the present. Yields each job of the history as it ends."""
        for machine in self.machines:
            self._visit_at(self.began + self.rng.randrange(DAY), machine)
        next_top_up = self.began
        while self.events[0][0] < self.now:
            time, _, machine, ending_slot = heapq.heappop(self.events)
            if time >= next_top_up:
                self._top_up(time)
                next_top_up = time + TOP_UP_INTERVAL
            if ending_slot:
                job = self._finish(machine, ending_slot)
                if time > self.now - HISTORY:
                    yield job
            self._fill(machine, time)
            if not machine.jobs:
                successor = self.site.successor(machine, time)
                self.machines[machine.number] = successor
                self._visit_at(time + RETRY_INTERVAL, successor)
        for job in self.running_jobs():
            self._charge(job, self.now)

    def _visit_at(self, time, machine, ending_slot=None):
        heapq.heappush(self.events, (time, next(self.event_numbers), machine, ending_slot))

    def _top_up(self, time):
        self.workload.top_up(time)
        waiting = [user for user in self.site.users if user.queue]
        for cores in self.site.backlogs:
            self.waiting_users[cores] = [user for user in waiting if user.cores == cores]

    def _fill(self, machine, time):
        while machine.free.cores and time < machine.retires:
            job = self._take_job(machine, time)
            if not job:
                return
            self._start(job, machine, time)

    def _take_job(self, machine, time):
        users = self.rng.choices(self.waiting_users[machine.job_cores], k=USERS_TRIED)
        for user in sorted(users, key=attrgetter("busy_cores")):
            if not user.queue:
                continue
            job = user.queue[0]
            if job.needs.fits_in(machine.free) and self.site.accepts(machine, job, time):
                return user.queue.popleft()
        return None

    def _start(self, job, machine, time):
        slot = next(number for number in itertools.count(1) if number not in machine.jobs)
        job.start = time
        job.end = min(time + job.seconds, machine.ends)
        job.slot_name = machine.slot_name(slot)
        job.user.busy_cores += job.needs.cores
        machine.jobs[slot] = job
        machine.free = machine.free.minus(job.needs)
        self._visit_at(job.end, machine, ending_slot=slot)

    def _finish(self, machine, slot):
        job = machine.jobs.pop(slot)
        machine.free = machine.free.plus(job.needs)
        job.user.busy_cores -= job.needs.cores
        self._charge(job, job.end)
        return job

    def _charge(self, job, until):
        """Adds the run to its user's present priority, and to the last week's core-hours."""
        cores = job.needs.cores
        job.user.real_priority += cores * (self._decay(until) - self._decay(job.start))
        since = max(job.start, self.now - WEEK)
        job.user.core_hours += cores * max(0, until - since) / HOUR

    def _decay(self, time):
        return 2 ** ((time - self.now) / PRIORITY_HALFLIFE)
