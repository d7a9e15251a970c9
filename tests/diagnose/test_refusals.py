"""The units that refuse a job are worked out late, for one job of each kind."""

from dataclasses import replace

import pytest

from negotop.match.analysis import Analyst
from negotop.model.names import DEDICATED
from negotop.pool.jobs import Job
from tests.diagnose.asking import ask, pool_of, text_of
from tests.sim.running import jobs, machines

TAKES_ALL = {"name": '"slot1@a"', "requirements": "true", "dedicatedscheduler": f'"{DEDICATED}s"'}
REFUSES_ALL = {
    **TAKES_ALL,
    "name": '"slot1@b"',
    "requirements": "false && WithinResourceLimits",
    "withinresourcelimits": "TARGET.RequestTapes =!= 2",
}


def analyst_and_job():
    pool = pool_of(machines() + jobs("alice"))
    job = Job("1.0", "alice", pool.jobs[0].schedd, {"requirements": "true"})
    return Analyst(replace(pool, slots=(TAKES_ALL, REFUSES_ALL))), job


def test_jobs_that_only_a_size_check_tells_apart_are_of_two_kinds():
    analyst, job = analyst_and_job()
    larger = job._replace(ad={**job.ad, "requesttapes": "2"})
    assert analyst.fit(job) is not analyst.fit(larger)
    assert analyst.refusing(job)
    assert not analyst.refusing(larger)


def test_no_unit_refuses_a_job_that_the_pool_is_too_small_for():
    analyst, job = analyst_and_job()
    narrow = job._replace(submitter=f"{DEDICATED}s")
    assert analyst.refusing(narrow)
    assert not analyst.refusing(narrow._replace(ad={**job.ad, "maxhosts": "2"}))


@pytest.mark.parametrize("start", ["false", "KeyboardIdle > 900 && false"])
def test_a_start_that_is_false_is_called_so(start):
    closed = machines(f"attributes = {{ Start = '{start}', KeyboardIdle = 9999 }}")
    pool = pool_of(closed + jobs("alice"))
    assert all("START is false" in text_of(ask(name, pool)) for name in ("1.0", "node01"))
