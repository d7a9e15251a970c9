from datetime import datetime

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from tests.commands.test_when import said
from tests.log.writing import STARTED, cycle, lines, matched, rejected, request, turn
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


def ended(schedd, *more):
    own = ['User = "ann@x"', "ClusterId = 90", "ProcId = 0", f'GlobalJobId = "{schedd}#90.0#1"']
    return [*own, "QDate = 1796114000", "EnteredCurrentStatus = 1796114829", *more, ""]


@pytest.mark.parametrize(
    ("status", "end"),
    [
        (["JobStatus = 4"], "finished"),
        (["JobStatus = 3"], "was removed"),
        (["JobStatus = 4", "JobUniverse = 7"], "finished"),
    ],
)
def test_a_job_that_the_history_has_is_not_said_to_wait(stale, status, end):
    stale.add("history.ads", *ended("ap9", *status))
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


def test_only_the_notes_that_bear_on_the_answer_are_shown(cases_25, tmp_path):
    pool = Snapshot(cases_25 / "25-two_schedds-1", tmp_path)
    pool.add("config", "NEGOTIATOR_CROSS_SLOT_PRIOS = true")
    pool.keep_ads("jobs.ads", lambda ad: 'GlobalJobId = "ap1@' in ad)
    silent = "the jobs of ap2@cm.example.org are missing"
    (pool.folder / "NOTES").write_text(f"missing: {silent}: it did not answer\n")
    loaded = load_snapshot(pool.folder)
    job, there = loaded.jobs[0].id, loaded.out_of_sight[0]

    elsewhere = said("why", job, pool.folder)
    assert silent not in elsewhere and "left out; -v shows all" in elsewhere
    assert "NEGOTIATOR_CROSS_SLOT_PRIOS" in elsewhere
    assert silent in said("why", there, pool.folder)
    verbose = said("why", job, pool.folder, "-v")
    assert silent in verbose and "left out" not in verbose
    assert silent in str(json_of("why", job, pool.folder)[0]["remarks"])


def test_a_held_job_needs_no_config(cases, tmp_path):
    pool = Snapshot(cases / "requirements-1", tmp_path).remove("config")
    assert "Note: no config" in said("why", "8.0", pool.folder)
    pool.replace("jobs.ads", "^JobStatus = 1", "JobStatus = 5")
    assert "Note:" not in said("why", "8.0", pool.folder)


def test_the_answer_is_out_before_the_history_is_read(cases, tmp_path):
    pool = cases / "pslot_preemption-1/pool"
    job = next(iter(load_snapshot(pool).idle.values()))[0]
    done = negotop("why", job.id, pool, "--history", tmp_path / "nowhere")
    assert done.stdout.startswith(f"Job {job.id} of") and "nowhere" in done.stderr


def at(minute):
    return f"03/07/24 09:{minute:02}:00"


def turned_down(minute, reason):
    return cycle(turn(), request(of=4), rejected(reason=reason), at=at(minute))


@pytest.mark.parametrize("name", ["ann", "7.0"])
def test_a_period_is_counted_over_all_its_cycles(name):
    limit = "concurrency limit matlab reached"
    reasons = ["no match found"] * 5 + [limit] * 3 + ["no match found"] * 4
    log = "".join(turned_down(minute, reason) for minute, reason in enumerate(reasons))
    [answer] = json_of("why", name, "-", "--since", "09:05", "--until", "09:08:30", input=log)
    assert answer["cause"] == "concurrency-limit"
    assert "- concurrency: in 3 cycles, 09:05:00 to 09:07:00" in answer["text"]
    assert "- no match: at 09:08:00" in answer["text"]


def aborted(moment):
    return lines(STARTED, "Couldn't fetch ads: no answer", "Aborting negotiation cycle", at=moment)


def test_the_aborted_cycles_of_a_period_count_too():
    outage = "".join(aborted(at(minute)) for minute in range(1, 4))
    log = turned_down(0, "no match found") + outage + turned_down(4, "no match found")
    [answer] = json_of("why", "ann", "-", "--until", "09:30", input=log)
    assert answer["jobs"] == {"collector-down": 4, "no-match": 4}
    assert answer["cause"] == "collector-down"


@pytest.mark.parametrize(
    ("more_slots", "changed_ago", "is_aborted", "is_in_doubt"),
    [
        ([0, 0], 900, True, False),
        ([1, 0], 900, True, True),
        ([4, 0], 900, False, True),
        ([4, 0], 5, False, False),  # dynamic slots have ended
        ([40, 0], 5, False, True),  # more than these machines could have had
    ],
)
def test_machines_that_have_just_gone_missing(
    cases, tmp_path, more_slots, changed_ago, is_aborted, is_in_doubt
):
    pool = Snapshot(cases / "requirements-1", tmp_path)
    first = (pool.folder / "slots.ads").read_text().split("\n\n")[0]
    now = load_snapshot(pool.folder).now
    own = ["PartitionableSlot = true", "TotalSlotCpus = 8", "JobStarts = 99"]
    own += ["NumDynamicSlots = 0", f"NumDynamicSlotsTime = {now - changed_ago}"]
    (pool.folder / "slots.ads").write_text("\n".join([first.strip(), *own, ""]))

    def ago(seconds):
        return datetime.fromtimestamp(now - seconds).strftime("%m/%d/%y %H:%M:%S")

    before, after = (f"Public ads include 1 submitter, {1 + n} startd" for n in more_slots)
    outage = aborted(ago(60)) if is_aborted else ""
    log = cycle(before, at=ago(120)) + outage + cycle(after, at=ago(1))
    (pool.folder / "NOTES").write_text("missing: the collector knows of no negotiator\n")
    [answer] = json_of("why", "8.0", "-", "--pool", pool.folder, input=log)
    assert answer["cause"] == ("unknown" if is_in_doubt else "never-fits")
    assert ("gone missing" in answer["text"]) == is_in_doubt
