"""The made-up sites that the benchmarks time, at a tiny size."""

from statistics import median

import pytest

from benchmarks.sites.snapshot import SITES, make_site
from negotop.classad.classads import evaluate, number, string
from negotop.inputs.pools.snapshot import load_snapshot

NOW = 1798887310
SIZES = {"campus": 0.024, "pilots": 0.004}  # 12 machines, and 32 pilots


def make(name, folder, seed=1):
    make_site(name, folder, size=SIZES[name], seed=seed, now=NOW)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: make(name, tmp_path_factory.mktemp("sites") / name) for name in SITES}


@pytest.fixture(scope="module")
def pools(folders):
    return {name: load_snapshot(folder) for name, folder in folders.items()}


@pytest.mark.parametrize("name", SITES)
def test_the_same_seed_gives_the_same_files(folders, tmp_path, name):
    assert contents(make(name, tmp_path / name)) == contents(folders[name])


def test_another_seed_gives_another_site(folders, tmp_path):
    assert contents(make("campus", tmp_path / "other", seed=2)) != contents(folders["campus"])


@pytest.mark.parametrize("name", SITES)
def test_each_running_job_matched_its_slot_when_it_started(pools, name):
    pool = pools[name]
    jobs = {job.ad["globaljobid"]: job.ad for job in pool.jobs}
    claimed = [slot for slot in pool.slots if string(slot, "state") == "Claimed"]
    assert len(claimed) == sum(job["jobstatus"] == "2" for job in jobs.values()) > 0
    for slot in claimed:
        job = jobs[slot["globaljobid"]]
        started = int(slot["jobstart"])
        assert evaluate("MY.Requirements", slot, job, started) is True
        assert evaluate("MY.Requirements", job, slot, started) is True


def test_the_campus_is_full_and_has_a_backlog(pools):
    campus = pools["campus"]
    machines = [slot for slot in campus.slots if "partitionableslot" in slot]
    cores = sum(number(slot, "totalcpus") for slot in machines)
    free_cores = sum(number(slot, "cpus") for slot in machines)
    assert free_cores < 0.05 * cores
    assert sum(map(len, campus.idle.values())) > 2 * cores


def test_the_ads_of_pilots_are_long_and_varied(pools):
    pilots = [slot for slot in pools["pilots"].slots if "dynamicslot" not in slot]

    def distinct(name):
        return len({pilot[name] for pilot in pilots})

    assert median(map(len, pilots)) > 400
    assert distinct("start") == 3
    assert distinct("withinresourcelimits") == 3
    assert distinct("pilotplace") > 10
    assert distinct("pilotretiretime") == len(pilots)
    in_every_ad = set.intersection(*map(set, pilots))
    assert sum(distinct(name) > len(pilots) / 2 for name in in_every_ad) > 50
