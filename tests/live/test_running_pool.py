import json
import shutil
import signal
import subprocess

import pytest

from tests.driving import dashboard
from tests.lab.oracle import read_ads
from tests.recorded import NEGOTOP, failure, json_of, negotop, wait_until

COLLECTOR = "127.0.0.1:9618"


def shown_priorities(screen):
    standings = screen.board.explained.standings if screen.board.explained else ()
    return {standing.name: standing.priority for standing in standings if standing.priority}


def priorities_in(cycle):
    """A submitter has none until its first cycle."""
    return [each["priority"] for each in cycle["submitters"] if each["priority"]]


def agrees_with_userprio(pool, priorities):
    """Priorities move in every cycle, so this holds only between two."""
    ads = read_ads(pool.run("condor_userprio", "-long", "-modular", "-allusers", check=False))
    real = {ad["Name"].strip('"'): float(ad["Priority"]) for ad in ads}
    moved = {priority for priority in priorities.values() if priority > 500}
    return len(moved) > 1 and priorities == pytest.approx(
        {name: real.get(name, 0) for name in priorities}, rel=1e-9
    )


async def test_bare_negotop_shows_priorities_and_outlives_the_collector(busy_pool):
    async with dashboard() as screen:
        await screen.until(lambda: agrees_with_userprio(busy_pool, shown_priorities(screen)))
        assert (
            "asked of the pool" in screen.text()
            and "cores busy" in screen.text()
            and not screen.history.at(0).cycle.accounts
        )

        busy_pool.stop("collector")
        await screen.sees("the collector did not answer")
        await screen.sees("cannot get ads from the collector")
        assert shown_priorities(screen)

        busy_pool.start_collector()
        await screen.until(lambda: agrees_with_userprio(busy_pool, shown_priorities(screen)))

        busy_pool.stop("negotiator")
        logged = busy_pool.log("MatchLog").count(" Matched ")
        await screen.until(lambda: screen.history.total_matches == logged)
    assert logged and busy_pool.log("NegotiatorLog.old")


def test_a_machine_with_no_log(busy_pool, monkeypatch):
    monkeypatch.setenv("_CONDOR_NEGOTIATOR_LOG", "/nonexistent")
    with subprocess.Popen(
        [*NEGOTOP, "report", "--follow", "--json", "--pool", COLLECTOR], stdout=subprocess.PIPE
    ) as run:
        try:
            cycle = next(filter(priorities_in, map(json.loads, run.stdout)))
        finally:
            run.terminate()
    assert (cycle["origin"], cycle["matches"]) == ("collector", None)
    assert min(priorities_in(cycle)) >= 500
    assert "need the NegotiatorLog" in cycle["remarks"][0]

    text = "executable = /bin/true\nrequest_cpus = 99\nqueue 3\n"
    last_job = busy_pool.run("condor_submit", "-terse", "-", user="judy", text=text).split()[-1]
    answer = " ".join(negotop("why", last_job, "--pool", COLLECTOR).stdout.split())
    assert (
        answer.startswith(f"Job {last_job} of judy has waited")
        and "no machine in the pool can run it" in answer
        and "it asks for 99 cores" in answer
    )


def test_a_snapshot_holds_no_secrets_and_names_a_dead_schedd(busy_pool, tmp_path):
    text = (
        "executable = /bin/true\narguments = SECRET\nenvironment = KEY=SECRET\nrequest_cpus = "
        "99\nqueue\n"
    )
    busy_pool.run("condor_submit", "-", user="judy", text=text)
    wait_until(
        lambda: "judy" in busy_pool.log("NegotiatorLog") or "Matched" in busy_pool.log("MatchLog")
    )
    folder = tmp_path / "pool"
    assert negotop("snapshot", folder).stdout.startswith("Saved ")
    saved = "".join(file.read_text() for file in folder.iterdir())
    assert (
        "judy" in saved
        and [word for word in ("SECRET", "/bin/", "ClaimId", "/tmp") if word in saved] == []
    )
    assert "already exists" in negotop("snapshot", folder).stderr
    assert json_of("sim", COLLECTOR)[0]["origin"] == "engine"

    shutil.rmtree(folder)
    busy_pool.stop("negotiator")  # or it might hang on the schedd too, for minutes
    [schedd] = busy_pool.daemons["schedd"]
    schedd.send_signal(signal.SIGSTOP)
    try:
        done = negotop("snapshot", folder)
    finally:
        schedd.send_signal(signal.SIGCONT)
    assert done.returncode == 0 and "the jobs of cm.example.org are missing" in done.stderr
    remarks = json_of("sim", folder)[0]["remarks"]
    assert any("the jobs of cm.example.org are missing" in each for each in remarks)


def test_two_negotiators_are_told_apart(busy_pool, tmp_path):
    own = {
        "NEGOTIATOR_NAME": "gpu",
        "SPOOL": "/lab/spool2",
        "NEGOTIATOR_LOG": "/lab/log/Gpu",
        "PRIORITY_HALFLIFE": "77",
    }
    busy_pool.start("negotiator", "-local-name", "gpu", **own)
    wait_until(lambda: "gpu@" in busy_pool.run("condor_status", "-negotiator", "-af", "Name"))
    assert "choose one with --negotiator" in failure(
        "snapshot", tmp_path / "pool", "--pool", COLLECTOR
    )
    negotop("snapshot", tmp_path / "pool", "--pool", COLLECTOR, "--negotiator", "gpu")
    assert "PRIORITY_HALFLIFE = 77\n" in (tmp_path / "pool/config").read_text()
