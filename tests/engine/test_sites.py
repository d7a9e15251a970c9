"""Real sites' policies: what is said of them, and what comes of them over time."""

from collections import Counter
from dataclasses import replace

import pytest

from negotop.engine.cycle import negotiate
from negotop.errors import UsageError
from negotop.sim.changes.apply import apply_changes
from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import run
from tests.engine.pools import case, play, simulate
from tests.snapshots import Snapshot

TWO_GROUPS_ONE_SLOT = """
[config]
GROUP_NAMES = "a, b"
GROUP_QUOTA_DYNAMIC_a = 0.5
GROUP_QUOTA_DYNAMIC_b = 0.5
GROUP_ACCEPT_SURPLUS = true
NEGOTIATOR_USE_SLOT_WEIGHTS = false
CLAIM_WORKLIFE = 0
[[machines]]
cpus = 1
partitionable = false
[[workloads]]
submitter = "a.ann"
count = 40
runtime = 30
[[workloads]]
submitter = "b.bo"
count = 20
runtime = 30
"""


def started(explained):
    return [start.job for each in explained for start in each.cycle.starts]


@pytest.mark.parametrize(
    ("site", "outcomes", "words"),
    [
        ("schedd_limit", {"queued"}, "(MAX_JOBS_RUNNING)"),
        ("curbed", {"schedd-limit"}, "CURB_MATCHMAKING is true"),
        ("users_own_limit", {"schedd-limit"}, "MaxJobsRunning"),
        ("start_vanilla", {"schedd-limit", "served"}, "START_VANILLA_UNIVERSE is false"),
        ("cool_down", {"cooling-down", "served"}, "cool-down"),
        ("submitter_constraint", {"excluded", "served"}, "NEGOTIATOR_SUBMITTER_CONSTRAINT"),
        ("no_machines", {"no-machines"}, "sees no machines"),
    ],
)
def test_jobs_that_were_never_tried_are_not_called_served(sites, site, outcomes, words):
    """In the first, two of five jobs would start if they were offered, and the rest queue."""
    [only] = simulate(case(sites / f"{site}-1")[0], 1)
    assert {each.outcome for each in only.submitters if each.outcome != "running"} == outcomes
    assert only.findings and all(words in finding.text for finding in only.findings)


@pytest.mark.parametrize(
    ("site", "code", "barrier"),
    [
        ("shutdown_trim", "excluded", "kept from it by NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD"),
        ("user_cap", "ceiling", "a cap on SubmitterUserResourcesInUse"),
    ],
)
def test_a_pool_with_free_slots_is_not_called_busy(sites, site, code, barrier):
    [only] = simulate(case(sites / f"{site}-1")[0], 1)
    assert {finding.code for finding in only.findings} == {code}
    assert all(barrier in finding.text for finding in only.findings)


@pytest.mark.parametrize(
    ("site", "cause", "barrier"),
    [
        ("negotiator_requirements", "reserved", "SlotID <="),
        ("start_vanilla_by_slot", "held-back", "START_VANILLA_UNIVERSE"),
    ],
)
def test_the_slots_that_a_policy_keeps_free_say_so(sites, site, cause, barrier):
    [only] = simulate(case(sites / f"{site}-1")[0], 1)
    [machine] = only.cycle.capacity.machines
    assert only.cycle.capacity.cores.idle.keys() == {"next-cycle", cause}
    assert any(barrier in each.detail for each in machine.idle if each.cause == cause)


