"""Each machine is asked for its own CLAIM_WORKLIFE."""

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.slot_ads import WORKLIFE, machine_of
from tests.lab.sandbox import wait_for
from tests.lab.stories import static_slots
from tests.live.test_why import COLLECTOR, start
from tests.recorded import negotop


def test_a_snapshot_has_each_machines_own(pool, tmp_path):
    own = "ifThenElse(Cpus > 1,3600,0)"
    start(pool, **static_slots(1))
    pool.start_machine("node01", CLAIM_WORKLIFE=own)
    wait_for("the machine", lambda: "node01" in pool.run("condor_status", "-af", "Machine"))
    negotop("snapshot", tmp_path / "saved", "--pool", COLLECTOR)
    slots = load_snapshot(tmp_path / "saved").slots
    lives = {machine_of(slot).partition(".")[0]: slot[WORKLIFE] for slot in slots}
    assert lives["node01"].replace(" ", "") == own.replace(" ", "")
    assert lives["cm"].isdecimal()
