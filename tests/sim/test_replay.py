"""Real days, replayed from their job history and held against what the daemons did."""

import re
import shutil
from dataclasses import replace
from random import Random
from statistics import mean

import pytest

from negotop.classad.classads import number
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.slot_ads import is_claimed, machine_in, machine_of, name_of
from negotop.sim.beginnings import claim_beginnings
from negotop.sim.changes.apply import apply_changes
from negotop.sim.runtimes import Runtimes
from negotop.sim.timeline import run
from negotop.whatif.comparison import core_hours, distance
from negotop.whatif.experiments import Experimenter
from tests.pool.test_history import read
from tests.recorded import failure, json_of, negotop
from tests.sim.running import (
    HOUR,
    jobs,
    machines,
    real_core_hours,
    replay_of,
    setup_of,
    stints_of,
    truth,
    with_its_history,
)


def error_of(setup, day):
    began = truth(day)["began"]
    stints = (stint for step in run(setup, samples=1) for stint in step.stints)
    simulated = core_hours(stints, (began + 2 * HOUR, began + 7 * HOUR))
    return distance(simulated, real_core_hours(day, 2, 7))


@pytest.mark.parametrize(
    ("day", "most"),
    [("preempt-1", 0.04), ("scarce-1", 0.1), ("defrag-1", 0.16), ("pilots-3", 0.07)],
)
def test_a_replay_tracks_the_real_day(days, day, most):
    """A day with defrag is so chaotic that one run says little."""
    setup = replay_of(days / day, 2, 7)
    assert mean(error_of(replace(setup, seed=seed), days / day) for seed in range(5)) < most


def test_pilots_that_have_gone_are_there_for_their_time(days):
    setup = replay_of(days / "pilots-3", 2, 3)
    used = {machine_in(start.slot) for step in run(setup, samples=1) for start in step.brief.starts}
    assert len(used - set(map(machine_of, setup.pool.slots))) > 5


def test_and_the_real_day_under_another_policy(days):
    changed = days / "scarce-1-licences"
    setup = replay_of(days / "scarce-1", 0, 7)
    with_it = error_of(apply_changes(setup, truth(changed)["set"]), changed)
    assert with_it < 0.1 and with_it < error_of(setup, changed)


@pytest.mark.parametrize(
    ("day", "at_home"), [("preempt-1", 0.5), ("scarce-1", 0.9), ("defrag-1", 0.9)]
)
def test_it_begins_with_the_real_jobs_and_priorities(days, day, at_home):
    """An ad does not say where a run was that ended in an eviction, nor just when."""
    real = load_snapshot(days / day / "hour-04")
    pool = next(run(replace(replay_of(days / day, 4, 5), since=real.now))).sample.pool

    def placed(pool):
        return {
            (slot["globaljobid"].split("#")[1].strip('"'), machine_of(slot))
            for slot in pool.slots
            if is_claimed(slot) and "globaljobid" in slot
        }

    assert len(placed(pool) & placed(real)) >= at_home * len(placed(real))
    assert len(dict(placed(pool)).keys() & dict(placed(real))) >= 0.75 * len(placed(real))
    waiting = [{job.id for jobs in each.idle.values() for job in jobs} for each in (pool, real)]
    assert len(waiting[0]) == pytest.approx(len(waiting[1]), abs=3)
    for name in filter(real.accounts.__contains__, pool.accounts):
        if "@" in name:
            assert pool.accounts[name].priority == pytest.approx(real.accounts[name].priority, 0.2)


@pytest.mark.parametrize("changes", [["START=false"], ["drain=true", "MAXJOBRETIREMENTTIME=86400"]])
def test_a_change_that_refuses_new_jobs_lets_the_running_ones_finish(days, changes):
    setup = replay_of(days / "scarce-1", 4, 7)
    running = [
        job for job in setup.history.jobs if job.start and job.start <= setup.since < job.left
    ]
    stints = stints_of(apply_changes(setup, changes))
    assert len(stints) == len(running) > 20 and not any(stint.evicted for stint in stints)


def test_a_claim_is_as_old_as_it_really_was(days):
    real = load_snapshot(days / "scarce-1/hour-04")
    history = with_its_history(days / "scarce-1").history
    began = claim_beginnings(history.jobs, real.now)
    reused = [
        slot
        for slot in real.slots
        if number(slot, "totalclaimruntime") > number(slot, "totaljobruntime", 10**9) + 200
    ]
    assert reused
    for slot in reused:
        age = number(slot, "mycurrenttime") - began[name_of(slot)]
        assert age == pytest.approx(number(slot, "totalclaimruntime"), abs=90)


