"""One small pool for each thing that can stop a job, or that could be mistaken for it."""

import pytest

from negotop.errors import NegotopError
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.words.answers.queue_states import state_of
from tests.diagnose.asking import ask, pool_of, text_of
from tests.recorded import failure, json_of, negotop
from tests.sim.running import jobs, machines
from tests.snapshots import Snapshot

FOUR_SLOTS = "[[machines]]\ncpus = 4\npartitionable = false\n"


def test_each_machine_is_in_one_class_by_its_own_start():
    pool = pool_of(
        machines("attributes = { Start = 'TARGET.Owner == \"bo\"' }", 3)
        + machines("attributes = { Start = 'KeyboardIdle > 900', KeyboardIdle = 5 }", 2)
        + machines("cpus = 2")
        + machines("attributes = { Draining = true, Requirements = false }")
        + jobs("ann", more="cpus = 4")
    )
    answer = ask("1.0", pool)
    assert answer.cause == "draining"
    assert answer.machines == {"draining": 1, "refused": 5, "never-fits": 1}
    assert '3 refuse it: START needs `TARGET.Owner == "bo"`' in text_of(answer)


def test_no_change_to_the_job_is_offered_for_a_clause_that_names_nothing_in_it():
    desktop = machines("attributes = { Start = 'KeyboardIdle > 900', KeyboardIdle = 5 }")
    answer = ask("1.0", pool_of(desktop + jobs("ann")))
    assert "refuses every job" in text_of(answer) and "KeyboardIdle = 5" in text_of(answer)
    assert answer.remedies == ()


def test_what_start_asks_of_a_job_is_offered():
    picky = machines("attributes = { Start = 'TARGET.Queue =?= \"short\"' }")
    [remedy] = ask("1.0", pool_of(picky + jobs("ann"))).remedies
    assert remedy.change is None and 'give the job Queue = "short"' in remedy.effect


def test_a_misspelt_attribute_of_the_job():
    picky = machines("attributes = { Start = 'TARGET.ProjectName =!= undefined' }")
    answer = ask("1.0", pool_of(picky + jobs("ann", more="attributes = { ProjectNam = '\"x\"' }")))
    assert "did you mean ProjectName?" in text_of(answer) and len(answer.remedies) == 1


@pytest.mark.parametrize(("asked", "remedies"), [(17000, 1), (99000, 0)])
def test_asking_for_less_is_offered_only_if_it_is_not_much_less(asked, remedies):
    answer = ask("1.0", pool_of(machines("memory = 16384") + jobs("ann", more=f"memory = {asked}")))
    assert answer.cause == "never-fits" and "that machine has 16 GB" in text_of(answer)
    assert len(answer.remedies) == remedies


def test_a_clock_that_will_not_be_enough_is_not_called_a_deferral():
    later = "requirements = 'time() > QDate + 600'\n"
    assert ask("1.0", pool_of(machines("cpus = 2") + jobs("ann", more=later))).cause == "deferred"
    answer = ask("1.0", pool_of(machines("cpus = 2") + jobs("ann", more=f"{later}cpus = 3")))
    assert answer.cause == "never-fits" and "too few cores" in text_of(answer)


def test_a_job_that_its_schedd_puts_on_leftovers_is_not_stopped():
    pool = pool_of(machines("cpus = 4") + jobs("ann", 5))
    assert [ask(f"1.{n}", pool).cause for n in (0, 3, 4)] == ["next-cycle", "next-cycle", "queued"]


def test_a_quota_that_only_a_whole_slots_charge_reaches_is_not_blamed():
    group = "[config]\nGROUP_NAMES = 'g'\nGROUP_QUOTA_g = 6\n"
    pool = pool_of(group + machines("memory = 4096", 2) + jobs("g.ann", 9, "memory = 2048"))
    assert ask("1.2", pool).cause == "queued"


@pytest.mark.parametrize(
    ("policy", "who", "cause", "change"),
    [
        (
            "[config]\nGROUP_NAMES = 'g'\nGROUP_QUOTA_g = 2\n",
            "g.ann",
            "group-quota",
            "GROUP_ACCEPT_SURPLUS_g=true",
        ),
        (
            "[config]\nGROUP_NAMES = 'g'\nGROUP_QUOTA_g = 0\n",
            "g.ann",
            "starved",
            "GROUP_ACCEPT_SURPLUS_g=true",
        ),
        (
            "[[submitters]]\nname = 'ann'\nceiling = 2\n",
            "ann",
            "ceiling",
            "ceiling:ann@example.org=-1",
        ),
        ("[config]\nMAX_JOBS_RUNNING = 2\n", "ann", "schedd-limit", "MAX_JOBS_RUNNING=4"),
        (
            "[config]\nNEGOTIATOR_JOB_CONSTRAINT = 'false'\n",
            "ann",
            "excluded",
            "NEGOTIATOR_JOB_CONSTRAINT=",
        ),
    ],
)
def test_a_limit_and_what_lifts_it(policy, who, cause, change):
    answer = ask("1.3", pool_of(policy + FOUR_SLOTS + jobs(who, 4)))
    assert (answer.cause, answer.remedies[0].change) == (cause, change)


