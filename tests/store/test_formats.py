"""What users stored with earlier releases. These files never change."""

from contextlib import closing

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.store.recording import Recording
from tests.recorded import DATA


def test_a_recording_in_format_1():
    with closing(Recording.open(DATA / "format-1.negotop")) as recording:
        cycles = [recording.cycle(n, with_text=True) for n in range(len(recording))]
        assert recording.sample(1, "alice@example.org") == (None, 3, None)
    assert [len(cycle.matches) for cycle in cycles[:9]] == [0, 3, 0, 0, 0, 0, 0, 0, 0]
    assert cycles[1].matches[0][:3] == ("1.0", "alice@example.org", "slot1@cm.example.org")
    assert [(start.job, start.via) for start in cycles[2].starts] == [("1.3", "reused claim"), ("1.4", "reused claim")]
    last = cycles[-1]
    assert (last.turns[-1].group, last.groups[1].quota, last.diagnoses[-1].verdict) == ("group_bio", 6, "busy")
    assert last.findings[0].code == "group-starved" and last.findings[0].evidence[0].split()[2] in last.text
    assert last.standings[0].cause == "starved"


def test_a_snapshot_in_format_1(logs):
    pool = load_snapshot(logs / "start_refuses/pool")
    assert (len(pool.slots), len(pool.jobs), pool.accounts["alice@example.org"].priority) == (1, 1, 500)
    assert pool.config.number("NEGOTIATOR_INTERVAL") == 5
