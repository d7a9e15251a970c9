"""Real pools that were left to run on. What an answer must say is model-labelled."""

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from tests.diagnose.asking import ask, text_of
from tests.recorded import json_of, negotop
from tests.snapshots import Snapshot


@pytest.mark.parametrize(
    ("name", "subject", "cause", "words"),
    [
        ("promised", "2.0", "busy", "slot1@cm.example.org is promised"),
        ("promised", "alice", "busy", "seems to have its match already"),
        ("too_wide", "1.0", "never-fits", "9 slots at once, and the pool has 4"),
        ("several_faults", "alice", "never-fits", "Job 11.0: no machine in the pool"),
        ("several_faults", "3.0", "never-fits", "a little less (Memory = 16384)"),
        ("deferred", "4.0", "deferred", "waits there for its DeferralTime"),
        ("deferred", "5.0", "never-fits", "missed its deferral time"),
        ("limit_too_small", "2.0", "concurrency-limit", "more than a concurrency limit allows"),
        ("ceiling_below_a_slot", "1.2", "ceiling", "less than the pool's smallest slot"),
        ("suspended", "1.0", "running", "is suspended on slot1@cm.example.org."),
        ("rank", "2.0", "busy", "may preempt there in 35 s"),
        ("gpus", "cm.example.org#1.2", "busy", "held by ml.alice itself (2 GPUs)."),
        ("two_holders", "3.0", "busy", "bob has 25 more jobs waiting"),
        ("weights", "a", "running", "Its slots weigh 8"),
        ("drained", "2.0", "draining", "condor_drain -cancel"),
        ("drained_by_hand", "6.0", "never-fits", "1 has too little disk"),
        ("drained_by_hand", "2.59", "busy", "1 is draining"),
        ("dead_machine", "20.0", "running", "its schedd lost touch with that machine 4 min ago"),
        ("dead_machine", "20.1", "running", "is running on slot1_1@node2"),
        ("dead_machine", "node1", "running", "lost touch with 4 of its 4 jobs"),
        ("dead_machine", "21.0", "concurrency-limit", "not set. CONCURRENCY_LIMIT_DEFAULT is 0"),
        ("free_but_refusing", "2.0", "busy", "3 other slots are free, but refuse it"),
        ("dead_schedd", "ap2#1.0", "unknown", "ap2@cm.example.org, does not answer"),
    ],
)
def test_a_ticket(tickets, name, subject, cause, words):
    answer = ask(subject, load_snapshot(tickets / name / "pool"))
    assert answer.cause == cause
    assert words in text_of(answer)


def test_a_replay_uses_a_machine_that_condor_drain_has_since_closed(tickets):
    pool = tickets / "drained_by_hand/pool"
    cycles = json_of("sim", pool, "--since", "2027-01-05 16:25", "--cycles", 9)
    assert any("node4" in match["slot"] for cycle in cycles for match in cycle["matches"])


def test_a_black_hole_is_mended_once_a_job_lasts_there(tickets):
    """No job has ended well on it since."""
    [answer] = json_of("why", "node2", tickets / "dead_machine/pool")
    assert "was a black hole until" in answer["text"] and "is a black hole" not in answer["text"]


def test_a_request_that_only_a_running_jobs_slot_defines(tickets, tmp_path):
    pool = Snapshot(tickets / "several_faults", tmp_path)
    pool.replace("slots.ads", r"(?i)^(?=dynamicslot = true)", "MemoryUsage = 3\n")
    assert ask("9.0", load_snapshot(pool.folder)).cause == "never-fits"


def test_a_dynamic_slot_that_has_no_ad_yet_is_counted(tickets, tmp_path):
    pool = Snapshot(tickets / "several_faults", tmp_path)
    pool.keep_ads("slots.ads", lambda ad: 'ame = "slot1_2@' not in ad)
    capacity = json_of("sim", pool.folder)[0]["capacity"]
    assert (capacity["cores"], capacity["idle"]["between-jobs"]) == (8, 1)


def test_a_submitter_that_the_negotiator_has_not_heard_of_takes_nothing(days):
    pool = load_snapshot(days / "defrag-1/hour-04")
    assert "on slot1@node05" in text_of(ask("10.29", pool))  # as the real cycle had it
    assert "has yet to tell the negotiator" in text_of(ask("19.0", pool))


def test_a_job_that_starts_each_time_is_not_said_to_fail_to(tickets):
    said = negotop("report", "NegotiatorLog", "--events", "EventLog", cwd=tickets / "requeued")
    assert "It starts, and then comes straight back" in " ".join(said.stdout.split())


def test_a_job_that_has_left_is_not_found_in_later_requests(days):
    day = days / "defrag-1"
    [answer] = json_of("why", "1.3", day / "NegotiatorLog", "--events", day / "EventLog")
    assert (answer["cause"], answer["basis"]) == ("finished", "observed")
