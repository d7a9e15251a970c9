"""Every view counts the same causes, on pools made at random."""

import json
from collections import Counter

import pytest
from hypothesis import given

from negotop.model.monitoring import Part, Vitals
from negotop.output.jsonlines import to_json
from negotop.output.metrics import Metrics
from negotop.past.sampling import samples_of
from negotop.pipeline.sources.simulated import examined
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from negotop.whatif.waits import asked_about
from tests.damage import RANDOM
from tests.diagnose.asking import ask
from tests.diagnose.test_properties import random_pool
from tests.recorded import explained, json_of


def stopped(jobs):
    """Without those that start: a simulated cycle has matched some of them already."""
    return {cause: count for cause, count in jobs.items() if count and cause != "next-cycle"}


def first_cycle(pool):
    [step] = run(Setup(pool), 1)
    return explained([examined(step.sample)])[0]


def counted(records):
    jobs = Counter()
    for record in records:
        jobs[record["cause"]] += record["jobs"]
    return jobs


def in_the_metrics(cycle):
    vitals = Vitals(parts={Part.LOG: True}, latest=cycle, counts_waiting=True)
    families = Metrics(lambda: vitals, 50).collect()
    [family] = (each for each in families if each.name == "negotop_waiting_jobs")
    return {sample.labels["cause"]: sample.value for sample in family.samples}


@given(RANDOM)
def test_the_table_why_when_usage_and_the_metrics_agree(random):
    pool = random_pool(random)
    cycle = first_cycle(pool)
    line = json.loads(to_json(cycle))
    samples = samples_of(cycle)
    assert stopped(in_the_metrics(cycle)) == stopped(counted(line["waiting"]))
    for row in line["submitters"]:
        name = row["name"]
        own = counted(each for each in line["waiting"] if each["submitter"] == name)
        causes = stopped(own)
        assert own.total() == row["waiting"]
        if not own:
            continue
        assert stopped(ask(name, pool).jobs) == causes
        assert stopped(Counter(each.cause for each in asked_about(name, pool).waits)) == causes
        if causes:
            assert causes[row["outcome"]] == max(causes.values())
            assert samples[name].short in (None, *causes)


@given(RANDOM)
def test_the_job_that_a_record_names_is_given_its_cause(random):
    pool = random_pool(random)
    for record in json.loads(to_json(first_cycle(pool)))["waiting"]:
        assert ask(f"{record['schedd']}#{record['job']}", pool).cause == record["cause"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("collector_restarted_a", "unknown"), ("behind_a_rematch_a", "rematch-loop")],
)
def test_what_a_log_adds_is_in_the_table_too(field, name, cause):
    words = ["NegotiatorLog", "--pool", "pool"]
    last = json_of("report", *words, cwd=field / name)[-1]
    [answer] = json_of("why", "alice", *words, cwd=field / name)
    assert counted(last["waiting"]) == answer["jobs"] and answer["cause"] == cause
