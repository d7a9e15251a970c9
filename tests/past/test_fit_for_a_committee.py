"""Histories that a simple sum gets wrong."""

import shutil

import pytest

from negotop.model.observed import Account
from negotop.past.life import life_of
from negotop.past.terms import Allowance, Terms
from tests.past.making import DAY, HOUR, T0, job, save, text_of, usage
from tests.recorded import json_of, negotop


def replayed_core_hours(pool, hours):
    cycles = json_of("sim", pool, "--since", "2026-12-01", "--until", f"+{hours}h")
    return sum(each["running"] for cycle in cycles for each in cycle["submitters"]) / 60


def test_a_schedd_with_a_shorter_history_is_named_and_cheats_nobody(tmp_path):
    anns = [job("ann", 9 + n, n, 1) for n in range(7 * 24)]
    bobs = [job("bob", 9 + n, n, 1, schedd="ap2") for n in range(6 * 24, 7 * 24)]
    pool = save(tmp_path, anns + bobs)
    rows = usage(pool)
    assert rows["ann"]["used"] == rows["bob"]["used"] == 23
    assert rows["ann"]["covered"] == pytest.approx(1 / 7, abs=0.01)
    assert "the history of ap2 lacks the jobs that ended" in negotop("usage", pool).stdout


def test_a_job_that_was_once_held_still_waited(tmp_path):
    held = {"NumHolds": 1, "LastHoldReasonCode": 13}
    pool = save(tmp_path, [job("ann", 1 + n, n // 2, 1, queued=0, **held) for n in range(8)])
    ann = usage(pool)["ann"]
    assert (ann["used"], ann["wanted"], ann["due"]) == (8, 20, 20)
    assert "the time on hold is not known" in " ".join(negotop("usage", pool).stdout.split())


@pytest.mark.parametrize(
    ("tries", "counted", "code", "told"),
    [
        (1, 3, 3, "once"),
        (1, 3, 47, "once"),
        (2, 4, 26, "twice"),
        (1, 6, 3, "4 times"),
        (1, 3, 13, "3 times"),
    ],
)
def test_a_hold_that_the_shadow_counted_again_is_one_hold(tmp_path, tries, counted, code, told):
    held = {"NumShadowStarts": tries, "NumHolds": counted, "LastHoldReasonCode": code}
    answer = negotop("why", "1.0", save(tmp_path, [job("ann", 1, 4, 1, queued=0, **held)])).stdout
    assert f"was held {told}" in " ".join(answer.split())


def test_a_job_that_was_never_released_has_been_held_once():
    held = {"jobstatus": "5", "numshadowstarts": "1", "numholds": "7", "holdreasoncode": "34"}
    assert life_of(held).holds() == 1
    assert life_of(held | {"lastholdreasoncode": "34"}).holds() == 7


def test_time_on_hold_is_no_wait_once_the_events_date_it(tmp_path):
    pool = save(tmp_path, [job("ann", 1, 4, 1, queued=0, NumHolds=1, LastHoldReasonCode=1)])
    events = [("012", "01", "Job was held."), ("013", "03", "Job was released.")]
    lines = (
        f"{code} (001.000.000) 2026-12-01 {at}:00:00 {text}\n...\n" for code, at, text in events
    )
    (tmp_path / "events").write_text("".join(lines))
    assert usage(pool, "--events", tmp_path / "events")["ann"]["wanted"] == 3


def test_a_quota_that_was_raised_today_does_not_raise_last_weeks_due(days, tmp_path):
    day = days / "defrag-1"
    pool = shutil.copytree(day / "hour-08", tmp_path / "pool")
    quotas = {"astro": 0.8, "bio": 0.1, "chem": 0.1}
    with (pool / "config").open("a") as config:
        config.writelines(f"GROUP_QUOTA_DYNAMIC_group_{k} = {v}\n" for k, v in quotas.items())
    words = [pool, day / "history", "--since", "10:15", "--until", "15:15"]
    then, today = usage(day / "NegotiatorLog", *words)["group_astro"], usage(*words)["group_astro"]
    assert (then["due_by"], then["due"]) == ("then", pytest.approx(0.5 * 80 * 5, rel=0.03))
    assert today["due_by"] == "today" and today["due"] > 1.4 * then["due"]
    assert "due (by today's)" in negotop("usage", *words).stdout


@pytest.mark.parametrize(("committed", "lost", "replayed"), [(4, 0, 32), (1, 24, 8)])
def test_a_checkpoint_keeps_the_work_of_an_evicted_job(tmp_path, committed, lost, replayed):
    twice = {"NumShadowStarts": 2, "NumJobStarts": 2, "JobStartDate": T0}
    twice |= {"RemoteWallClockTime": 4 * HOUR, "CommittedTime": committed * HOUR}
    pool = save(tmp_path, [job("ann", 1 + n, 3.5, 1, queued=0, **twice) for n in range(8)])
    ann = usage(pool)["ann"]
    assert (ann["used"], ann["evicted"], ann["lost"]) == (32, 8, lost)
    assert replayed_core_hours(pool, 4.4) == pytest.approx(replayed, abs=0.5)


def test_jobs_that_ran_and_were_held_and_removed_run_in_a_replay(tmp_path):
    removed = {"JobStatus": 3, "LastJobStatus": 5, "CompletionDate": 0, "NumHolds": 1}
    removed |= {"EnteredCurrentStatus": T0 + 3 * HOUR, "LastHoldReasonCode": 34}
    pool = save(tmp_path, [job("ann", 1 + n, 0, 2, **removed) for n in range(4)])
    ann = usage(pool)["ann"]
    assert ann["used"] == ann["wanted"] == 8
    assert replayed_core_hours(pool, 2.9) == pytest.approx(8, abs=0.2)


def test_a_removed_job_is_not_evicted_and_an_instant_is_a_start(tmp_path):
    removed = job("ann", 1, 0, 2, JobStatus=3, CompletionDate=0)
    rows = usage(save(tmp_path, [removed, job("bob", 2, 1, 0)]))
    assert [rows["ann"][key] for key in ("used", "evicted", "lost")] == [2, 0, 0]
    assert (rows["bob"]["used"], rows["bob"]["starts"]) == (0, 1)


@pytest.mark.parametrize("place", [0, 20, 48])
def test_a_spooled_job_that_leaves_late_takes_no_other_with_it(tmp_path, place):
    history = [job("ann", 50 + n, n, 1) for n in range(48)]
    spooled = {"JobStatus": 3, "LastJobStatus": 4, "LeaveJobInQueue": "JobStatus == 4"}
    spooled["EnteredCurrentStatus"] = T0 + max(1, place) * HOUR
    history.insert(place, job("bob", 9, -10 * 24, 1, **spooled))
    ann = usage(save(tmp_path, history))["ann"]
    assert ann["used"] == 47  # the history begins as her first job ends
    assert ann["covered"] == 1


def test_the_pool_that_jobs_flock_into_lists_those_who_ran_there(tmp_path):
    at_home = {"schedd": "guest", "LastRemoteHost": '"slot1@far1"'}
    history = [
        job("own", 1, 0, 1),
        job("stayed", 1, 0, 1, **at_home),
        job("came", 2, 0, 2, schedd="guest", LastRemotePool='"cm.here"'),
        job("went", 2, 0, 2, LastRemotePool='"cm.far"', LastRemoteHost='"slot1@far1"'),
    ]
    rows = usage(save(tmp_path, history))
    assert {name: row["used"] for name, row in rows.items()} == {"came": 2, "own": 1}


def test_an_old_factorys_jobs_do_not_wait_before_they_are_made(tmp_path):
    factory = {"ClusterId": 1, "JobMaterializeLimit": 2, "queued": 0}
    history = [job("ann", 1, n // 2, 1, ProcId=n, **factory) for n in range(20)]
    ann = usage(save(tmp_path, history))["ann"]
    assert ann["used"] == ann["wanted"] == 20


def test_the_whole_pool_has_its_idle_hours_and_its_gpus(tmp_path):
    history = [job("ann", 1, 0, 10, RequestCpus=6, RequestGPUs=2), job("bob", 2, 5, 5, queued=3)]
    pool = save(tmp_path, history)
    rows = usage(pool)
    assert (rows["ann"]["gpu_hours"], rows["bob"]["gpu_hours"]) == (20, 0)
    whole = rows["ann"]["pool"]
    assert (whole["offered"], whole["used"]) == (80, 65)
    assert whole["idle"] == {"unwanted": 13, "unknown": 2}
    assert "The pool was 81% busy" in negotop("usage", pool).stdout


def test_a_job_counts_once_however_many_files_have_it(tmp_path):
    history = [job("ann", 1 + n, n, 1) for n in range(6)]
    pool = save(tmp_path, history)
    running = job("ann", 6, 5, 0.5, JobStatus=2, CompletionDate=0, ServerTime=T0 + 6 * HOUR)
    (pool / "jobs.ads").write_text(text_of([running]))
    (tmp_path / "again").write_text(text_of(history[2:]))
    ann = usage(pool, pool / "history.ads", tmp_path / "again", "--until", f"+{DAY}s")["ann"]
    assert (ann["used"], ann["starts"]) == (6, 6)


@pytest.mark.parametrize(("cores_after", "is_known"), [(80, True), (40, False)])
def test_the_policy_during_an_outage_is_known_if_it_was_the_same_on_both_sides(
    cores_after, is_known
):
    def size(cores, is_todays=False):
        return Allowance(cores, 0, cores, {}, is_todays)

    earlier = [((0, 10), size(80)), ((50, 60), size(cores_after))]
    terms = Terms(size(500, is_todays=True), Account, DAY, earlier)
    assert terms.at(30).cores == (80 if is_known else 500)
    assert [terms.at(moment).is_todays for moment in (-5, 5, 55, 70)] == [True, False, False, True]
