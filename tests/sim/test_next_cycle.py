"""One what-if leaves no trace in the next, although they share what they can."""

from dataclasses import replace

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.whatif.experiments import Experimenter
from negotop.whatif.next_cycle import NextCycle
from tests.recorded import names_in
from tests.sim.running import jobs, machines, setup_of


@pytest.mark.parametrize("name", names_in("sites")[::6])
def test_each_answer_is_that_of_a_fresh_start(sites, name):
    setup = Setup(load_snapshot(sites / name / "pool"))
    cycle = NextCycle(setup)
    for change in (
        "NEGOTIATOR_SLOT_CONSTRAINT=false",
        f"factor:{setup.pool.submitters[0].name}=1",
        "START=false",
        "NEGOTIATOR_DEPTH_FIRST=true",
    ):
        changed = apply_changes(setup, [change])
        assert cycle.of(changed) == NextCycle(changed).unchanged, change


def test_a_pool_that_is_read_again_gets_a_new_baseline():
    small = setup_of(machines("cpus = 2\npartitionable = false", 3) + jobs("ann", 9))
    smaller = replace(small, pool=replace(small.pool, slots=small.pool.slots[:1]))
    pools = iter([small, smaller])
    experimenter = Experimenter(lambda _: next(pools))
    answers = [experimenter.run(["factor:ann=1"], 1, lambda done: None) for _ in range(2)]
    assert [each.rows[0].before[0].matched for each in answers] == [6, 1]
