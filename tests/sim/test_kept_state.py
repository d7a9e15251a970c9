"""A cycle that keeps its slots, queues and verdicts decides as one that begins from nothing."""

from dataclasses import replace

import pytest
from hypothesis import given

from benchmarks.sites.snapshot import make_site
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.world import World
from tests.damage import RANDOM
from tests.engine.test_invariants import scenario
from tests.recorded import names_in
from tests.sim.running import config, jobs, machines, replay_of, setup_of, with_its_history

NOW = 1_800_000_000
STARTS = (
    "true",
    "TARGET.RequestMemory >= 1500",
    "TARGET.RequestCpus < 4",
    "TARGET.RequestMemory * 2 < Memory",
    "time() % 300 < 150",
    "SubmitterUserResourcesInUse < 5 || SubmitterUserResourcesInUse =?= undefined",
    "TARGET.ProcId != 0",
    'TARGET.Owner != "ann" || Cpus > 2',
)
KNOBS = {
    "CONDOR_VERSION": ("23.9.6", "25.14.1"),
    "MAX_CONCURRENT_UPLOADS_PER_USER": (1, 3, 20),
    "MAX_JOBS_RUNNING": (6, 1000, 1000),
    "NEGOTIATOR_CONSIDER_PREEMPTION": ("true", "false"),
    "NEGOTIATOR_DEPTH_FIRST": ("true", "false"),
    "NEGOTIATOR_MATCHLIST_CACHING": ("true", "false"),
    "CLAIM_PARTITIONABLE_LEFTOVERS": ("true", "false"),
    "CLAIM_WORKLIFE": (0, 200),
    "NEGOTIATOR_SLOT_CONSTRAINT": ("", "", "Cpus != 3", "time() % 240 < 120"),
    "NEGOTIATOR_JOB_CONSTRAINT": ("", "", "RequestMemory != 900"),
}


def matches(assignments):
    return [(each.job.schedd, each.job.id, each.slot, each.evicts) for each in assignments]


def assert_the_same(setup, cycles):
    """Returns how many jobs started."""
    kept, afresh = World(setup), World(setup)
    started = 0
    for _ in range(cycles):
        brief, (decision, _) = kept.cycle_in_brief(), afresh.cycle()
        assert matches(brief.assignments) == matches(decision.assignments)
        assert tuple(brief.starts) == decision.cycle.starts
        started += len(brief.starts)
    return started


def sized_one_by_one(random):
    text = config(**{knob: random.choice(values) for knob, values in KNOBS.items()})
    for _ in range(random.randint(1, 3)):
        shape = f"cpus = {random.choice([4, 8])}\nmemory = {random.choice([4000, 9000])}"
        text += machines(
            f"{shape}\nattributes = {{ Start = '{random.choice(STARTS)}' }}", random.randint(1, 2)
        )
    for _ in range(random.randint(5, 25)):
        size = f"cpus = {random.choice([1, 1, 2, 4])}\nmemory = {300 * random.randint(1, 14)}"
        times = f"at = {random.choice([0, 0, 100, 400])}\nruntime = [60, 500]"
        text += jobs(
            random.choice(["ann", "bo", "cy"]), random.choice([1, 1, 4]), f"{size}\n{times}"
        )
    return text


@given(RANDOM)
def test_with_groups_limits_and_preemption(random):
    assert_the_same(setup_of(scenario(random)), 8)


@given(RANDOM)
def test_with_jobs_that_are_sized_one_by_one(random):
    assert_the_same(setup_of(sized_one_by_one(random)), 15)


def test_when_slots_change_while_no_job_waits():
    first = "".join(jobs("ann", 1, f"cpus = 5\nruntime = {n}") for n in (9999, 200, 300))
    assert (
        assert_the_same(
            setup_of(machines(count=3) + first + jobs("bo", 24, "at = 600\ncpus = 4")), 15
        )
        == 7
    )


@pytest.mark.parametrize("name", names_in("cases")[::3])
def test_on_the_pools_that_a_real_negotiator_decided(cases, name):
    assert_the_same(Setup(load_snapshot(cases / name / "pool"), runtime=200, is_forecast=True), 5)


@pytest.mark.parametrize("name", names_in("sites")[::2])
def test_under_real_sites_policies(sites, name):
    assert_the_same(Setup(load_snapshot(sites / name / "pool"), runtime=200, is_forecast=True), 5)


@pytest.mark.parametrize("day", ["defrag-1", "preempt-1", "scarce-1", "pilots-3"])
def test_on_a_real_day(days, day):
    assert assert_the_same(replay_of(days / day, 3, 5), 60)


@pytest.mark.parametrize(("name", "size"), [("campus", 0.012), ("pilots", 0.003)])
def test_on_a_full_site(tmp_path, name, size):
    make_site(name, tmp_path / "pool", size=size, seed=2, now=NOW)
    setup = with_its_history(tmp_path, "pool", "pool/history.ads")
    replay = replace(setup, since=NOW - 6 * 3600, until=NOW)
    assert assert_the_same(replay, 30)
    assert assert_the_same(apply_changes(setup, ["CONDOR_VERSION=23.9.6"]), 30)


@pytest.mark.parametrize("start", ["time() % 600 > 400", "CurrentTime % 600 > 400"])
def test_when_only_the_time_changes(start):
    pool = machines(f"attributes = {{ Start = '{start}' }}")
    assert assert_the_same(setup_of(pool + jobs("ann", 1, "at = 600")), 25) == 1


def test_when_a_job_comes_to_a_pool_that_could_match_nothing():
    queue = jobs("ann", 1, "cpus = 999") + jobs("bo", 1, "at = 300")
    assert assert_the_same(setup_of(machines() + queue), 10) == 1
