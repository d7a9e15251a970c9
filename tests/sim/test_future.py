"""One run of a forecast, and what it draws."""

from dataclasses import replace
from itertools import pairwise
from math import inf
from random import Random
from statistics import median

import pytest
from msgspec import structs

from negotop.commands.histories import Past
from negotop.commands.options import PoolOptions
from negotop.commands.pools import Pools
from negotop.model.runs import Ending, JobKind, PastJob, Run, Setbacks, Stage
from negotop.past.gathering import Gathering
from negotop.sim.leads import Leads
from negotop.sim.runtimes import Runtimes
from negotop.sim.schedd.arrivals import habits
from negotop.sim.setup import Setup
from negotop.sim.workload import SCHEDD
from negotop.whatif.future import Question, future_of
from tests.sim.running import HOUR, config, jobs, machines, setup_of
from tests.sim.saving import save

NOW = 1_000_000


ANNS = JobKind(schedd="ap", submitter="ann", ad={}, cores=1, weight=1)


def past(cluster, queued=1, seconds=600, is_over=True):
    stage = Stage.FINISHED if is_over else Stage.RUNNING
    return PastJob(ANNS, cluster, 0, queued, queued, queued + seconds, stage, start=queued)


def history_of(*some):
    gathering = Gathering(())
    gathering.add_file(sorted(some, key=lambda job: job.left))
    return gathering.finish()


def saved(scenario, cycles, tmp_path):
    folder = save(setup_of(scenario), cycles, tmp_path / "pool")
    return Past(Pools(PoolOptions(pool=str(folder)))).for_forecast()


def start_of(job, setup, most_cycles=inf):
    question = Question({(SCHEDD, job)}, set(), 24 * HOUR, most_cycles)
    future = future_of(setup, lambda _: None, question)
    return future.starts.get((SCHEDD, job)), future


def test_a_clusters_later_starts_did_not_wait_for_its_first_match():
    """Three began on that match. The others did so a cycle later, or on a reused claim."""
    cluster = [structs.replace(past(1), lead=lead) for lead in (1, 9, 25, 61, 62, 110)]
    leads, random = Leads(cluster), Random(1)
    assert [leads.of(job, random) for job in cluster[:3]] == [1, 9, 25]
    assert {leads.of(cluster[3], random) for _ in range(50)} == {1, 9, 25}
    assert Leads(cluster[3:]).of(cluster[3], random) is None


def test_jobs_that_still_run_lengthen_the_drawn_times():
    """Only the short tenth has finished."""
    finished = [past(n, seconds=60) for n in range(1, 11)]
    running = [past(n, seconds=5000, is_over=False) for n in range(11, 101)]
    pool = setup_of(machines() + jobs("ann")).pool
    runtimes, random = Runtimes(Setup(pool, history=history_of(*finished, *running))), Random(1)
    drawn = [runtimes.draw("ann", "ap", {}, 0, random) for _ in range(500)]
    assert 0.05 < drawn.count(60) / 500 < 0.15 and median(drawn) > 5000


def test_so_do_jobs_that_were_evicted_and_wait_again():
    evicted = Setbacks(tries=1, runs=(Run(1, 100, 5100, Ending.EVICTED),))
    waiting = [PastJob(ANNS, n, 0, n, n, 9000, Stage.IDLE, setbacks=evicted) for n in range(2, 40)]
    pool = setup_of(machines() + jobs("ann")).pool
    runtimes, random = (
        Runtimes(Setup(pool, history=history_of(past(1, 1, 60), *waiting))),
        Random(1),
    )
    assert median(runtimes.draw("ann", "ap", {}, 0, random) for _ in range(200)) > 5000


def test_what_a_submitter_has_run_lately_outweighs_a_long_past():
    earlier = [past(n, n, seconds=60) for n in range(1, 2001)]
    lately = [past(n, n, seconds=5000) for n in range(2001, 2051)]
    pool = setup_of(machines() + jobs("ann")).pool
    runtimes, random = Runtimes(Setup(pool, history=history_of(*earlier, *lately))), Random(1)
    assert median(runtimes.draw("ann", "ap", {}, 0, random) for _ in range(200)) == 5000


def test_a_submitter_who_works_by_day_sends_little_at_night():
    midnight, random = NOW - NOW % (24 * HOUR), Random(1)
    hours = [hour for hour in range(-7 * 24, 0) if 9 <= hour % 24 < 18]
    sent = [past(n, midnight + hour * HOUR) for n, hour in enumerate(hours, 1)]
    [(_, habit)] = habits(history_of(*sent), midnight)

    def sendings(hour):
        return sum(bool(habit.cluster_at(midnight + hour * HOUR, random)) for _ in range(200))

    assert sendings(3) < sendings(13) / 10


def test_few_finished_jobs_leave_more_doubt():
    pool = setup_of(machines() + jobs("ann")).pool

    def spread(finished):
        history = history_of(*(past(n) for n in range(1, finished + 1)))
        setups = (Setup(pool, history=history, seed=seed, is_forecast=True) for seed in range(40))
        drawn = sorted(Runtimes(each).draw("ann", "ap", {}, 0, Random(1)) for each in setups)
        return drawn[-4] / drawn[3]

    assert spread(2) > 1.5 * spread(200)


