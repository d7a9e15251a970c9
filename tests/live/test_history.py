"""A real schedd is asked for its history, and the replay is held against what its jobs did."""

import pytest

from tests.lab.sandbox import wait_for
from tests.lab.stories import static_slots, submit
from tests.live.test_why import start
from tests.recorded import json_of, negotop

SLEEP = "executable = /bin/sleep\narguments = 12\ntransfer_executable = false\n"


def finished(pool):
    rows = pool.run("condor_history", "-af", "Owner", "JobCurrentStartDate", "CompletionDate")
    return [(owner, *map(int, times)) for owner, *times in map(str.split, rows.splitlines())]


def test_usage_and_a_replay_with_no_set_up(pool, tmp_path):
    start(pool, **static_slots(4))
    pool.run("condor_submit", "-", user="alice", text=f"{SLEEP}max_materialize = 2\nqueue 6\n")
    submit(pool, "bob", 2, 15)
    wait_for("the jobs to end", lambda: len(finished(pool)) == 8, 180)
    seconds = sum(end - start for owner, start, end in finished(pool) if owner == "alice")

    rows = {row["name"].partition("@")[0]: row for row in json_of("usage")}
    assert rows["alice"]["used"] * 3600 == pytest.approx(seconds, abs=1)
    assert (rows["alice"]["starts"], rows["bob"]["starts"]) == (6, 2)

    assert "with 8 finished jobs" in negotop("snapshot", tmp_path / "pool").stdout
    assert "/bin/sleep" not in (tmp_path / "pool/history.ads").read_text()
    for source in (tmp_path / "pool", "127.0.0.1:9618"):
        cycles = json_of("sim", source, "--since", "10m", "--until", "+2m")
        starts = [start["submitter"] for cycle in cycles for start in cycle["starts"]]
        running = [each["running"] for cycle in cycles for each in cycle["submitters"]]
        assert len(starts) == 8
        assert max(running) == 2  # there is room for all four, but not in the factory
