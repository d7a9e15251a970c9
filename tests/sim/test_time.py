"""Each thing that happens between cycles, on the smallest pool that shows it."""

from dataclasses import replace
from itertools import pairwise

import pytest

from negotop.classad.classads import number
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.slot_ads import is_draining
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from tests.sim.running import config, first_start, jobs, machines, setup_of, stints_of

ONE_SLOT = machines("cpus = 1\npartitionable = false")
BO_IS_BETTER = "[[submitters]]\nname = 'bo'\nfactor = 1\n"


@pytest.mark.parametrize(("worklife", "reused"), [(1200, 3), (400, 1), (0, 0), (-1, 11)])
def test_a_claim_is_reused_until_its_worklife_is_over(worklife, reused):
    policy = config(CLAIM_WORKLIFE=worklife) + BO_IS_BETTER
    queues = jobs("ann", 12, "runtime = 310") + jobs("bo", 1, "at = 30")
    stints = stints_of(setup_of(policy + ONE_SLOT + queues), 80)
    assert [stint.submitter for stint in stints].index("bo") == 1 + reused


@pytest.mark.parametrize(("worklife", "reused"), [("400", 1), ("ifThenElse(Cpus > 1, 9999, 0)", 0)])
def test_a_machines_own_worklife_counts_and_may_be_an_expression(worklife, reused):
    slot = machines(
        f"cpus = 1\npartitionable = false\nattributes = {{ CLAIM_WORKLIFE = '{worklife}' }}"
    )
    queues = jobs("ann", 12, "runtime = 310") + jobs("bo", 1, "at = 30")
    stints = stints_of(setup_of(BO_IS_BETTER + slot + queues), 80)
    assert [stint.submitter for stint in stints].index("bo") == 1 + reused


@pytest.mark.parametrize(
    ("first", "second", "is_reused"),
    [("a", "a", True), ("a", "b", False), ("", "a", False), ("a", "", False)],
)
def test_a_claim_is_reused_only_for_the_same_concurrency_limits(first, second, is_reused):
    def job(limit):
        attributes = f"attributes = {{ ConcurrencyLimits = '\"{limit}\"' }}" if limit else ""
        return jobs("ann", 1, f"runtime = 100\n{attributes}")

    earlier, later = stints_of(setup_of(ONE_SLOT + job(first) + job(second)), 5)
    assert (later.start == earlier.end) == is_reused


def test_a_match_takes_time_to_start_and_a_reused_claim_none():
    first, second = stints_of(setup_of(ONE_SLOT + jobs("ann", 2, "runtime = 100")), 5)
    assert 1 <= first.start <= 3
    assert second.start == first.end


@pytest.mark.parametrize(("runtime", "cycle"), [(110, 120), (117, 180)])
def test_the_collector_hears_late_of_a_freed_slot(runtime, cycle):
    queues = jobs("ann", 1, f"runtime = {runtime}") + jobs("bo", 1)
    assert first_start(stints_of(setup_of(ONE_SLOT + queues), 5), "bo") - cycle in (1, 2, 3)


@pytest.mark.parametrize(("version", "is_heard_at_once"), [("25.0", True), ("25.14", False)])
def test_a_new_submitter_waits_for_its_schedds_next_ad(version, is_heard_at_once):
    queues = jobs("ann", 1, "cpus = 99") + jobs("bo", 1, "at = 90")
    text = f"version = '{version}'\n{config(SCHEDD_INTERVAL=3000)}{machines()}{queues}"
    start = first_start(stints_of(setup_of(text), 60), "bo")
    assert start < 95 if is_heard_at_once else 120 < start < 3100


def preempting(runtime, early, own="", vacate=0):
    policy = config(PREEMPTION_REQUIREMENTS="true", NEGOTIATOR_CONSIDER_EARLY_PREEMPTION=early)
    times = f"MaxJobRetirementTime = 930, MachineMaxVacateTime = {vacate}"
    slot = machines(f"cpus = 1\npartitionable = false\nattributes = {{ {times} }}")
    queues = jobs("ann", 1, f"runtime = {runtime}\n{own}") + jobs("bo", 1, "at = 100\nruntime = 60")
    return stints_of(setup_of(policy + BO_IS_BETTER + slot + queues), 70)