def test_a_regular_submitter_is_expected_on_time():
    sent = [past(n, NOW - HOUR * (24 - n) - 600) for n in range(1, 25)]
    [(_, habit)] = habits(history_of(*sent), NOW)
    waits = sorted(habit.first_wait(Random(seed)) for seed in range(50))
    assert 0.5 * HOUR < waits[5] < waits[-5] < 1.1 * HOUR


def test_a_burst_is_no_rate():
    [(_, habit)] = habits(history_of(past(1, NOW - 20, 5), past(2, NOW - 10, 5)), NOW)
    assert habit.gap == pytest.approx(HOUR / 2, rel=0.1)


def test_a_history_that_was_cut_short_gives_the_rate_of_what_it_covers():
    slow = past(500, NOW - 100 * HOUR, 95 * HOUR)
    recent = [past(1000 + n, NOW - n * HOUR, 60) for n in range(1, 6)]
    [(_, habit)] = habits(history_of(slow, *recent), NOW)
    assert habit.gap == pytest.approx(HOUR, rel=0.3)


def test_past_the_simulated_time_a_queue_keeps_its_pace(tmp_path):
    scenario = config(CLAIM_WORKLIFE=-1) + machines("cpus = 2") + jobs("ann", 80, "runtime = '10m'")
    setup = saved(scenario, 62, tmp_path)
    (whole, _), (paced, future) = start_of("1.79", setup), start_of("1.79", setup, 50)
    assert future.reach < paced / 2 and paced == pytest.approx(whole, rel=0.15)


def test_but_not_for_a_job_whose_like_never_started(tmp_path):
    """Its queue moves until it is at the head, and there bo's endless job keeps it out."""
    scenario = (
        machines("cpus = 4")
        + jobs("bo", 1, "runtime = '100d'")
        + jobs("ann", 30, "at = '2m'\nruntime = '10m'")
        + jobs("ann", 1, "at = '3m'\ncpus = 4")
    )
    start, future = start_of("3.0", saved(scenario, 40, tmp_path), 15)
    assert start is None and future.reach < HOUR


def test_cycles_that_would_match_nothing_are_left_out(tmp_path):
    setup = saved(machines("cpus = 1") + jobs("ann", 9, "runtime = '3h'"), 400, tmp_path)
    start, future = start_of("1.5", setup)
    assert start > 5 * HOUR and future.cycles < start / 60 / 3


def test_a_job_that_has_its_match_starts_when_retirement_ends(tmp_path):
    one_slot = machines("cpus = 1\npartitionable = false")
    scenario = one_slot + jobs("ann", 9, "runtime = '10h'") + jobs("bo", 1, "at = '10m'")
    setup = saved(scenario, 20, tmp_path)
    promise = {
        "activity": '"Retiring"',
        "preemptinguser": '"bo@example.org"',
        "retirementtimeremaining": "900",
        "machinemaxvacatetime": "600",
    }
    setup = replace(setup, pool=replace(setup.pool, slots=({**setup.pool.slots[0], **promise},)))
    starts = [start_of("2.0", replace(setup, seed=seed))[0] for seed in range(8)]
    assert median(starts) == pytest.approx(300, abs=15) and max(starts) < 315


@pytest.mark.parametrize("since_the_last", [10, 50])
def test_the_next_cycle_is_an_interval_after_the_last(tmp_path, since_the_last):
    scenario = machines("cpus = 1") + jobs("ann", 1, "runtime = 100") + jobs("bo", 1)
    setup = saved(scenario, 2, tmp_path)
    setup = replace(setup, pool=replace(setup.pool, last_cycle=setup.pool.now - since_the_last))
    starts = [start_of("2.0", replace(setup, seed=seed))[0] for seed in range(4)]
    assert starts == pytest.approx([60 - since_the_last] * 4, abs=4)


def test_but_none_once_a_slot_is_free(tmp_path):
    """Each job needs a cycle of its own, so any delay would add up."""
    scenario = config(CLAIM_WORKLIFE=0) + machines("cpus = 1") + jobs("ann", 150, "runtime = '20m'")
    setup = saved(scenario, 2000, tmp_path)
    keys = [(SCHEDD, job.id) for job in setup.pool.jobs[:40]]
    starts = future_of(setup, lambda _: None, Question(set(keys), set(), 24 * HOUR)).starts
    gaps = [starts[later] - starts[earlier] for earlier, later in pairwise(keys)]
    assert max(gaps) - min(gaps) <= 120


def test_a_cluster_that_is_known_in_part_is_drawn_whole():
    last = structs.replace(past(1, NOW - HOUR), proc=9)
    [(_, habit)] = habits(history_of(last), NOW)
    assert [job.proc for job in habit.cluster_at(NOW, Random(1))] == list(range(10))
