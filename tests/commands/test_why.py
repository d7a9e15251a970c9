import pytest

from tests.log.writing import cycle, matched, rejected, request, turn
from tests.recorded import failure, json_of, negotop
from tests.snapshots import Snapshot


@pytest.mark.parametrize(
    ("story", "words", "phrases"),
    [
        ("oversubscribed", ["judy"], ["at its quota", "2.95", "0.112", "unlike group_zero"]),
        ("oversubscribed", ["group_zero"], ["Even a quota of 0 gets surplus"]),
        ("parallel_groups", ["alice"], ["DedicatedScheduler", "allocated nothing"]),
        (
            "parallel_groups_with_pool",
            ["alice", "--pool", "pool"],
            ["Job 3.0", "allocated nothing", "whatever group they name"],
        ),
        ("cycle_delay", ["ALICE"], ["16 matches", "20 s", "NEGOTIATOR_CYCLE_DELAY"]),
        ("claim_reuse", ["alice", "--events", "EventLog"], ["1.3 and 1.4", "keeps the claim"]),
        (
            "claim_refused",
            ["1.0"],
            ["12 cycles in a row", "the claim or the start may be failing"],
        ),
    ],
)
def test_the_mailing_lists_questions_are_answered_in_five_lines(logs, story, words, phrases):
    answer = negotop("why", words[0], "NegotiatorLog", *words[1:], cwd=logs / story).stdout
    assert len(answer.splitlines()) <= 6  # the last says what the answer rests on
    assert [phrase for phrase in phrases if phrase not in " ".join(answer.split())] == []


def test_hourly_cycles_without_reasons():
    boast = "  Submitter ann@x got all it wants; removing it."
    log = "".join(cycle(turn(), request(), boast, at=f"04/08/20 {hour}:59:36") for hour in (12, 13))
    answer = negotop("why", "ann", "-", input=log).stdout
    assert len(answer.splitlines()) <= 6 and "1 h apart" in answer and "D_MATCH is off" in answer


@pytest.mark.parametrize(
    ("job", "phrase"),
    [
        ("7.0", "was matched to slot1@n1"),
        ("7.5", "along with job 7.0"),
        ("8.0", "only the first of like jobs, such as job 7.0 of ann"),
    ],
)
def test_a_job_in_the_middle_of_a_request(job, phrase):
    log = cycle(turn(), request(of=9), *matched(), request(nth=2, of=9), rejected())
    assert phrase in " ".join(negotop("why", job, "-", input=log).stdout.split())


def test_an_unknown_or_ambiguous_name(logs):
    log = logs / "busy_default/NegotiatorLog"
    assert "did you mean group_astro.alice@example.org" in failure("why", "alicia", log)
    assert "could be group_astro or group_bio" in failure("why", "group_", log)


def test_a_job_of_a_snapshot(cases):
    assert "All 20 machines lack HasSingularity" in " ".join(
        negotop("why", "8.0", cases / "requirements-1/pool").stdout.split()
    )


@pytest.fixture
def stale(cases, tmp_path):
    """A pool whose submitter ads count more idle jobs than its queue has."""
    pool = Snapshot(cases / "pslot_preemption-1", tmp_path)
    return pool.replace("submitters.ads", r"^IdleJobs = \d+", "IdleJobs = 99")


def ended(schedd, *lines):
    own = ['User = "ann@x"', "ClusterId = 90", "ProcId = 0", f'GlobalJobId = "{schedd}#90.0#1"']
    return [*own, "QDate = 1796114000", "EnteredCurrentStatus = 1796114829", *lines, ""]


@pytest.mark.parametrize(
    ("lines", "end"),
    [
        (["JobStatus = 4"], "finished"),
        (["JobStatus = 3"], "was removed"),
        (["JobStatus = 4", "JobUniverse = 7"], "finished"),
    ],
)
def test_a_job_that_the_history_has_is_not_said_to_wait(stale, lines, end):
    stale.add("history.ads", *ended("ap9", *lines))
    [answer] = json_of("why", "90.0", stale.folder, "--no-forecast")
    assert (answer["cause"], answer["basis"]) == ("finished", "observed")
    assert f"Job ap9#90.0 of ann is in no queue: it {end} at 2026-12-01 08:47:09" in answer["text"]


def test_a_job_that_the_history_lacks_may_still_wait(stale):
    stale.add("history.ads", *ended("ap9", "JobStatus = 4"))
    [answer] = json_of("why", "90.1", stale.folder)
    assert answer["cause"] == "unknown" and "still be waiting" in answer["text"]


def test_a_finished_job_of_a_schedd_whose_queue_is_empty(stale):
    stale.add("history.ads", *ended("ap8", "JobStatus = 3"), *ended("ap9", "JobStatus = 4"))
    [answer] = json_of("why", "ap9#90.0", stale.folder)
    assert "it finished" in answer["text"]
