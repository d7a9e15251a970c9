"""Real sites' policies on a real startd."""

import json
from dataclasses import replace

import pytest

from negotop.engine.cycle import negotiate
from negotop.inputs.pools.snapshot import load_snapshot
from tests.lab import site_oracle, sites, stories
from tests.lab.oracle import FINISHED
from tests.lab.sandbox import VERSION, wait_for
from tests.recorded import assert_same_decisions, negotop, read

# Each takes a quarter of a minute, so the older version gets those that ask most of a snapshot.
ON_23 = ("prefixed_knobs", "start_vanilla", "many_gpus", "second_negotiator", "newcomers")


@pytest.mark.parametrize("name", sites.SITES if VERSION == "25" else ON_23)
def test_a_snapshot_gives_the_real_cycle(pool, tmp_path, name):
    def take_snapshot():
        done = negotop("snapshot", tmp_path / "ours")
        assert (done.returncode, done.stderr) == (0, "")

    site = sites.build(name, 7)
    site_oracle.decide(pool, site, tmp_path, take_snapshot)
    if "Error: Ignoring submitter" in pool.log("NegotiatorLog"):
        pytest.skip("the real cycle met a race in the lab")
    real = json.loads((tmp_path / "expected.json").read_text())
    assert_same_decisions(negotiate(load_snapshot(tmp_path / "ours")).cycle, real)


def test_groups_take_turns_at_the_odd_slots_as_the_real_ones_do(pool, tmp_path):
    """The startd is gone and its ads stay, so every cycle finds the same pool."""
    quotas = {"a": 0.45, "b": 0.3, "c": 0.25}
    config = stories.QUICK | stories.static_slots(2)
    config |= {"NEGOTIATOR_INTERVAL": 2, "GROUP_NAMES": "a, b, c"}
    config |= {"NEGOTIATOR_USE_SLOT_WEIGHTS": "false", "GROUP_ACCEPT_SURPLUS": "true"}
    pool.configure(config | {f"GROUP_QUOTA_DYNAMIC_{name}": q for name, q in quotas.items()})
    pool.start_collector()
    pool.start("schedd")
    pool.start("startd")
    wait_for("the daemons", lambda: pool.status("-schedd", "-af", "Name"))
    for group in quotas:
        stories.submit(pool, "alice", 50, 1, accounting_group=group)
    wait_for("the ads", lambda: pool.status("-submitters", "-af", "IdleJobs") == ["50"] * 3)
    wait_for("the slots", lambda: len(pool.status("-af", "Name")) == 2)
    pool.stop("startd")
    pool.start("negotiator")
    wait_for("six cycles", lambda: pool.log("NegotiatorLog").count(FINISHED) >= 6)
    negotop("snapshot", tmp_path / "ours")

    ours, rotation, served = load_snapshot(tmp_path / "ours"), {}, set()
    for number, real in enumerate(read(pool.log("NegotiatorLog"))[:6]):
        decision = negotiate(replace(ours, now=ours.now + number), rotation)
        rotation = decision.rotation
        given = [match.submitter for match in decision.cycle.matches]
        assert given == [match.submitter for match in real.matches]
        served.add(tuple(given))
    assert len(served) > 1