def test_a_submitter_that_opts_out(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    cycle = pool.add_to_each("submitters.ads", "SkipMatchmaking = true").cycle()
    assert (cycle.turns, {each.hold for each in cycle.withheld}) == ((), {"opted-out"})


def test_jobs_in_transit_count_against_the_offers(sites, tmp_path):
    pool = Snapshot(sites / "schedd_limit-1", tmp_path)
    pool.add("config", "MAX_CONCURRENT_UPLOADS_PER_USER = 3")
    assert len(pool.cycle().matches) == 3
    pool.replace("jobs.ads", r"^JobStatus = 2$", "JobStatus = 2\nTransferringInput = true")
    assert len(pool.cycle().matches) == 1


def test_a_schedd_lets_go_the_matches_that_it_has_no_room_for(sites):
    decision = negotiate(case(sites / "shared_schedd_limit-1")[0].pool)
    assert (len(decision.cycle.matches), len(decision.assignments)) == (6, 3)


def test_a_schedd_remembers_what_was_significant(sites, tmp_path):
    pool = Snapshot(sites / "shutdown_trim-1", tmp_path)
    pool.replace("jobs.ads", r"^ProcId = (.*)", r"ProcId = \1\nTier = \1")
    assert len(pool.cycle().rejections) == 2
    pool.add_to_each("jobs.ads", 'AutoClusterAttrs = "Requirements,Tier"')
    assert len(pool.cycle().rejections) == 12


def test_a_slot_that_speaks_only_the_other_ip_version(sites, tmp_path):
    pool = Snapshot(sites / "cool_down-1", tmp_path)
    both = '"<[2001:db8::1]:9618?addrs=[2001-db8--1]-9618+192.0.2.1-9618>"'
    assert pool.replace("slots.ads", r"^MyAddress = .*", f"MyAddress = {both}").cycle().matches
    assert not pool.replace("slots.ads", r"\+192.0.2.1-9618", "").cycle().matches


@pytest.mark.parametrize("line", ["WantMatching = false", 'WorkingCM = "other.example.org"'])
def test_a_claimed_partitionable_slot_that_wants_no_match(sites, tmp_path, line):
    pool = Snapshot(sites / "claimed_whole-1", tmp_path)
    pool.keep_ads("slots.ads", lambda ad: 'Name = "slot2@' not in ad)
    pool.add("config", "NEGOTIATOR_CONSIDER_PREEMPTION = false")
    assert not pool.cycle().matches
    pool.replace("slots.ads", r"^RemoteScheddName = \"", 'RemoteScheddName = "ap2@')
    assert pool.cycle().matches
    assert not pool.replace("slots.ads", "^WantMatching = true", line).cycle().matches


def test_two_equal_groups_take_turns_at_one_slot():
    cycles = play(TWO_GROUPS_ONE_SLOT, 10)
    matched = [match.submitter[0] for each in cycles for match in each.cycle.matches]
    assert "".join(matched) == "ababababab"


def test_one_moment_does_not_show_whose_turn_it_is():
    [((simulated, pool, _), *_)] = run(parse_scenario(TWO_GROUPS_ONE_SLOT, "pool.toml"), 1)
    assert simulated.cycle.remarks == ()
    assert "only the negotiator remembers" in negotiate(pool).cycle.remarks[0]


def test_gpu_cards_go_to_jobs_and_come_back(sites):
    """Two good cards are busy and an old one is free. All but the last job need a good one."""
    setup, _ = case(sites / "gpu_cards-1")
    [good, any_card] = Counter(
        job.id[0] for jobs in setup.pool.idle.values() for job in jobs
    ).items()
    cycles = simulate(replace(setup, runtime=600), 40)
    assert started(cycles[:1]) == [f"{any_card[0]}.0"]
    assert len(started(cycles)) == good[1] + 1

    [grown] = simulate(apply_changes(setup, ["machines=+1"]), 2)[:1]
    assert [job[0] for job in started([grown])].count(good[0]) == 2


@pytest.mark.parametrize("limit", [3, 5])
def test_leftovers_and_reused_claims_stop_at_the_schedds_limit(limit):
    scenario = '[[machines]]\ncpus = 16\n[[workloads]]\nsubmitter = "ann"\ncount = 20\nruntime = 90'
    cycles = play(scenario, 2, f"MAX_JOBS_RUNNING={limit}")
    assert [len(each.cycle.starts) for each in cycles] == [limit, limit]


def test_a_users_own_limit_holds_over_time(sites):
    setup, _ = case(sites / "users_own_limit-1")
    [schedd] = setup.pool.schedds.values()
    cycles = simulate(replace(setup, runtime=600), 60)
    most = Counter()
    for account in (account for each in cycles for account in each.cycle.accounts):
        most[account.name] = max(most[account.name], account.usage)
    assert most == schedd.user_limits
    assert not any(account.idle for account in cycles[-1].cycle.accounts)


def test_a_cool_down_ends(sites):
    setup, _ = case(sites / "cool_down-1")
    first, second = simulate(replace(setup, runtime=60), 2)  # an hour apart
    assert "1.0" not in started([first]) and "1.0" in started([second])


def test_draining_machines_start_nothing(sites):
    setup, _ = case(sites / "draining-1")
    cycles = simulate(replace(setup, runtime=60), 3)
    assert started(cycles) == [] and "stays out of use" in " ".join(cycles[0].cycle.remarks)
    with pytest.raises(UsageError, match="every machine is draining"):
        apply_changes(setup, ["machines=+1"])
