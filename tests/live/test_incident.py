"""A bad night on a pool whose schedds soon forget. Afterwards only the recording is asked."""

import random
import re
import signal
import time
from collections import Counter
from contextlib import closing

import pytest

from negotop.store.files import open_recording
from tests.lab.oracle import read_ads
from tests.lab.sandbox import DOMAIN, wait_for
from tests.lab.stories import GROUPS, QUICK, static_slots, submit
from tests.live.test_why import start
from tests.recorded import json_of, negotop, wait_until
from tests.service.serving import serving

AP1, AP2 = f"cm.{DOMAIN}", f"ap2@cm.{DOMAIN}"
FORGETFUL = {
    "MAX_HISTORY_LOG": 250_000,
    "JOB_EPOCH_HISTORY": "$(SPOOL)/epochs",
    "MAX_EPOCH_HISTORY_LOG": 250_000,
    "PER_JOB_HISTORY_DIR": "$(LOCK)",
}
POLICY = QUICK | GROUPS | FORGETFUL | {"GROUP_ACCEPT_SURPLUS": "true", "CLAIM_WORKLIFE": 10}
POLICY |= {"UPDATE_INTERVAL": 3, "PERIODIC_EXPR_INTERVAL": 3, "NUM_CPUS": 3, "MEMORY": 6144}
ASTRO, BIO = ({"accounting_group": group} for group in ("group_astro", "group_bio"))


def ended_jobs(pool):
    """The schedds' own files of each, which no rotation touches."""
    files = [*(pool.work / "lock").glob("history.*"), *(pool.work / "spool2").glob("history.*.*")]
    return [ad for file in files for ad in read_ads(file.read_text())]


def queued_jobs(pool):
    dumps = (pool.run("condor_q", "-name", schedd, "-allusers", "-long") for schedd in (AP1, AP2))
    return [ad for dump in dumps for ad in read_ads(re.sub(r"(?m)^--.*", "", dump))]


def machines_used(pool):
    return {ad["LastRemoteHost"].rpartition("@")[2] for ad in ended_jobs(pool)}


def start_no_more(pool, schedd):
    pool.run("condor_qedit", "-name", schedd, "-constraint", "true", "Requirements", "false")


def begin(pool):
    pool.configure(POLICY)
    pool.start_collector()
    pool.start("schedd")
    ap2 = pool.start_another_schedd(PER_JOB_HISTORY_DIR="/lab/spool2")
    for number in range(1, 5):
        pool.start_machine(f"node{number}")
    wait_for("the machines", lambda: len(pool.status("-af", "Name")) == 4)
    wait_for("the schedds", lambda: len(pool.status("-schedd", "-af", "Name")) == 2)
    pool.start("negotiator")
    wait_for("a cycle", lambda: "Finished Negotiation Cycle" in pool.log("NegotiatorLog"))
    return ap2


def play(pool, ap2, service):
    def told(words):
        wait_until(lambda: service.said(words), seconds=180)

    submit(pool, "bob", 1, 1, AP1, on_exit_hold="true", periodic_release="true", **ASTRO)
    submit(pool, "dave", 1, 1, AP1, executable="/bin/false", max_retries=99, **BIO)
    submit(pool, "erin", 10, 1, AP1, periodic_hold="true", requirements="false", **BIO)
    for code in ("hold-loop", "failing-jobs", "held-jobs"):  # on a busy pool they might get no turn
        told(f"began: {code}")
    start_no_more(pool, AP1)  # or they could keep a machine to themselves
    submit(pool, "alice", 300, 8, AP1, **ASTRO)
    submit(pool, "carol", 300, 8, AP2, **BIO)
    wait_for("jobs to end on every machine", lambda: len(machines_used(pool)) == 4, 120)
    pool.configure_machine("node1", USER_JOB_WRAPPER="/bin/false")
    told("began: black-hole")
    pool.configure_machine("node1")
    quotas = {"GROUP_QUOTA_DYNAMIC_group_astro": 0.3, "GROUP_QUOTA_DYNAMIC_group_bio": 0.7}
    pool.configure(POLICY | quotas)
    pool.run("condor_reconfig", "-negotiator")
    told("group_bio went")
    pool.configure_machine("node2", START="TARGET.SubmitterUserPrio > 0")
    told("began: claims-failing")
    pool.shut_down(pool.daemons["startd"][1])
    told("left the pool")
    ap2.send_signal(signal.SIGSTOP)
    time.sleep(35)
    ap2.send_signal(signal.SIGCONT)
    told("began: stalled")
    for schedd in (AP1, AP2):
        start_no_more(pool, schedd)
    wait_for(
        "the last runs", lambda: {ad["JobStatus"] for ad in queued_jobs(pool)} <= {"1", "5"}, 120
    )