def test_fair_share_says_who_gets_the_slots_and_who_would_pay():
    answer = ask("2.3", pool_of(FOUR_SLOTS + jobs("ann", 4) + jobs("bo", 4)))
    assert answer.cause == "over-share" and "would go to ann (priority 500)" in text_of(answer)
    assert "give less to ann" in answer.remedies[0].effect


def test_a_limit_is_not_lifted_where_that_would_not_help():
    policy = "[[submitters]]\nname = 'ann'\nceiling = 0\n"
    pool = pool_of(policy + FOUR_SLOTS + jobs("bo", 4) + jobs("ann", more="at = 30"), 2)
    answer = ask("2.0", pool)
    assert answer.cause == "busy" and "Even with room it would wait" in text_of(answer)
    assert [each for each in answer.remedies if "ceiling" in each.change] == []


def test_a_group_is_answered_with_its_subgroups(field):
    answer = ask("group_atlas", load_snapshot(field / "another_jobs_cause/pool"))
    assert answer.cause == "busy" and answer.jobs["never-fits"] >= 1
    assert "group_atlas.prod holds 28 of a quota of 12" in text_of(answer)


def test_a_machine(days):
    answer = ask("node02", load_snapshot(days / "defrag-1/hour-04"))
    assert answer.cause == "draining" and "7 cores" in text_of(answer)
    assert "condor_defrag" in text_of(answer)


def test_one_id_on_two_schedds(field, tmp_path):
    pool = Snapshot(field / "another_jobs_cause", tmp_path)
    ad = next(ad for ad in (pool.folder / "jobs.ads").read_text().split("\n\n") if "#13.3#" in ad)
    here, there = ("ap1", "ap2") if "ap1@" in ad else ("ap2", "ap1")
    pool.add("jobs.ads", "", ad.strip().replace(f"{here}@", f"{there}@"), "JobStatus = 5")
    both = {each["subject"]: each["cause"] for each in json_of("why", "13.3", pool.folder)}
    assert both == {f"{here}@cm.example.org#13.3": "busy", f"{there}@cm.example.org#13.3": "held"}
    assert ask(f"{there}#13.3", load_snapshot(pool.folder)).cause == "held"
    with pytest.raises(NegotopError, match="there are ap1@"):
        ask("ap3#13.3", load_snapshot(pool.folder))


def test_a_pool_that_was_read_after_the_negotiator_stopped(field, tmp_path):
    pool = Snapshot(field / "one_start_per_cycle", tmp_path).remove("userprio.ads")
    log = field / "one_start_per_cycle/NegotiatorLog"
    assert json_of("why", "1.1", log, "--pool", pool.folder)[0]["cause"] == "next-cycle"
    pool.replace(
        "jobs.ads", r"^ServerTime = (\d+)", lambda found: f"ServerTime = {int(found[1]) + 900}"
    )
    assert json_of("why", "1.1", log, "--pool", pool.folder)[0]["cause"] == "negotiator-down"


def test_a_period_chooses_the_cycles(logs, field):
    log = logs / "claim_refused/NegotiatorLog"
    first = json_of("report", log)[1]["start"]
    [whole], [early] = (json_of("why", "1.0", log, *end) for end in ([], ["--until", first]))
    assert (whole["cause"], early["as_of"]) == ("rematch-loop", first) and early["cause"] != whole[
        "cause"
    ]
    assert "need a log" in failure("why", "1.0", field / "deferred/pool", "--since", "2h", status=2)


def test_the_answer_says_what_it_rests_on_and_how_old_that_is(field):
    last = negotop("why", "1.2", field / "user_cap_why/pool").stdout.partition("\n\n")[0]
    assert "(Simulated on the pool as of 2026-12-31 18:18:56, " in last and last.endswith("ago.)")


@pytest.mark.parametrize(
    ("reported", "queued", "said"),
    [(0, 0, "has not reported on its nodes"), (40, 2, "of 20 s ago, 3 nodes are ready")],
)
def test_a_dag_s_figures_show_their_age(reported, queued, said):
    pool = pool_of(machines("cpus = 2") + jobs("ann"))
    began = pool.now - 60
    figures = {
        "jobstatus": 2,
        "enteredcurrentstatus": began,
        "dag_adupdatetime": began + reported,
        "dag_nodesready": 3,
        "dag_nodesqueued": queued,
    }
    [job] = pool.jobs
    dagman = job._replace(ad={name: str(figure) for name, figure in figures.items()})
    assert said in state_of(dagman, pool).details[0]


@pytest.mark.parametrize(
    ("start", "are_rivals"), [("true", True), ("TARGET.RequestCpus > 1", False)]
)
def test_smaller_jobs_are_rivals_only_where_they_may_run(start, are_rivals):
    scenario = (
        machines(f"attributes = {{ Start = '{start}' }}")
        + jobs("ann", 1, "cpus = 4\nmemory = 16384")
        + jobs("bo", 1, "at = '1m'\ncpus = 8")
        + jobs("cy", 1, "at = '1m'")
    )
    answer = ask("2.0", pool_of(scenario, 4))
    assert answer.cause == "fits-if-drained"
    assert ("Smaller jobs are waiting" in text_of(answer)) is are_rivals