@pytest.mark.parametrize(("early", "soonest", "latest"), [(True, 930, 931), (False, 930, 990)])
def test_a_job_is_evicted_only_after_its_retirement_and_then_runs_again(early, soonest, latest):
    evicted, newcomer, again = preempting(2000, early)
    assert evicted.evicted and soonest <= evicted.end - evicted.start <= latest
    assert newcomer.submitter == "bo" and newcomer.start - evicted.end <= 3
    assert (again.submitter, again.end - again.start, again.evicted) == ("ann", 2000, False)


@pytest.mark.parametrize(
    ("own", "ran"), [("", 330), ("attributes = { JobMaxVacateTime = 30 }", 900)]
)
def test_a_job_is_told_to_go_in_time_to_vacate_before_its_retirement_ends(own, ran):
    evicted, *_ = preempting(2000, True, own, vacate=600)
    assert evicted.evicted and evicted.end - evicted.start == ran


def test_a_job_that_checkpoints_resumes_where_it_was():
    evicted, _, again = preempting(2000, True, "attributes = { SuccessCheckpointExitCode = 85 }")
    assert evicted.evicted and not evicted.lost
    assert (evicted.end - evicted.start) + (again.end - again.start) == 2000


def test_a_retiring_job_that_ends_hands_its_slot_over_at_once():
    finished, newcomer = preempting(500, early=True)
    assert not finished.evicted and newcomer.start - finished.end < 10


def test_a_job_may_ask_for_less_retirement():
    evicted, *_ = preempting(2000, True, "attributes = { MaxJobRetirementTime = 300 }")
    assert evicted.end - evicted.start == 300


def test_a_snapshots_running_job_goes_back_to_the_queue(tickets):
    setup = Setup(load_snapshot(tickets / "rank/pool"), runtime=600)
    stints = stints_of(replace(setup, until=setup.pool.now + 3000))
    bobs = [stint for stint in stints if stint.submitter == "bob"]
    assert [stint.evicted for stint in bobs] == [True, True, False, False]
    assert {stint.end - stint.start for stint in stints if stint.submitter == "alice"} == {600}


def test_the_jobs_of_a_snapshots_first_cycle_run_their_time(field):
    setup = Setup(load_snapshot(field / "one_start_per_cycle/pool"), runtime=600)
    stints = [
        each for each in stints_of(replace(setup, until=setup.begins + 999)) if each.start > 0
    ]
    assert stints[0].start < 5 and stints[0].end - stints[0].start == 600


@pytest.mark.parametrize(
    ("limit", "most_idle", "most_running"),
    [("JobMaterializeMaxIdle = 3", 3, 8), ("JobMaterializeLimit = 2", 2, 2)],
)
def test_a_job_factory_makes_jobs_as_its_limit_allows(limit, most_idle, most_running):
    setup = setup_of(machines() + jobs("ann", 30, f"runtime = 200\nattributes = {{ {limit} }}"))
    steps = list(run(setup, 70))
    assert max(len(step.sample.pool.jobs) for step in steps) == most_idle
    assert max(len(step.sample.pool.slots) - 1 for step in steps) == most_running
    assert sum(len(step.brief.starts) for step in steps) == 30


def test_a_drain_lets_every_job_run_until_the_last_retirement_is_over(days):
    """Less the ten minutes that it has to vacate."""
    pool = load_snapshot(days / "preempt-1/hour-04")
    changes = ["MAXJOBRETIREMENTTIME=7200", "PREEMPTION_REQUIREMENTS=false", "drain=node01"]
    setup = apply_changes(Setup(pool, runtime=10**7), changes)
    slots = [slot for slot in setup.pool.slots if is_draining(slot) and "jobstart" in slot]
    last = max(number(slot, "jobstart") for slot in slots) + 7200 - 600 - pool.now
    assert [stint.end for stint in stints_of(setup, 130) if stint.evicted] == [last] * len(slots)


