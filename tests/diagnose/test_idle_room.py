"""Pools of HTCondor 25.14 in which jobs wait beside idle cores."""

from dataclasses import replace

import pytest

from negotop.classad.classads import number
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.slot_ads import running_calendar
from tests.diagnose.asking import ask, text_of
from tests.recorded import negotop
from tests.snapshots import Snapshot


@pytest.mark.parametrize(
    ("name", "job", "cause", "said"),
    [
        ("full_schedd", "2.0", "schedd-limit", "MAX_JOBS_RUNNING"),
        ("full_schedd", "4.0", "schedd-limit", "MAX_JOBS_RUNNING"),
        ("backlog", "2.0", "schedd-limit", "match nothing, such as 1.0"),
        ("one_match_a_cycle", "3.0", "next-cycle", "A cycle has passed"),
        ("no_swap", "1.0", "overdue", "slot1@cm.example.org"),
        ("no_swap", "2.0", "overdue", "slot1@cm.example.org"),
        ("clock_min", "1.0", "deferred", "in 37 s"),
        ("clock_min", "2.0", "deferred", "in 37 s"),
        ("start_delay", "1.0", "running", "is running on slot1_1"),
        ("start_delay", "1.5", "running", "has yet to start it"),
        ("parallel_order", "4.0", "queued", "job 3.0 comes first"),
    ],
)
def test_what_really_stops_a_job_is_named(idle_room, name, job, cause, said):
    answer = ask(job, load_snapshot(idle_room / name / "pool"))
    assert answer.cause == cause
    assert said in text_of(answer)


def test_room_under_a_concurrency_limit_may_be_new(idle_room, tmp_path):
    pool = Snapshot(idle_room / "no_swap", tmp_path)
    pool.replace("jobs.ads", "^(?=procid = )", 'concurrencylimits = "licence"\n')
    assert ask("2.0", load_snapshot(pool.folder)).cause != "overdue"


def with_a_running_job(pool, owner, started):
    like = next(job for job in pool.jobs if job.submitter.startswith(owner))
    ad = {**like.ad, "jobstatus": "2", "enteredcurrentstatus": str(started), "clusterid": "9"}
    return replace(pool, jobs=(*pool.jobs, like._replace(id="9.0", ad=ad)))


def test_a_submitter_that_has_just_started_a_job_may_have_used_its_turn(idle_room):
    pool = load_snapshot(idle_room / "no_swap" / "pool")
    heard = tuple({**slot, "lastheardfrom": str(pool.now)} for slot in pool.slots)
    pool = replace(pool, slots=heard)
    assert ask("2.0", with_a_running_job(pool, "bob", pool.now - 600)).cause == "overdue"
    assert ask("2.0", with_a_running_job(pool, "bob", pool.now - 1)).cause == "next-cycle"


def test_slots_that_are_older_than_the_last_start_prove_nothing(idle_room):
    pool = load_snapshot(idle_room / "no_swap" / "pool")
    heard = tuple({**slot, "lastheardfrom": str(pool.now - 30)} for slot in pool.slots)
    pool = with_a_running_job(replace(pool, slots=heard), "alice", pool.now - 1)
    assert ask("2.0", pool).cause == "next-cycle"


def test_a_forecast_runs_the_machines_clocks(idle_room):
    done = negotop("when", "2.0", "--pool", idle_room / "clock_min" / "pool")
    assert "should start in about 1 min" in done.stdout


def test_saturday_night_turns_into_sunday():
    slot = {"clockmin": "1439", "clockday": "6", "mycurrenttime": "6030"}
    calendar = running_calendar(slot, 6040)
    assert [number(calendar, name, now=6059) for name in calendar] == [1439, 6]
    assert [number(calendar, name, now=6060) for name in calendar] == [0, 0]
