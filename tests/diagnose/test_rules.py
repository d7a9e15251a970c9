"""The two rules: a gate is the cause only if opening it would help, and a start must be earned."""

from dataclasses import replace

import pytest

from negotop.diagnose.examination import examine
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.match.analysis import Analyst
from negotop.model.concluded import jobs_by_cause
from negotop.pool.empty_slots import unclaimed
from tests.diagnose.asking import ask, pool_of, text_of
from tests.recorded import explained, json_of, read
from tests.sim.running import config, jobs, machines
from tests.snapshots import Snapshot

FOUR_SLOTS = machines("cpus = 4\npartitionable = false")
TWO_A_TURN = config(CONDOR_VERSION="25.14.1", MAX_CONCURRENT_UPLOADS_PER_USER=2)
SPLINTERED = machines("cpus = 1") + "".join(jobs("ann", 1, f"memory = {n}") for n in range(1, 511))
LIMITS = [TWO_A_TURN, config(MAX_JOBS_RUNNING=2), config(CURB_MATCHMAKING="true")]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_schedd_is_blamed_for_the_jobs_that_would_start_without_its_limit(limit):
    pool = pool_of(limit + FOUR_SLOTS + jobs("ann", 6))
    assert [ask(f"1.{n}", pool).cause for n in (3, 4)] == ["schedd-limit", "queued"]
    assert "would start if its schedd offered them" in text_of(ask("1.4", pool))


def test_a_schedd_stops_nobody_on_a_full_pool():
    """The first kind of job uses up the offers, so the second is never tried."""
    full = TWO_A_TURN + machines("cpus = 2\npartitionable = false") + jobs("bo", 2)
    waiting = jobs("ann", 2, "at = 30") + jobs("ann", 2, "at = 30\nmemory = 99")
    answer = ask("ann", pool_of(full + waiting, 2))
    assert answer.jobs == {"busy": 4} and "UPLOADS" not in text_of(answer)


@pytest.mark.parametrize("limit", [*LIMITS, config(NEGOTIATOR_JOB_CONSTRAINT="false")])
def test_no_limit_is_blamed_for_a_job_that_fits_nowhere(limit):
    pool = pool_of(limit + FOUR_SLOTS + jobs("ann", 3) + jobs("ann", 1, "cpus = 64"))
    assert ask("2.0", pool).cause == "never-fits"


def test_a_schedd_is_blamed_for_a_job_that_would_preempt():
    ranking = machines(
        "cpus = 2\npartitionable = false\nattributes = { Rank = 'Owner == \"ann\"' }"
    )
    scenario = config(MAX_JOBS_RUNNING=2) + ranking + jobs("bo", 2) + jobs("ann", 1, "at = 30")
    assert ask("2.0", pool_of(scenario, 2)).cause == "schedd-limit"


def test_no_remedy_leaves_a_group_with_nothing():
    groups = config(GROUP_NAMES="a", GROUP_QUOTA_a=3)
    pool = pool_of(groups + FOUR_SLOTS + jobs("a.ann", 9) + jobs("bo", 9))
    assert ask("1.3", pool).cause == "group-quota"
    assert [each for each in ask("1.3", pool).remedies if "GROUP_QUOTA_a" in each.change] == []


class Moment:
    """A machine whose claims all fail, and a job, with their times moved."""

    def __init__(self, field, folder):
        self.saved = Snapshot(field / "machine_takes_no_claim_a", folder)
        self.now = load_snapshot(self.saved.folder).now

    def ago(self, part, name, seconds):
        line = f"{name} = {self.now - seconds}"
        self.saved.replace(f"{part}.ads", rf"^{name} = \d+", line)

    def answer(self):
        return ask("1.0", load_snapshot(self.saved.folder))


@pytest.mark.parametrize(
    ("job", "room", "cycle", "cause", "words"),
    [
        (60, 60, 1, "overdue", "expected it to have started"),
        (1, 60, 3, "next-cycle", "nothing stops it"),
        (60, 1, 3, "next-cycle", "nothing stops it"),
        (8, 60, 3, "next-cycle", "A cycle has passed without starting it"),
        (60, 60, 600, "next-cycle", "That cycle is 10 min late"),
    ],
)
def test_how_long_the_job_and_the_room_have_been_there(
    field, tmp_path, job, room, cycle, cause, words
):
    moment = Moment(field, tmp_path)
    moment.ago("jobs", "EnteredCurrentStatus", job)
    moment.ago("slots", "EnteredCurrentState", room)
    moment.ago("userprio", "LastUpdate", cycle)
    answer = moment.answer()
    assert answer.cause == cause and words in text_of(answer)
    assert ("nothing stops it" in text_of(answer)) == (words == "nothing stops it")


def test_room_that_a_job_may_just_have_left_is_not_held_against_the_next(field, tmp_path):
    moment = Moment(field, tmp_path)
    moment.ago("jobs", "EnteredCurrentStatus", 600)
    moment.ago("slots", "EnteredCurrentState", 600)
    moment.saved.replace("slots.ads", "^JobStarts = 0", "JobStarts = 1")
    assert moment.answer().cause == "next-cycle"
    moment.ago("slots", "LastHeardFrom", 200)
    assert moment.answer().cause == "overdue"


