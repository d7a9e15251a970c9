"""Each knob comes from the daemon that owns it."""

import pytest

from negotop.errors import NegotopError
from tests.recorded import json_of
from tests.snapshots import Snapshot

ELSEWHERE = "FULL_HOSTNAME = manager.example.org"


def test_a_large_schedd_is_not_held_to_the_central_managers_limit(cases, tmp_path):
    pool = Snapshot(cases / "static-1", tmp_path).add("config", "MAX_JOBS_RUNNING = 10000")
    clean = pool.cycle()
    large = pool.replace("submitters.ads", "^FlockedJobs = 0", "FlockedJobs = 12000").cycle()
    assert large.matches == clean.matches != ()
    assert "MAX_JOBS_RUNNING of ap1@cm.example.org is not known" in large.remarks[0]


def test_a_schedds_ad_gives_its_limit_wherever_the_config_is_from(sites, tmp_path):
    pool = Snapshot(sites / "schedd_limit-1", tmp_path)
    clean = pool.cycle()
    assert pool.add("config", ELSEWHERE).cycle().matches == clean.matches
    assert len(pool.remove("schedds.ads").cycle().matches) > len(clean.matches)


def test_another_machines_config_is_not_a_schedds(sites, tmp_path):
    pool = Snapshot(sites / "start_vanilla-1", tmp_path)
    clean = pool.cycle()
    config = (pool.folder / "config").read_text()
    remote = pool.add("config", ELSEWHERE).cycle()
    assert (len(clean.withheld), remote.withheld) == (1, ())
    assert "START_VANILLA_UNIVERSE is not applied" in remote.remarks[0]
    assert pool.add("schedd-cm.example.org.config", config).cycle() == clean


def test_a_default_that_had_to_be_assumed_is_said_to_be(sites, tmp_path):
    pool = Snapshot(sites / "twenty_that_fit_nowhere-1", tmp_path).add("config", ELSEWHERE)
    [cycle] = json_of("sim", pool.folder)
    assert "That is HTCondor's default" in cycle["findings"][-1]["text"]
    assert cycle["remarks"][0].startswith("no schedd config for cm.example.org")


def test_a_schedds_local_name(sites, tmp_path):
    pool = Snapshot(sites / "claimed_whole-1", tmp_path)
    pool.add("config", "TWO.SCHEDD_NAME = ap2", "THREE.SCHEDD_NAME = ap3")
    assert pool.add("config", "THREE.START_VANILLA_UNIVERSE = false").cycle().matches
    assert not pool.add("config", "TWO.START_VANILLA_UNIVERSE = false").cycle().matches


@pytest.mark.parametrize("name", ["GPU", "gpu", "gpu@cm.example.org"])
def test_the_negotiator_of_a_snapshot_is_chosen_by_name(sites, name):
    [cycle] = json_of("sim", sites / "second_negotiator-1/pool", "--negotiator", name)
    assert (len(cycle["matches"]), cycle["remarks"]) == (5, [])


def test_the_main_negotiator_is_the_default(sites, tmp_path):
    pool = Snapshot(sites / "second_negotiator-1", tmp_path)
    assert pool.cycle().slots == pool.cycle("cm.example.org").slots == 0
    assert "--negotiator chooses another" in pool.cycle().remarks[0]
    with pytest.raises(NegotopError, match=r"no negotiator cpu, only cm\.example\.org and GPU"):
        pool.cycle("cpu")


def test_each_negotiator_has_its_own_priorities(sites, tmp_path):
    pool = Snapshot(sites / "second_negotiator-1", tmp_path).remove("userprio.ads")
    user = pool.cycle("gpu").turns[0].submitter
    for name, priority in {"gpu@cm.example.org": 7, "cm.example.org": 9}.items():
        lines = [f'Name = "{user}"', f'NegotiatorName = "{name}"', f"Priority = {priority}"]
        pool.add("userprio.ads", *lines, "")
    assert pool.cycle("gpu").turns[0].priority == 7
    with pytest.raises(NegotopError, match="choose one with --negotiator"):
        pool.cycle()


def test_notes_of_the_admins_own_change_nothing(sites, tmp_path):
    pool = Snapshot(sites / "start_vanilla-1", tmp_path)
    clean = pool.cycle()
    assert pool.add("NOTES", "taken for ticket 4711").cycle() == clean


def test_an_empty_list_of_users_is_a_tool_that_failed(sites, tmp_path):
    pool = Snapshot(sites / "users_own_limit-1", tmp_path)
    cycle = pool.keep_ads("schedd-cm.example.org.users.ads", lambda ad: False).cycle()
    assert "users.ads is empty" in cycle.remarks[0]


def test_a_limit_that_the_schedd_is_already_past_cannot_be_its_own(cases, tmp_path):
    cycle = Snapshot(cases / "static-1", tmp_path).add("config", "MAX_JOBS_RUNNING = 2").cycle()
    assert cycle.matches and "MAX_JOBS_RUNNING of ap1@cm.example.org is not" in cycle.remarks[0]
