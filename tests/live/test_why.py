"""`why` is asked about a real pool, and the pool is then left to show whether it was right."""

import time

import pytest

from tests.lab import stories
from tests.lab.sandbox import DOMAIN, wait_for
from tests.lab.stories import QUICK, Story, static_slots, submit
from tests.recorded import json_of, negotop, wait_until

COLLECTOR = "127.0.0.1:9618"
EIGHT_CORES = {"NUM_CPUS": 8, "MEMORY": 8192}
SLEEP = "executable = /bin/sleep\narguments = 600\ntransfer_executable = false\n"


def start(pool, **config):
    stories.start(pool, Story(iter, QUICK | config), {})


def why(name):
    [answer] = json_of("why", name, "--pool", COLLECTOR)
    return answer


def running(pool, job):
    return pool.run("condor_q", "-allusers", job, "-af", "JobStatus").split().count("2")


def settle(pool, job, count=1):
    """Until that many run, and the collector has heard."""
    wait_for(f"{job} to start", lambda: running(pool, job) == count)
    wait_for("the slots", lambda: pool.status("-af", "Activity").count("Busy") >= count)
    pass_cycles(pool, 1)


def pass_cycles(pool, cycles):
    def finished():
        return pool.log("NegotiatorLog").count("Finished Negotiation Cycle")

    wanted = finished() + cycles
    wait_for("more cycles", lambda: finished() >= wanted)


def stays_idle(pool, job):
    pass_cycles(pool, 2)
    return not running(pool, job)


def deploy(pool, remedy):
    with (pool.work / "policy.config").open("a") as config:
        config.write(remedy["change"] + "\n")
    pool.run("condor_reconfig", "-negotiator")
    pool.run("condor_reconfig", "-schedd")


def test_a_subgroup_that_its_parent_holds_back(pool):
    groups = {"GROUP_NAMES": "phys, phys.hep, bio", "GROUP_QUOTA_bio": 4, "GROUP_QUOTA_phys": 2}
    groups |= {"GROUP_QUOTA_phys.hep": 2, "GROUP_ACCEPT_SURPLUS_phys.hep": "true"}
    start(pool, **static_slots(6), **groups)
    submit(pool, "alice", 4, 600, accounting_group="phys.hep")
    settle(pool, "1", 2)

    answer = why("1.3")
    assert (answer["cause"], answer["machines"]) == ("group-quota", {"fits": 1})
    assert why("phys")["jobs"] == {"group-quota": 2}
    assert stays_idle(pool, "1.3")
    deploy(pool, answer["remedies"][0])
    settle(pool, "1", 4)


def test_a_big_job_behind_small_ones_and_the_cores_between(pool):
    start(pool, **EIGHT_CORES)
    submit(pool, "bob", 3, 600, request_memory=1024)
    settle(pool, "1", 3)
    submit(pool, "alice", 1, 600, request_cpus=6, request_memory=1024)
    submit(pool, "carol", 1, 600, request_cpus=9)

    answer = why("2.0")
    assert answer["cause"] == "fits-if-drained"
    assert "it asks for 6 cores, and that machine has 5" in answer["text"]
    assert "bob (3 cores)" in answer["text"]
    assert why("3.0")["cause"] == "never-fits"
    assert why(f"slot1@cm.{DOMAIN}")["cause"] == "fragmented"
    assert stays_idle(pool, "2.0")
    pool.run("condor_rm", "1.0")
    settle(pool, "2.0")
    pool.run("condor_rm", "1", "2")
    assert stays_idle(pool, "3.0")


def test_a_start_that_makes_jobs_wait_their_time(pool):
    start(pool, **static_slots(2), START="time() - TARGET.QDate > 25")
    submit(pool, "alice", 1, 600)
    queued = int(pool.run("condor_q", "-allusers", "-af", "QDate"))

    answer = why("1.0")
    assert answer["cause"] == "deferred"
    assert time.strftime("%H:%M:%S", time.gmtime(queued + 26)) in answer["text"]
    settle(pool, "1.0")
    assert int(pool.run("condor_q", "-allusers", "-af", "JobCurrentStartDate")) >= queued + 26


def test_a_misspelt_attribute_beside_a_licence(pool):
    config = {"HasMatlab": "true", "STARTD_ATTRS": "HasMatlab", "MATLAB_LIMIT": 1}
    start(pool, **static_slots(4), **config)
    submit(pool, "alice", 1, 600, requirements="HasMatlb")
    submit(pool, "alice", 2, 600, requirements="HasMatlab", concurrency_limits="matlab")
    settle(pool, "2", 1)

    misspelt, limited = why("1.0"), why("2.1")
    assert misspelt["cause"] == "never-fits" and "did you mean HasMatlab?" in misspelt["text"]
    assert "write HasMatlab for HasMatlb" in misspelt["remedies"][0]["effect"]
    assert limited["cause"] == "concurrency-limit"
    assert why("alice")["jobs"] == {"never-fits": 1, "concurrency-limit": 1}
    assert stays_idle(pool, "1.0") and not running(pool, "2.1")
    deploy(pool, limited["remedies"][0])
    pool.run("condor_qedit", "1.0", "Requirements", "HasMatlab", user="alice")
    settle(pool, "alice", 3)