def test_a_change_wipes_the_slate(field):
    pool = field / "machine_takes_no_claim_a/pool"
    [real], [changed] = (json_of("sim", pool, *each) for each in ([], ["--set", "factor:alice=9"]))
    assert [each["cause"] for each in real["waiting"]] == ["overdue"]
    assert real["capacity"]["idle"]["not-starting"] == changed["capacity"]["idle"]["next-cycle"]


def test_few_starts_of_healthy_pools_are_called_overdue(days):
    hours = sorted(days.glob("*/hour-*"))
    records = [each for hour in hours for each in json_of("sim", hour)[0]["waiting"]]
    assert hours and [each for each in records if each["cause"] == "overdue"] == []


@pytest.mark.parametrize(
    ("lines", "cause", "words"),
    [
        (
            "NumShadowStarts = 1; NumJobStarts = 1; VacateReasonCode = 1019",
            "next-cycle",
            "preempted",
        ),
        ("NumShadowStarts = 9; NumJobStarts = 9", "next-cycle", "tried 9 times"),
        ("NumShadowStarts = 1; NumJobStarts = 0", "next-cycle", "never started"),
        ("NumShadowStarts = 3; NumJobStarts = 1", "failing", "failed to start twice"),
        ("NumHolds = 2; LastHoldReasonCode = 1", "next-cycle", "ran condor_hold"),
        (
            "NumShadowStarts = 1; NumHolds = 3; LastHoldReasonCode = 3",
            "next-cycle",
            "released once",
        ),
        (
            "NumShadowStarts = 4; NumJobStarts = 4; NumJobCompletions = 4; ExitCode = 7",
            "failing",
            "exit code 7",
        ),
    ],
)
def test_a_job_that_has_been_tried_before(field, tmp_path, lines, cause, words):
    moment = Moment(field, tmp_path)
    moment.ago("jobs", "QDate", 7200)
    moment.ago("jobs", "EnteredCurrentStatus", 1)
    moment.saved.replace("jobs.ads", r"^Num\w+ = 0\n", "")
    moment.saved.add_to_each("jobs.ads", lines.replace("; ", "\n"))
    text = text_of(moment.answer())
    assert moment.answer().cause == cause and words in text
    assert "in the queue for 2 h" in text and "nothing stops it" not in text


def test_a_parallel_job_needs_only_the_slots_that_are_not_kept_for_it(field, tmp_path):
    pool = load_snapshot(field / "kept_for_parallel_a/pool")
    assert "keeps 3 slots idle for it" in text_of(ask("2.0", pool))
    busy, *kept = pool.slots
    freed = unclaimed(busy) | {"enteredcurrentstate": str(pool.now)}
    pool = replace(pool, slots=(freed, *kept), jobs=tuple(job for job in pool.jobs if job.parallel))
    assert ask("2.0", pool).cause == "next-cycle"


def test_the_attribute_that_splits_a_queue_is_named():
    answer = ask("ann", pool_of(SPLINTERED))
    assert "mostly because RequestMemory has 510 different values" in text_of(answer)


def test_without_the_config_a_limit_that_the_log_shows_is_the_cause(cases, tmp_path):
    case = cases / "groups-1"
    words = [case / "NegotiatorLog", "--pool"]
    bare = Snapshot(case, tmp_path).remove("config").folder
    known, unknown = (json_of("report", *words, pool)[-1] for pool in (case / "pool", bare))
    at_quota = [each for each in unknown["waiting"] if each["cause"] == "group-quota"]
    really = {each["submitter"] for each in known["waiting"] if each["cause"] == "group-quota"}
    assert at_quota and {each["submitter"] for each in at_quota} >= really
    record = at_quota[0]
    assert json_of("why", record["job"], *words, bare)[0]["cause"] == "group-quota"


def test_a_log_is_still_read_beside_a_pool_that_the_engine_refuses(cases, tmp_path):
    case = cases / "groups-1"
    pool = Snapshot(case, tmp_path).add("config", "PREEMPTION_REQUIREMENTS = ((").folder
    last = json_of("report", case / "NegotiatorLog", "--pool", pool)[-1]
    assert last["submitters"] and "PREEMPTION_REQUIREMENTS" in last["remarks"][-1]


def test_jobs_that_came_after_a_stale_pool_was_read_go_by_the_log(cases):
    case = cases / "concurrency-1"
    cycle = read((case / "NegotiatorLog").read_text())[-1]
    pool = load_snapshot(case / "pool")
    earlier = replace(pool, now=pool.now - 200, jobs=())
    [stale], [alone] = (
        explained([each]) for each in (examine(cycle, Analyst(earlier), True), cycle)
    )
    assert jobs_by_cause(stale.waiting) == jobs_by_cause(alone.waiting)
    assert "concurrency-limit" in [each.outcome for each in stale.submitters]
