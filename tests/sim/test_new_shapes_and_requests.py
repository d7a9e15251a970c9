"""Machines of a new shape, another request, and quota that moves."""

from collections import Counter

import pytest

from negotop.classad.classads import number
from negotop.errors import NegotopError
from negotop.pool.slot_ads import machine_of
from negotop.sim.changes.apply import apply_changes
from tests.sim.running import config, jobs, machines, replay_of, setup_of, stints_of

GROUPS = (
    config(
        GROUP_NAMES="a, b, b.c",
        GROUP_QUOTA_DYNAMIC_a=0.25,
        GROUP_QUOTA_DYNAMIC_b=0.75,
    )
    + machines("cpus = 20\npartitionable = false")
    + jobs("a.ann", 40)
    + jobs("b.bo", 40)
)


def started(scenario, *changes):
    return Counter(stint.submitter for stint in stints_of(setup_of(scenario, *changes), 3))


def test_a_new_shape_runs_what_no_machine_could():
    scenario = machines() + jobs("ann", 9, "cpus = 32\nmemory = 200000")
    assert not started(scenario, "machines=+2")
    assert started(scenario, "machines=+2:cpus=64,memory=512G") == {"ann": 4}
    assert started(scenario, "machines=+2:cpus=64,memory=256G") == {"ann": 2}


def test_memory_that_a_shape_does_not_give_grows_with_its_cores():
    slots = setup_of(machines() + jobs("ann"), "machines=+1:cpus=64").pool.slots
    [new] = (slot for slot in slots if machine_of(slot).startswith("new"))
    assert (number(new, "cpus"), number(new, "memory")) == (64, 64 * 2048)


def test_a_shape_brings_gpus_to_a_pool_that_has_none():
    scenario = machines() + jobs("ann", 9, "gpus = 1")
    assert started(scenario, "machines=+1:cpus=8,gpus=3") == {"ann": 3}


@pytest.mark.parametrize("typed", ["memory=2G", "memory=2048", "Request_Memory = 2 GB"])
def test_a_smaller_request_lets_more_jobs_run(typed):
    scenario = machines() + jobs("ann", 20, "memory = 8192")
    assert started(scenario) == {"ann": 2}
    assert started(scenario, f"request:ann:{typed}") == {"ann": 8}


def test_a_request_reaches_the_jobs_of_a_replay(days):
    setup = apply_changes(replay_of(days / "scarce-1", 2, 4), ["request:alice:memory=9T"])
    submitters = {stint.submitter for stint in stints_of(setup) if stint.start > 0}
    assert "bob" in submitters and "alice" not in submitters


def test_quota_that_one_group_gives_the_other_gets():
    assert started(GROUPS) == {"a.ann": 5, "b.bo": 15}
    assert started(GROUPS, "move:b:a=0.25") == {"a.ann": 10, "b.bo": 10}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("move:a:b=0.5", "a has 0.25 to give"),
        ("move:a:b.c=0.1", "two groups of one parent"),
        ("move:a:x=0.1", "no group is x"),
        ("move:a=0.1", "names two groups"),
        ("request:ann:memroy=1G", "`memroy` is no resource.*memory"),
        ("request:ann:memory=lots", "a size such as 500M"),
        ("machines=+2:cpus=0", "cpus must be a whole number, 1 or more"),
        ("machines=+2:cpus=1.5", "cpus must be a whole number"),
    ],
)
def test_a_bad_change_names_its_fault(change, message):
    with pytest.raises(NegotopError, match=message):
        setup_of(GROUPS, change)