def test_a_remedy_that_preempts(pool):
    start(pool, **static_slots(2))
    submit(pool, "bob", 2, 600)
    settle(pool, "1", 2)
    pool.run("condor_userprio", "-setfactor", f"bob@{DOMAIN}", "100000")
    submit(pool, "alice", 1, 600)

    answer = why("2.0")
    [remedy] = answer["remedies"]
    assert answer["cause"] == "busy" and "preempt 1 running job of bob" in remedy["effect"]
    assert stays_idle(pool, "2.0")
    deploy(pool, remedy)
    settle(pool, "2.0")
    assert running(pool, "bob") == 1
    assert "bob lost 1 running job by preemption to alice" in negotop("report").stdout


def test_a_second_negotiator_is_not_given_the_first_ones_log(pool):
    second = {
        "NAME": "second",
        "LOG": "/lab/log/SecondLog",
        "ADDRESS_FILE": "/lab/log/.second_address",
    }
    knobs = {f"SECOND.NEGOTIATOR_{name}": value for name, value in second.items()}
    (pool.work / "second").mkdir()
    (pool.work / "second").chmod(0o777)
    start(pool, **static_slots(1), **knobs, **{"SECOND.SPOOL": "/lab/second"})
    pool.start("negotiator", "-local-name", "SECOND")
    wait_for("both", lambda: len(pool.run("condor_status", "-neg", "-af", "Name").split()) == 2)
    submit(pool, "alice", 1, 600, requirements="HasMatlab")
    wait_for("a rejection", lambda: "Rejected 1.0" in pool.log("NegotiatorLog"))
    pass_cycles(pool, 1)

    assert "In the log" in negotop("why", "1.0", "--negotiator", f"cm.{DOMAIN}").stdout
    [answer] = json_of("why", "1.0", "--negotiator", "second")
    assert answer["cause"] == "never-fits" and "In the log" not in answer["text"]


def test_a_match_that_the_machine_will_not_honour(pool):
    stories.start(pool, stories.STORIES["claim_refused"], {})
    submit(pool, "alice", 1, 600)
    wait_for("three matches", lambda: pool.log("MatchLog").count("Matched 1.0") >= 3)
    # 23.9 takes each claim for a moment, in which the job counts as running.
    answers = (why("1.0") for _ in range(5))
    answer = next(each for each in answers if each["cause"] == "rematch-loop")
    assert "SubmitterUserPrio" in answer["text"]


def test_a_job_factory_a_hold_and_a_dag(pool):
    start(pool, **static_slots(1), DAGMAN_QUEUE_UPDATE_INTERVAL=5)
    pool.run("condor_submit", "-", user="alice", text=f"{SLEEP}max_idle = 2\nqueue 9\n")
    settle(pool, "1", 1)
    wait_for("the factory", lambda: pool.run("condor_q", "-allusers", "1.2", "-af", "ProcId"))
    answer = why("1.7")
    assert answer["cause"] == "not-materialized" and "max_idle" in answer["text"]
    assert "made 3 of 9" in answer["text"]

    pool.run("condor_hold", "1.1", "-reason", "the data has not come", user="alice")
    assert "the data has not come" in why("1.1")["text"]

    folder = pool.work / "dag"
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "node.sub").write_text(f"{SLEEP}queue\n")
    (folder / "all.dag").write_text("".join(f"JOB n{n} node.sub\n" for n in range(5)))
    pool.run("env", "-C", "/lab/dag", "condor_submit_dag", "-maxjobs", "2", "all.dag", user="bob")
    text = wait_until(lambda: "-maxjobs" in (said := why("2.0")["text"]) and said, 120)
    assert "3 nodes are ready but not submitted" in text
    assert len(pool.run("condor_q", "bob", "-af", "DAGNodeName").split()) == 3  # with DAGMan's own


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_commands_notice_a_dead_negotiator_with_no_set_up(pool, ending):
    start(pool, **static_slots(2))
    submit(pool, "bob", 1, 600)
    settle(pool, "1")
    *_, last = json_of("report")
    assert last["capacity"]["running"] == 1 and last["capacity"]["idle"] == {"unwanted": 1}
    assert [cycle for cycle in json_of("report") if cycle["findings"]] == []

    [negotiator] = pool.daemons["negotiator"]
    getattr(negotiator, ending)()
    negotiator.wait()
    submit(pool, "alice", 1, 600)
    [answer] = json_of("why", "2.0")
    assert (answer["cause"], answer["remedies"]) == ("negotiator-down", [])
    assert "negotiator-down" in negotop("report").stdout
    assert not running(pool, "2.0")
    pool.start("negotiator")
    settle(pool, "2.0")