def crowded(**defrag):
    policy = config(NEGOTIATOR_CONSIDER_PREEMPTION="false", **defrag)
    slots = machines("attributes = { MaxJobRetirementTime = 9999 }", 4)
    small = jobs("ann", 400, "runtime = ['10m', '40m']")
    return policy + BO_IS_BETTER + slots + small + jobs("bo", 9, "cpus = 6\nat = 60")


def drains_of(text, cycles=200):
    """The machines that are draining in each cycle."""
    steps = run(setup_of(text), cycles)
    return [
        {slot["machine"] for slot in filter(is_draining, step.sample.pool.slots)} for step in steps
    ]


def test_defrag_makes_room_for_a_large_job_and_evicts_nobody():
    assert first_start(stints_of(setup_of(crowded()), 150), "bo") is None
    stints = stints_of(setup_of(crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=1)), 150)
    assert first_start(stints, "bo") < 3600
    assert not any(stint.evicted for stint in stints)


@pytest.mark.parametrize(
    ("knobs", "most"),
    [
        ({}, 2),
        ({"DEFRAG_MAX_CONCURRENT_DRAINING": 1}, 2),  # as in the real one, it only stops the next
        ({"DEFRAG_MAX_CONCURRENT_DRAINING": 0}, 0),
        ({"DEFRAG_MAX_WHOLE_MACHINES": 0}, 0),
        ({"DEFRAG_REQUIREMENTS": 'Machine == "node02.example.org"'}, 1),
    ],
)
def test_defrag_keeps_to_its_limits(knobs, most):
    drains = drains_of(crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=2, **knobs), 130)
    assert max(map(len, drains)) == most


def test_defrag_begins_its_hourly_drains_in_the_first_poll_of_the_hour():
    drains = drains_of(crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=1))
    begun = [minute for minute, (old, new) in enumerate(pairwise(drains), 1) if new - old]
    assert len(begun) >= 3 and all(minute % 60 <= 11 for minute in begun)


def test_defrag_gives_a_machine_back_once_it_is_whole_enough():
    minutes = [
        sum(map(len, drains_of(crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=1, **knobs))))
        for knobs in ({}, {"DEFRAG_WHOLE_MACHINE_EXPR": "Cpus >= 2"})
    ]
    assert 0 < minutes[1] < 0.7 * minutes[0]


def test_defrag_drains_the_machine_that_would_lose_least():
    slots = "".join(
        machines(f"cpus = {cores}\nattributes = {{ MaxJobRetirementTime = 9999 }}")
        for cores in (8, 2, 4)
    )
    text = config(DEFRAG_DRAINING_MACHINES_PER_HOUR=1) + slots + jobs("ann", 14, "runtime = '2h'")
    assert next(filter(None, drains_of(text, 80))) == {'"node02.example.org"'}


def test_a_machine_that_has_drained_goes_back_into_use_by_itself():
    text = crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=1, DEFRAG_CANCEL_REQUIREMENTS="false")
    assert first_start(stints_of(setup_of(text), 100), "bo")


def test_a_quick_drain_evicts_at_once():
    text = crowded(DEFRAG_DRAINING_MACHINES_PER_HOUR=1, DEFRAG_DRAINING_SCHEDULE="quick")
    assert any(stint.evicted for stint in stints_of(setup_of(text), 80))


@pytest.mark.parametrize(("count", "is_each_a_sample"), [(2, True), (1000, False)])
def test_of_a_long_run_on_a_large_pool_only_some_cycles_are_samples(count, is_each_a_sample):
    steps = list(run(setup_of(machines(count=count) + jobs("ann", 1, "at = 90")), 60, samples=0))
    assert steps[-1].sample and all(step.sample for step in steps) == is_each_a_sample
