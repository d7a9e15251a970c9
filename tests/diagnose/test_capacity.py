import pytest

from tests.diagnose.test_gates import jobs, machines
from tests.engine.pools import play, standing
from tests.recorded import json_of, negotop

HOLDER = jobs("bo", 2, "memory = 7000\nruntime = 9999")
GROUP = "[config]\nGROUP_NAMES = 'g'\nGROUP_QUOTA_g = 0\n"


def idle_after(scenario):
    """The second cycle's, once bo's two jobs run on the first machine."""
    return play(scenario, 2)[-1].cycle.capacity


@pytest.mark.parametrize(
    ("policy", "waiting", "idle"),
    [
        ("", "", {"unwanted": 6}),
        ("", jobs("ann", 2, "at = 30\nmemory = 500"), {"next-cycle": 2, "unwanted": 4}),
        ("", jobs("ann", 9, "at = 30\nmemory = 1000"), {"next-cycle": 2, "stranded": 4}),
        ("", jobs("ann", 1, "at = 30\nmemory = 4000"), {"stranded": 6}),
        ("", jobs("ann", 1, "at = 30\nmemory = 500\ncpus = 8"), {"fragmented": 6}),
        (
            "",
            jobs("ann", 1, "at = 30\nmemory = 4000") + jobs("di", 1, "at=30\nmemory=5\ncpus=8"),
            {"fragmented": 6},
        ),
        ("", jobs("ann", 1, "at = 30\ncpus = 9"), {"unwanted": 6}),
        ("", jobs("cy", 1, "at = 30"), {"reserved": 6}),
        (GROUP, jobs("g.ann", 3, "at = 30\nmemory = 500"), {"held-back": 3, "unwanted": 3}),
    ],
)
def test_why_the_free_cores_of_a_machine_are_free(policy, waiting, idle):
    machine = machines("attributes = { Start = 'TARGET.Owner != \"cy\"' }")
    cores = idle_after(policy + machine + HOLDER + waiting).cores
    assert (cores.running, cores.idle) == (2, idle)


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("Draining = true, Requirements = false", "draining"),
        ("Offline = true", "offline"),
        ("Requirements = '\"the disk is gone\"'", "broken"),
        ("Hidden = true", "excluded"),
        ("State = '\"Matched\"'", "between-jobs"),
    ],
)
def test_a_machine_that_is_out_of_use(state, cause):
    policy = "[config]\nNEGOTIATOR_SLOT_CONSTRAINT = 'Hidden =!= true'\n"
    [only] = play(policy + machines(f"attributes = {{ {state} }}") + jobs("ann"))
    assert only.cycle.capacity.cores.idle == {cause: 8}


def test_gpus_have_causes_of_their_own():
    full = machines("cpus = 2\ngpus = 2\nmemory = 16384") + HOLDER
    assert idle_after(full + jobs("ann", 1, "at = 30")).gpus.idle == {"unwanted": 2}
    assert idle_after(full + jobs("ann", 1, "at = 30\ngpus = 1")).gpus.idle == {"stranded": 2}


def test_running_is_not_what_a_match_is_charged():
    first, second = play(machines("cpus = 8") + HOLDER, 2)
    assert (standing(first, "bo").running, standing(first, "bo").usage) == (0, 8)
    assert standing(second, "bo").running == 2


def test_a_groups_standing_includes_its_subgroups_and_its_json_does_not(field):
    [cycle] = json_of("sim", field / "another_jobs_cause/pool")
    running = {group["name"]: group["running"] for group in cycle["groups"]}
    assert (running["group_atlas"], running["group_atlas.prod"]) == (0, 28)
    assert sum(running.values()) == cycle["capacity"]["running"]


@pytest.mark.parametrize("oversubscribed", ["true", "false"])
def test_a_parents_due_is_that_of_its_whole_subtree(oversubscribed):
    policy = f"""
        [config]
        NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = {oversubscribed}
        GROUP_NAMES = "g, g.x"
        GROUP_QUOTA_g = 6
        "GROUP_QUOTA_DYNAMIC_g.x" = 0.5
    """
    parent = standing(
        play(policy + machines("partitionable = false") + jobs("g.x.ann", 5), 2)[-1], "g"
    )
    assert (parent.running, parent.entitled, parent.waiting) == (3, 6, 2)


def test_a_saved_pool_lends_its_cores_only_to_the_cycles_of_its_time(days, tmp_path):
    day = days / "defrag-1"
    words = ["report", day / "NegotiatorLog", "--since", "12:00", "--until", "12:30"]
    cycles = json_of(*words, "--pool", day / "hour-04", "--record", tmp_path / "day.negotop")
    known = [cycle for cycle in cycles if cycle["capacity"]]
    assert 4 < len(known) < 8 < 12 < len(cycles)
    assert known[0]["start"] > "2026-12-01T12:14:31"  # the last cycle before the pool was read
    assert all(each["capacity"]["idle"]["draining"] == 7 for each in known)
    assert min(each["capacity"]["age"] for each in known) < 60
    assert [each["capacity"] for each in json_of("report", tmp_path / "day.negotop")] == [
        each["capacity"] for each in cycles
    ]
    assert (
        "72 of 80 cores busy. 8 cores idle: 7 draining"
        in negotop("report", tmp_path / "day.negotop").stdout
    )
