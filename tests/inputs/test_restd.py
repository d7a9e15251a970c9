"""A pool over HTTP."""

import json
from contextlib import closing

import pytest

from negotop.engine.cycle import negotiate
from negotop.inputs.pools import watcher
from negotop.inputs.pools.accounts import Accounts
from negotop.inputs.pools.restd import Restd as Client
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.pools.survey import Survey
from negotop.inputs.web import Web
from negotop.match.analysis import Analyst
from negotop.model.codes import Verdict
from negotop.pool.assemble import assemble
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.recorded import assert_same_decisions, failure, json_of, negotop, wait_until
from tests.snapshots import Snapshot


def survey_of(url):
    return Survey(Client(Web(url), url))


@pytest.mark.parametrize("name", ["25-groups-1", "25-requirements-1"])
def test_a_pool_read_from_restd_gives_the_same_cycle(cases_25, tmp_path, name):
    with python_server(cases_25 / name / "pool", Restd) as url:
        assert negotop("snapshot", tmp_path / "saved", "--pool", url).stdout.startswith("Saved ")
        [direct] = json_of("sim", url)
    [saved], [stock] = json_of("sim", tmp_path / "saved"), json_of("sim", cases_25 / name / "pool")
    assert direct["matches"] == saved["matches"] == stock["matches"] != []


@pytest.mark.parametrize(
    "site",
    ["many_gpus", "prefixed_knobs", "start_vanilla_by_slot", "submitter_constraint", "curbed"],
)
def test_a_survey_carries_all_that_the_engine_needs(sites, site):
    with python_server(sites / f"{site}-1/pool", Restd) as url:
        cycle = negotiate(survey_of(url).pool()).cycle
    assert_same_decisions(cycle, json.loads((sites / f"{site}-1/expected.json").read_text()))


@pytest.mark.parametrize(
    ("file", "expression", "needs"),
    [
        ("jobs.ads", "Requirements", "MY.OfTheJob == 1"),
        ("jobs.ads", "Requirements", "TARGET.OfTheSlot == 1"),
        ("slots.ads", "Start", "TARGET.OfTheJob == 1"),
    ],
)
def test_a_refresh_fetches_what_a_newcomer_reads(sites, tmp_path, file, expression, needs):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    pool.replace("jobs.ads", "^ProcId =", "OfTheJob = 1\nProcId =")
    pool.replace("slots.ads", "^Start =", "OfTheSlot = 1\nStart =")
    with python_server(pool.folder, Restd) as url:
        earlier = survey_of(url).take()
        assert earlier.asked.suffices_for(earlier.dumps)
    pool.replace(file, f"^{expression} = .*", f"{expression} = {needs}")
    with python_server(pool.folder, Restd) as url:
        analyst = Analyst(assemble(survey_of(url).refresh(earlier).dumps, url))
    assert {analyst.fit(job).verdict for job in analyst.pool.jobs} == {Verdict.FITS}


def test_a_gpus_capability_is_no_secret(sites):
    with python_server(sites / "gpu_cards-1/pool", Restd) as url:
        dumps, failures, *_ = survey_of(url).take()
    assert failures == [] and not [remark for remark in dumps.remarks if "private" in remark]


def test_a_secret_or_an_unknown_knobs_value_is_not_saved(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    pool.add("config", "NEGOTIATOR_KEY = SECRET", "NEGOTIATOR_ARGS = SECRET", "MY_LIMIT = SECRET")
    pool.replace("slots.ads", "^Start = true", 'Start = TARGET.Args =!= "x"\nCapability = "SECRET"')
    pool.replace("jobs.ads", "^Arg(s|uments) = .*", 'Args = "SECRET"')
    with python_server(pool.folder, Restd) as url:
        negotop("snapshot", tmp_path / "saved", "--pool", url)
    saved = "".join(file.read_text() for file in (tmp_path / "saved").iterdir())
    assert "SECRET" not in saved and "127.0.0.1" not in saved
    remarks = " ".join(negotiate(load_snapshot(tmp_path / "saved")).cycle.remarks)
    assert "args: named by an expression" in remarks and "NEGOTIATOR_KEY" in remarks


def test_a_priority_that_the_collector_lacks_is_said_to_be_assumed(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    pool.keep_ads("userprio.ads", lambda ad: "erin@" not in ad)
    with python_server(pool.folder, Restd) as url:
        assert "no priority for erin@example.org" in survey_of(url).pool().remarks[-1]


def test_a_queue_that_restd_cut_short(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path).add("config", "RESTD_MAX_JOBS = 5")
    with python_server(pool.folder, Restd) as url:
        [cycle] = json_of("sim", url)
    assert "RESTD_MAX_JOBS = 5 cut the queue of cm.example.org short" in str(cycle["remarks"])
    assert "served" not in [each["outcome"] for each in cycle["submitters"]]


@pytest.mark.parametrize(
    ("job", "words"),
    [("1.0", "is running"), ("2.0", "would start in the next cycle"), ("9.0", "is in no queue")],
)
def test_why_a_job_from_restd(sites, job, words):
    with python_server(sites / "schedd_limit-1/pool", Restd) as url:
        assert words in negotop("why", job, "--pool", url).stdout


def test_accounts_that_have_not_all_been_sent_again_yet(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path).remove("userprio.ads")
    for name, updated in {"erin": 160, "judy": 100, "gone": 100}.items():
        lines = [f'Name = "{name}@example.org"', "Priority = 7.0", "WeightedResourcesUsed = 1.0"]
        pool.add("userprio.ads", *lines, f"LastUpdate = {updated}", "")
    with python_server(pool.folder, Restd) as url:
        reading, _ = Accounts(survey_of(url)).read({})
    priorities = {account.name: account.priority for account in reading.accounts}
    assert (priorities, reading.taken) == ({"erin@example.org": 7, "judy@example.org": 7}, 160)


def test_a_failed_snapshot_leaves_nothing(tmp_path):
    with python_server(tmp_path) as url:
        assert "HTTP 404" in failure("snapshot", tmp_path / "saved", "--pool", url)
    assert list(tmp_path.iterdir()) == []


def test_a_pool_that_stays_silent_is_not_recorded_as_it_last_was(sites, monkeypatch):
    monkeypatch.setattr(watcher, "SURVEY_EVERY", 0)
    monkeypatch.setattr(watcher, "REST", 1)
    with python_server(sites / "curbed-1/pool", Restd) as url:
        pool = watcher.LivePool(survey_of(url))
        wait_until(lambda: pool.analyst)
    with closing(pool):
        wait_until(lambda: pool.problem)
        assert pool.analyst
        monkeypatch.setattr(watcher, "_TRUSTED", 0)
        wait_until(lambda: pool.analyst is None)
