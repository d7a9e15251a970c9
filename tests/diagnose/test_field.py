"""Situations from real sites. What an answer must and must not say is model-labelled."""

import json
import re

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from tests.diagnose.asking import ask
from tests.recorded import names_in, negotop


@pytest.mark.parametrize("name", names_in("field"))
def test_a_situation(field, name):
    case = json.loads((field / name / "case.json").read_text())
    done = negotop(*case["command"], cwd=field / name)
    assert done.returncode == (2 if name == "what_if_misspelt_attribute" else 0), done.stderr
    said = done.stdout + done.stderr
    assert [pattern for pattern in case["must"] if not re.search(pattern, said)] == []
    assert [pattern for pattern in case["must_not"] if re.search(pattern, said)] == []


@pytest.mark.parametrize(
    ("name", "job", "cause", "basis"),
    [
        ("another_jobs_cause", "13.3", "busy", "inferred"),
        ("another_jobs_cause", "18.0", "never-fits", "inferred"),
        ("broken_slot", "1.0", "broken", "inferred"),
        ("dagman_idle", "6.0", "not-negotiated", "inferred"),
        ("deferred", "1.0", "deferred", "inferred"),
        ("draining", "2.0", "draining", "inferred"),
        ("empty_pool", "1.0", "no-machines", "inferred"),
        ("invented_match", "1.0", "cooling-down", "inferred"),
        ("mixed_start", "1.0", "refused", "inferred"),
        ("offline_slots", "1.0", "offline", "inferred"),
        ("one_start_per_cycle", "1.1", "next-cycle", "simulated"),
        ("one_start_per_cycle", "1.2", "queued", "simulated"),
        ("schedd_full", "1.1", "schedd-limit", "inferred"),
        ("slot_constraint", "1.0", "excluded", "inferred"),
        ("submitter_barred", "1.0", "excluded", "inferred"),
        ("user_cap_why", "1.2", "ceiling", "simulated"),
    ],
)
def test_the_gate_that_stops_a_job(field, name, job, cause, basis):
    answer = ask(job, load_snapshot(field / name / "pool"))
    assert (answer.cause, answer.basis) == (cause, basis)


@pytest.mark.parametrize("day", ["defrag-1", "preempt-1", "scarce-1"])
def test_no_job_that_later_ran_is_told_that_it_cannot(days, day):
    pool = load_snapshot(days / day / "hour-04")
    real = json.loads((days / day / "expected.json").read_text())["jobs"]
    last_to_run = [
        [job for job in jobs if real[job.id]["runs"]][-1:] for jobs in pool.idle.values()
    ]
    causes = {ask(job.id, pool).cause for jobs in last_to_run for job in jobs}
    assert causes and causes.isdisjoint({"never-fits", "refused", "unknown"})
