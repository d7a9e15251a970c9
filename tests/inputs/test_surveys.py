"""What a survey knows of the queues that it has fetched, and what it leaves out of a snapshot."""

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.tries import tries_of
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.inputs.test_restd import survey_of
from tests.recorded import negotop
from tests.snapshots import Snapshot


@pytest.fixture
def pool(sites, tmp_path):
    return Snapshot(sites / "cool_down-1", tmp_path)


def test_the_reasons_for_earlier_holds_are_asked_for_and_never_saved(pool, tmp_path):
    tried = 'NumHolds = 2\nLastHoldReason = "no /SECRET"\nVacateReason = "/SECRET is full"'
    pool.replace("jobs.ads", "^ProcId =", f"{tried}\nProcId =")
    pool.replace("slots.ads", "^Start = true", "Start = isUndefined(TARGET.LastHoldReason)")
    with python_server(pool.folder, Restd) as url:
        survey = survey_of(url)
        survey.with_hold_reasons = True
        [job, *_], *_ = survey.pool().idle.values()
        negotop("snapshot", tmp_path / "saved", "--pool", url)
    tries = tries_of(job.ad)
    assert (tries.hold_reason, tries.vacate_reason) == ("no /SECRET", "/SECRET is full")
    assert "SECRET" not in (tmp_path / "saved/jobs.ads").read_text()
    assert tries_of(load_snapshot(tmp_path / "saved").jobs[0].ad).holds == 2


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_whole_queue_goes_before_the_submitter_ads(pool, tmp_path, is_cut_short):
    pool.replace("submitters.ads", r"^IdleJobs = \d+", "IdleJobs = 99")
    if is_cut_short:
        pool.add("config", "RESTD_MAX_JOBS = 1")
    with python_server(pool.folder, Restd) as url:
        asked = survey_of(url).pool()
        negotop("snapshot", tmp_path / "saved", "--pool", url)
    assert bool(asked.unseen) == bool(load_snapshot(tmp_path / "saved").unseen) == is_cut_short
    assert load_snapshot(pool.folder).unseen


def test_a_snapshot_remembers_who_did_not_answer(pool):
    notes = ["the jobs of ap2 are missing: no answer", "the collector knows of no negotiator"]
    (pool.folder / "NOTES").write_text("".join(f"missing: {note}\n" for note in notes))
    loaded = load_snapshot(pool.folder)
    assert (loaded.silent_schedds, loaded.negotiator_trouble) == (("ap2",), notes[1])


@pytest.mark.parametrize(("name", "is_enough"), [("Memory", True), ("Unheard", False)])
def test_a_survey_is_taken_again_only_for_what_it_lacks(pool, name, is_enough):
    with python_server(pool.folder, Restd) as url:
        survey = survey_of(url)
        earlier = survey.take()
        survey.other_jobs = lambda _: [{"requirements": f"TARGET.{name} > 1"}]
        later = survey.widen(earlier)
    assert (later is earlier) == is_enough
    assert name.lower() in later.asked.of_slots
