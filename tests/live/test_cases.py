import json

import pytest

from negotop.engine.cycle import negotiate
from negotop.inputs.pools.snapshot import load_snapshot
from tests.lab import families, oracle
from tests.recorded import append, assert_same_decisions, negotop

DEBUG = "D_MATCH D_FULLDEBUG"


@pytest.mark.parametrize("family", [family.__name__ for family in families.CONFORMANCE])
def test_a_snapshot_gives_the_cycle_of_the_stock_tools_dumps(pool, tmp_path, family):
    oracle.prepare(pool, families.build(family, 6), tmp_path, DEBUG)
    oracle.start_accountant(pool, "Asked")
    done = negotop("snapshot", tmp_path / "ours")
    assert (done.returncode, done.stderr) == (0, "")
    append(tmp_path / "ours/config", "NEGOTIATOR_SUBMITTER_CONSTRAINT =\n")  # the accountant's
    ours, stock = (negotiate(load_snapshot(tmp_path / name)).cycle for name in ("ours", "pool"))
    assert ours.turns and (ours.matches, ours.rejections) == (stock.matches, stock.rejections)
    limits = [turn.limit for turn in stock.turns]
    assert [turn.limit for turn in ours.turns] == pytest.approx(limits, abs=1e-6)


@pytest.mark.parametrize("family", ["hierarchy", "preemption"])
def test_the_engine_on_a_case_that_is_not_recorded(pool, tmp_path, family):
    oracle.decide(pool, families.build(family, 7), tmp_path, DEBUG)
    if "Error: Ignoring submitter" in pool.log("NegotiatorLog"):
        pytest.skip("the real cycle met a race in the lab")
    real = json.loads((tmp_path / "expected.json").read_text())
    assert_same_decisions(negotiate(load_snapshot(tmp_path / "pool")).cycle, real)
