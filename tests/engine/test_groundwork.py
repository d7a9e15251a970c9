"""A cycle that takes over another's groundwork decides as it would have alone, with less work."""

from dataclasses import replace

import pytest

from negotop.engine.autoclusters import Autoclusters
from negotop.engine.cycle import negotiate
from negotop.sim.changes.apply import apply_changes
from tests.engine.pools import case
from tests.recorded import names_in

CHANGES = [
    "NEGOTIATOR_CONSIDER_PREEMPTION=false",
    "PREEMPTION_REQUIREMENTS=RemoteUserPrio > SubmitterUserPrio",
    "NEGOTIATOR_JOB_CONSTRAINT=ProcId > 0",
    "machines=+1",
]


def with_a_larger_job(pool):
    first = next(iter(pool.idle.values()))[0]
    larger = first._replace(ad={**first.ad, "requestmemory": "999999"})
    return replace(pool, jobs=tuple(larger if job is first else job for job in pool.jobs))


@pytest.mark.parametrize("name", names_in("cases")[::6])
def test_groundwork_changes_no_decision(cases, name):
    setup, _ = case(cases / name)
    changed = [apply_changes(setup, [change]).pool for change in CHANGES]
    groundwork = negotiate(setup.pool).groundwork
    for pool in (setup.pool, with_a_larger_job(setup.pool), *changed, setup.pool):
        alone, helped = negotiate(pool), negotiate(pool, groundwork=groundwork)
        assert (helped.cycle, helped.assignments) == (alone.cycle, alone.assignments)


def test_the_jobs_are_not_sorted_into_autoclusters_again(cases, monkeypatch):
    pool = case(cases / names_in("cases")[0])[0].pool
    groundwork = negotiate(pool).groundwork
    monkeypatch.delattr(Autoclusters, "of")
    assert negotiate(replace(pool), groundwork=groundwork).assignments
