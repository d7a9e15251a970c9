"""Each daemon follows the rules of its own version."""

import pytest

from negotop.errors import NegotopError
from tests.engine.pools import case, play, simulate, standing
from tests.recorded import json_of, negotop
from tests.snapshots import Snapshot

FORTY = """
[[machines]]
cpus = 64
partitionable = false
[[workloads]]
submitter = "ann"
count = 40
"""
HUNGRY = """
[[machines]]
cpus = 1
[[workloads]]
submitter = "ann"
count = 3
every = 25
"""


@pytest.mark.parametrize(
    ("line", "matches"),
    [("", 40), ("version = 25", 40), ('version = "25.10.1"', 40), ("version = 25.11", 20)],
)
def test_a_scenario_may_name_its_version(line, matches):
    [only] = play(line + FORTY)
    assert len(only.cycle.matches) == matches


@pytest.mark.parametrize(("value", "message"), [("25.10", "in quotes"), ('"new"', "such as")])
def test_a_version_that_is_not_clear_is_refused(value, message):
    with pytest.raises(NegotopError, match=f"version: .*{message}"):
        play(f"version = {value}{FORTY}")


def test_what_if_we_upgrade():
    [only] = play(FORTY, 1, "CONDOR_VERSION=25.14")
    [finding] = only.findings
    assert (standing(only, "ann").outcome, standing(only, "ann").waiting) == ("schedd-limit", 20)
    assert "MAX_CONCURRENT_UPLOADS_PER_USER" in finding.text


@pytest.mark.parametrize(
    ("change", "matches"),
    [
        ("MAX_CONCURRENT_UPLOADS_PER_USER=0", 40),
        ("SCHEDD_ENABLE_PER_USER_MATCH_LIMITS=false", 40),
        ("SCHEDD.MAX_CONCURRENT_UPLOADS=150", 30),
        ("NEGOTIATOR.MAX_CONCURRENT_UPLOADS=150", 20),
    ],
)
def test_the_offers_in_a_turn(change, matches):
    [only] = play(f"version = 25.14{FORTY}", 1, change)
    assert len(only.cycle.matches) == matches


def test_a_knob_that_the_version_lacks_is_said_to_do_nothing():
    [only] = play(FORTY, 1, "MAX_CONCURRENT_UPLOADS_PER_USER=5")
    assert len(only.cycle.matches) == 40
    assert "does nothing before HTCondor 25.11, and this is 25.0" in only.cycle.remarks[0]


def test_an_older_schedd_under_a_newer_negotiator(cases_25, tmp_path):
    pool = Snapshot(cases_25 / "25-oversubscribed-1", tmp_path)
    capped = len(pool.cycle().matches)
    pool.replace("schedds.ads", r"CondorVersion: 25\.14\.1", "CondorVersion: 24.0.7")
    assert len(pool.cycle().matches) == capped + 20


@pytest.mark.parametrize(("version", "keeps_it"), [("25.8", False), ("25.10", True)])
def test_whether_a_victim_keeps_its_usage(cases_25, tmp_path, version, keeps_it):
    pool = Snapshot(cases_25 / "25-preemption-1", tmp_path)
    cycle = pool.add("config", f"CONDOR_VERSION = {version}").cycle()
    in_use = sum(account.usage for account in cycle.accounts)
    assert any(match.preempted for match in cycle.matches)
    assert (in_use > cycle.weight) == keeps_it


@pytest.mark.parametrize(("version", "seconds"), [("25.13", 25), ("25.14", 60)])
def test_which_submissions_call_a_cycle(version, seconds):
    first, second = (each.cycle.start for each in play(f"version = {version}{HUNGRY}", 2))
    assert (second - first).total_seconds() == seconds


def test_the_tested_versions_get_no_remark(cases, cases_25):
    for folder in (cases / "static-1", cases_25 / "25-static-1"):
        assert simulate(case(folder)[0], 1)[0].cycle.remarks == ()


def test_a_newer_version_is_said_to_be_so(cases_25, logs, tmp_path):
    newer = "the negotiator is HTCondor 26.1, which is newer than any"
    pool = Snapshot(cases_25 / "25-static-1", tmp_path).add("config", "CONDOR_VERSION = 26.1.0")
    assert pool.cycle().remarks[0].startswith(newer)
    assert newer in negotop("why", "1.0", pool.folder).stdout

    log = tmp_path / "NegotiatorLog"
    log.write_text((logs / "oversubscribed/NegotiatorLog").read_text().replace("23.9.6", "26.1.0"))
    assert json_of("report", log)[0]["remarks"][0].startswith(newer)