@pytest.mark.parametrize(("first_start", "via"), [(0, "match"), (900, "reused claim")])
def test_so_its_worklife_ends_when_it_really_would(tmp_path, first_start, via):
    setup = setup_of(machines("cpus = 1\npartitionable = false") + jobs("ann"))
    now = setup.pool.now
    runs = [(first_start, 1000), (1000, 1500), (1600, 1700)]
    records = (
        f'User = "ann@example.org"\nClusterId = 1\nProcId = {proc}\nJobStatus = 4\nQDate = {now}\n'
        f"JobCurrentStartDate = {now + start}\nCompletionDate = {now + end}\n"
        'LastRemoteHost = "slot1@node01.example.org"\n\n'
        for proc, (start, end) in enumerate(runs)
    )
    (tmp_path / "history").write_text("".join(records))
    history = read(tmp_path / "history")
    replay = replace(setup, workloads=(), history=history, since=now + 1200, until=now + 1700)
    assert [start.via for step in run(replay) for start in step.brief.starts] == [via]


def test_a_run_time_is_drawn_from_the_jobs_that_ran_at_least_as_long(days):
    runtimes, random = Runtimes(with_its_history(days / "scarce-1")), Random(1)
    for age in (0, 1500, 10**6):
        drawn = [runtimes.draw("erin@example.org", "", {}, age, random) for _ in range(50)]
        assert min(drawn) > age and len(set(drawn)) > 3


def test_machines_that_have_left_are_named(days):
    setup = apply_changes(replay_of(days / "scarce-1", 4, 5), ["machines:node01=0"])
    remarks = " ".join(next(run(setup)).sample.decision.cycle.remarks)
    assert "1 machine that ran jobs then is not in this pool (node01.example.org)" in remarks
    assert "of the jobs that were running at the start" in remarks


def test_a_history_that_is_too_short_is_named(days, tmp_path):
    day = days / "scarce-1"
    records = re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", (day / "history").read_text())
    (tmp_path / "history").write_text("".join(records[400:]))
    words = ["sim", day / "hour-08", "--history", tmp_path / "history", "--since", "09:00"]
    [cycle] = json_of(*words, "--cycles", 1)
    assert any("the history covers only 2026-12-01 1" in remark for remark in cycle["remarks"])


def test_a_snapshot_runs_forward_with_run_times_and_arrivals_from_its_history(days):
    setup = with_its_history(days / "scarce-1")
    steps = list(run(replace(setup, until=setup.pool.now + 6 * HOUR), samples=1))
    ended = [stint for step in steps[:-1] for stint in step.stints if stint.ran]
    for name, minutes in (("alice", 50), ("erin", 15)):  # the medians of the lab's day
        own = [stint.end - stint.start for stint in ended if stint.submitter.startswith(name)]
        assert 0.7 < mean(own) / 60 / minutes < 1.6
    arrived = [stint for stint in ended if (stint.queued or 0) > setup.pool.now]
    assert 150 < len(arrived) < 900  # the real pool had 700 in eight hours


def test_a_snapshot_may_hold_its_history(days, tmp_path):
    pool = shutil.copytree(days / "scarce-1/hour-08", tmp_path / "pool")
    assert "needs the pool's job history" in failure("sim", pool, "--since", "15:00", status=2)
    shutil.copy(days / "scarce-1/history", pool / "history.ads")
    cycles = json_of("sim", pool, "--since", "15:00", "--until", "15:30")
    assert (cycles[0]["start"], cycles[-1]["start"][:15]) == (
        "2026-12-01T15:00:00",
        "2026-12-01T15:2",
    )
    assert "the history covers" in failure("sim", pool, "--since", "2026-12-02", "--json")


def compared(days, *changes):
    setup = replay_of(days / "preempt-1", 3, 5)
    return Experimenter(lambda _: setup).run(changes, None, lambda done: None)


def test_a_what_if_shows_the_difference_that_a_change_makes(days):
    comparison = compared(days, "PREEMPTION_REQUIREMENTS=False")
    before, after, is_real = comparison.rows[0].shift("evicted")
    assert before > 30 and after == 0 and is_real
    assert len(comparison.errors) == 5 and max(comparison.errors) < 0.1


def test_and_none_that_is_only_scatter(days):
    comparison = compared(days, "NEGOTIATOR_INTERVAL=61")
    shifts = [row.shift(field) for row in comparison.rows for field in ("used", "wait_median")]
    assert any(shift.before != shift.after for shift in shifts)
    assert not any(shift.is_real for shift in shifts)


def test_a_what_if_first_says_how_close_the_replay_is(days):
    words = ["sim", "hour-08", "--history", "history", "--since", "12:00", "--until", "14:00"]
    said = negotop(*words, "--set", "MATLAB_LIMIT=12", "--seeds", 3, cwd=days / "scarce-1").stdout
    assert said.startswith("SIMULATED") and "Replayed unchanged" in said.splitlines()[1]
    assert re.search(r"(?m)^bob +[\d.]+ → [\d.]+ ", said)
    assert negotop(*words, cwd=days / "scarce-1").stdout.startswith("Replayed unchanged")


def test_a_replay_begins_no_earlier_than_its_history(days):
    day = days / "scarce-1"
    words = ["sim", day / "hour-08", "--history", day / "history", "--cycles", 1]
    assert json_of(*words, "--since", "2026-11-24")[0]["start"].startswith("2026-12-01T08")
