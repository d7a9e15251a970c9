"""The dumps of a snapshot are held against each other."""

import pytest

from tests.recorded import json_of
from tests.snapshots import Snapshot


@pytest.fixture
def pool(cases_25, tmp_path):
    return Snapshot(cases_25 / "25-two_schedds-1", tmp_path)


@pytest.mark.parametrize("kind", ["slot", "job", "submitter"])
def test_a_dump_that_was_saved_twice_over(pool, kind):
    clean = pool.cycle()
    twice = pool.add(f"{kind}s.ads", "", (pool.folder / f"{kind}s.ads").read_text()).cycle()
    assert (twice.matches, twice.rejections) == (clean.matches, clean.rejections)
    [remark] = twice.remarks
    assert f"{kind}s are listed twice" in remark


def test_the_newest_ad_of_a_slot_counts(pool):
    taken = pool.cycle().matches[0].slot
    file = pool.folder / "slots.ads"
    [ad] = [ad for ad in file.read_text().split("\n\n") if f'\nName = "{taken}"' in ad]
    newer = ad.replace("LastHeardFrom = 1", "LastHeardFrom = 2").replace(
        "Start = true", "Start = false"
    )
    file.write_text(f"{newer}\n\n{file.read_text()}")
    assert taken not in [match.slot for match in pool.cycle().matches]


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        (
            lambda ad: 'GlobalJobId = "ap1@' in ad,
            "no job of the schedd ap2@cm.example.org is listed",
        ),
        (lambda ad: "\nClusterId = 1\n" in ad, "condor_q lacks -allusers"),
        (lambda ad: "\nProcId = 0\n" in ad, "the list of jobs was cut short"),
    ],
    ids=["one schedd", "one user", "some jobs"],
)
def test_idle_jobs_that_no_job_ad_explains(pool, kept, cause):
    waiting = sum(
        each["waiting"] + each["matched"] for each in json_of("sim", pool.folder)[0]["submitters"]
    )
    [cycle] = json_of("sim", pool.keep_ads("jobs.ads", kept).folder)
    assert any(cause in remark and "no job ad explains" in remark for remark in cycle["remarks"])
    assert sum(each["waiting"] + each["matched"] for each in cycle["submitters"]) == waiting
    assert "unknown" in {each["outcome"] for each in cycle["submitters"]}


def test_jobs_that_have_started_since_are_explained(sites, tmp_path):
    pool = Snapshot(sites / "schedd_limit-1", tmp_path)
    pool.replace("submitters.ads", "^IdleJobs = 9", "IdleJobs = 11")
    assert (
        pool.replace("submitters.ads", "^RunningJobs = 2", "RunningJobs = 0").cycle().remarks == ()
    )


def test_idle_jobs_that_no_submitter_ad_counts(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    cycle = pool.keep_ads("submitters.ads", lambda ad: "erin@" not in ad).cycle()
    assert "no submitter ad counts the idle jobs of erin" in cycle.remarks[0]
