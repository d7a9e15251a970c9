"""The README's tasks on a pool with the security of a new installation, and no token."""

from tests.lab import stories
from tests.lab.sandbox import VERSION, wait_for
from tests.recorded import json_of, negotop, wait_until
from tests.service.serving import serving

NOTE = "the users' own limits on ap2@cm.example.org and cm.example.org are not known"


def said_by(*words):
    done = negotop(*words)
    said = " ".join(f"{done.stdout} {done.stderr}".split())
    assert done.returncode == 0 or words[0] == "check", said
    for complaint in ("AUTHENTICATE", "did not answer", "are missing", "defaults are assumed"):
        assert complaint not in said
    return said


def test_the_readmes_tasks(secure_pool, tmp_path):
    pool, saved = secure_pool, tmp_path / "saved"
    stories.start(pool, stories.STORIES["claim_reuse"], stories.GROUPS)
    pool.start_another_schedd()
    wait_for("ap2", lambda: len(pool.status("-schedd", "-af", "Name")) == 2)
    stories.submit(pool, "alice", 1, 1, accounting_group="group_bio")
    wait_for("a finished job", lambda: pool.run("condor_history", "-af", "ClusterId").strip())
    assert "own limits" not in said_by("snapshot", tmp_path / "while-none-waits")

    stories.submit(pool, "alice", 3, 600, accounting_group="group_bio")
    stories.submit(pool, "bob", 1, 600, schedd="ap2@cm.example.org", request_cpus=99)
    wait_until(lambda: "bob" in pool.log("NegotiatorLog") and "2" in job_states(pool))
    notes = VERSION != "23"  # only schedds from 25.4 on have such limits

    checkup = wait_until(lambda: "never-fits" in (line := said_by("check")) and line)
    assert checkup.startswith("NEGOTOP OK") and "Users' own troubles: never-fits (bob)" in checkup
    assert "alice" in said_by("report", "--since", "12h")
    assert "no machine in the pool can run it" in (answer := said_by("why", "ap2#1.0"))
    assert "own limits" not in answer + said_by("why", "2.0")
    assert "quota" in said_by("why", "2.2")
    assert said_by("when", "2.2").count(NOTE) == notes
    assert "group_bio" in said_by("usage", "group_bio", "--since", "7d")
    assert said_by("snapshot", saved).count(NOTE) == notes
    change = "GROUP_QUOTA_DYNAMIC_group_bio=0.1"
    assert said_by("sim", saved, "--since", "7d", "--set", change).count(NOTE) == notes
    assert json_of("sim", saved)[0]["groups"]
    with serving("--record", tmp_path / "pool.negotop", "--keep", "90d") as service:
        assert service.shows("pool_cores", 3)["part_up pool"] == 1
    assert not service.said("AUTHENTICATE")


def job_states(pool):
    return pool.run("condor_q", "-allusers", "-af", "JobStatus").split()