def test_the_recording_tells_the_night(pool, tmp_path):
    ap2, recording = begin(pool), tmp_path / "pool.negotop"
    with serving("--record", recording) as service:
        service.shows("ready", 1)
        play(pool, ap2, service)
        cycles = service.scrape()["cycles_total finished"]
        wait_until(lambda: service.scrape()["cycles_total finished"] > cycles + 2)
    ads = [*ended_jobs(pool), *queued_jobs(pool)]
    pool.stop()

    cycles = json_of("report", recording)
    found = {(each["code"], each["subject"]) for cycle in cycles for each in cycle["findings"]}
    blamed = {each for each in found if each[0] in ("black-hole", "claims-failing")}
    assert blamed == {("black-hole", f"node1.{DOMAIN}"), ("claims-failing", f"node2.{DOMAIN}")}
    assert found >= {
        ("stalled", AP2),
        ("hold-loop", f"group_astro.bob@{DOMAIN}"),
        ("failing-jobs", f"group_bio.dave@{DOMAIN}"),
        ("held-jobs", f"group_bio.erin@{DOMAIN}"),
    }
    changes = (each for cycle in cycles for each in cycle["changes"] if each["kind"] != "daemon")
    assert sorted((each["kind"], each["subject"], each["after"]) for each in changes) == [
        ("knob", "GROUP_QUOTA_DYNAMIC_group_astro", "0.3"),
        ("knob", "GROUP_QUOTA_DYNAMIC_group_bio", "0.7"),
        ("machine-policy", f"node2.{DOMAIN}", "TARGET.SubmitterUserPrio > 0"),
        ("machines-left", f"node2.{DOMAIN}", "9"),
    ]

    rows = {row["name"]: row for row in json_of("usage", recording)}
    for name in ("group_astro.alice", "group_bio.carol"):
        own = [ad for ad in ads if ad["AccountingGroup"] == f'"{name}"']
        seconds = sum(float(ad["RemoteWallClockTime"]) for ad in own)
        starts = sum(int(ad["NumJobStarts"]) for ad in own)
        assert rows[f"{name}@{DOMAIN}"]["used"] * 3600 == pytest.approx(seconds, rel=0.05)
        assert rows[f"{name}@{DOMAIN}"]["starts"] == pytest.approx(starts, rel=0.05)

    victims = (ad for ad in ads if ad.get("ExitCode") == "1" and ad["Owner"] != '"dave"')
    job = next(victims)["GlobalJobId"].strip('"').rpartition("#")[0]
    answer = " ".join(negotop("why", job, recording).stdout.split())
    assert f"@node1.{DOMAIN}" in answer and "exited with code 1" in answer
    assert "black hole" in " ".join(negotop("why", "node1", recording).stdout.split())


def test_no_kill_loses_or_doubles_a_run(pool, tmp_path):
    jobs, recording, chance = 72, tmp_path / "pool.negotop", random.Random(1)
    start(pool, **static_slots(12), **FORGETFUL | {"MAX_HISTORY_LOG": 60_000})

    def stored():
        with closing(open_recording(recording)) as opened, opened.reading():
            every = [job for some in opened.runs.seen_since(0) for job in some]
            return Counter(job.id for job in every if job.is_over), opened.runs.coverage()

    submit(pool, "alice", jobs, 8)
    kills = kept = 0
    while kept < jobs:
        with serving("--record", recording):  # which ends it with kill -9
            time.sleep(chance.uniform(0, 2))
        with serving("--record", recording) as service:  # it must not fall behind the history
            service.shows("ready", 1)
            # The lab's 25.14 startd stalls for 3 s at the end of each job.
            wait_until(lambda before=kept: len(stored()[0]) > before, seconds=180)
            time.sleep(chance.uniform(0, 1.5))
        kills, kept = kills + 2, len(stored()[0])
    times, coverage = stored()
    assert kills > 3 and len(pool.run("condor_history", "-af", "ProcId").split()) < jobs
    assert set(times.values()) == {1} and len(coverage[AP1]) == 1
    assert json_of("usage", recording)[0]["starts"] == jobs


@pytest.mark.parametrize("most", [10**9, 5000])
def test_a_long_history_is_read_in_pages(pool, most):
    """A schedd goes through only so many of its newest jobs, however it is asked."""
    jobs, now = 12_000, int(time.time())
    with (pool.work / "spool/history").open("w") as file:
        for number in range(jobs):
            ended = now - 10 * (jobs - number)
            ad = {"ClusterId": 2 + number, "ProcId": 0, "JobStatus": 4, "QDate": ended - 9}
            ad |= dict.fromkeys(["CompletionDate", "EnteredCurrentStatus"], ended)
            ad |= {"JobCurrentStartDate": ended - 8, "Owner": '"ann"', "User": '"ann@x"'}
            file.writelines(f"{name} = {value}\n" for name, value in ad.items())
            file.write(f"*** Offset = 0 ClusterId = {2 + number} ProcId = 0\n")
    start(pool, **static_slots(1), HISTORY_HELPER_MAX_HISTORY=most)
    [row] = json_of("usage")
    assert row["starts"] == pytest.approx(min(jobs, most), abs=2)
