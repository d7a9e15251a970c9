"""What holds of every answer, on pools made at random."""

from collections import Counter

from hypothesis import given

from negotop.classad import classads
from negotop.classad.classads import number
from negotop.diagnose.examination import examine
from negotop.engine.cycle import negotiate
from negotop.match.analysis import Analyst
from negotop.pool.slot_ads import is_working, machine_of
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from tests.damage import RANDOM
from tests.diagnose.asking import ask, pool_of
from tests.engine.test_invariants import scenario

MAY_START = {"next-cycle"}
ODD_MACHINES = """
    [[machines]]
    cpus = 4
    gpus = 1
    attributes = { Start = 'TARGET.RequestGPUs > 0 || TARGET.Owner == "bo"' }
    [[machines]]
    cpus = 8
    memory = 3000
"""
ODD_JOBS = ("cpus = 9", "gpus = 1", "memory = 2500", "memory = 17000", "requirements = 'Speed > 1'")


def random_pool(random):
    text = scenario(random)
    if random.random() < 0.3:
        text = text.replace("[config]", f"[config]\nMAX_JOBS_RUNNING = {random.randint(2, 9)}")
    text += ODD_MACHINES
    for asks in random.sample(ODD_JOBS, 2):
        text += (
            f"[[workloads]]\nsubmitter = 'cy'\ncount = 2\nat = {random.choice([0, 70])}\n{asks}\n"
        )
    return pool_of(text, random.randint(1, 3))


def started(pool):
    """By the simulator's own route, which `why` does not take."""
    cycle = next(run(Setup(pool, runtime=10**9))).sample.decision.cycle
    return {(start.submitter, start.job) for start in cycle.starts}


def some_jobs(random, pool):
    return random.sample(pool.jobs, min(3, len(pool.jobs)))


@given(RANDOM)
def test_a_job_that_the_engine_matches_is_given_no_cause_that_forbids_it(random):
    pool = random_pool(random)
    matched = [assignment.job for assignment in negotiate(pool).assignments]
    for job in random.sample(matched, min(3, len(matched))):
        assert ask(job.id, pool).cause in MAY_START


@given(RANDOM)
def test_a_job_is_said_to_start_exactly_if_it_would(random):
    pool = random_pool(random)
    matched = {(each.job.submitter, each.job.id) for each in negotiate(pool).assignments}
    starts = started(pool) | matched
    for job in some_jobs(random, pool):
        answer = ask(job.id, pool)
        assert (answer.cause == "next-cycle") == ((job.submitter, job.id) in starts)
        assert answer.cause != "unknown"
        assert sum(answer.machines.values()) == len(set(map(machine_of, pool.slots)))
        if answer.cause in ("never-fits", "refused"):
            assert not any(classads.fit(job.ad, slot, pool.now) for slot in pool.slots)


@given(RANDOM)
def test_every_remedy_helps(random):
    pool = random_pool(random)
    before = started(pool)
    for job in some_jobs(random, pool):
        for remedy in ask(job.id, pool).remedies:
            if remedy.change:
                after = started(apply_changes(Setup(pool), [remedy.change]).pool)
                assert (job.submitter, job.id) in after - before
    for job in some_jobs(random, pool)[:1]:
        for remedy in ask(job.submitter, pool).remedies:
            after = started(apply_changes(Setup(pool), [remedy.change]).pool)
            old, new = (Counter(who for who, _ in starts) for starts in (before, after))
            assert new[job.submitter] > old[job.submitter]


@given(RANDOM)
def test_every_core_gpu_and_megabyte_is_counted_once(random):
    pool = random_pool(random)
    capacity = examine(negotiate(pool).cycle, Analyst(pool)).capacity
    for use, name in (
        (capacity.cores, "cpus"),
        (capacity.gpus, "gpus"),
        (capacity.memory, "memory"),
    ):
        assert use.total == sum(number(slot, name) for slot in pool.slots)
        assert use.running == sum(number(slot, name) for slot in pool.slots if is_working(slot))
        assert all(amount > 0 for amount in use.idle.values())
    assert sum(capacity.running.values()) == capacity.cores.running
