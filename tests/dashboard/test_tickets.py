"""From a row to its jobs, to one job's why and when, to the machines in its way, and back."""

import re
import shutil
from collections import Counter
from threading import Event

import pytest

from negotop.commands import desk_forecasts
from tests.commands.queues import HELD, RUNNING, dagman, job, long_form, node
from tests.commands.test_when import STEADY
from tests.driving import SIZES, dashboard
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.keeping import record_pool
from tests.recorded import json_of, negotop
from tests.sim.running import setup_of
from tests.sim.saving import save

WAITING = [
    {"Name": f"{name}@example.org", "ScheddName": "ap.example.org", "IdleJobs": jobs}
    for name, jobs in (("ann", 66), ("bo", 2))
]


def words_of(text):
    """The age of old data goes up while a test runs."""
    return re.sub(r", [\w. ]+ ago", "", " ".join(text.split()))


def said(*command):
    done = negotop(*command)
    assert done.returncode == 0, done.stderr
    return words_of(re.split(r"\nNote: |\n\(\d+ notes? on", done.stdout)[0])


def rows(screen):
    return screen.app.screen.query_one("#jobs").rows


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    return save(setup_of(STEADY), 62, tmp_path_factory.mktemp("steady") / "pool")


async def test_the_answers_are_those_of_why_and_when(steady):
    async with dashboard("sim", steady) as screen:
        await screen.loaded()
        await screen.choose("ann")
        await screen.press("J")
        await screen.sees("In all")
        assert [(each.cause, each.jobs) for each in rows(screen)] == [("busy", 66), ("running", 2)]
        first = rows(screen)[0].job
        await screen.press("enter")
        await screen.sees("Times count from")
        copied = words_of(await screen.copied())
    why, when = said("why", first, steady, "--no-forecast"), said("when", first, "--pool", steady)
    assert "should start in about" in when and copied.startswith(f"{why} {when}")


async def test_by_mouse_to_the_machines_in_the_way_and_back(tickets):
    pool = tickets / "drained/pool"
    async with dashboard("sim", pool, size=(80, 24)) as screen:
        await screen.loaded()
        await screen.click_on("J jobs")
        await screen.sees("In all")
        chosen = next(each for each in rows(screen) if each.wants_a_match)
        await screen.click_on(f" {chosen.job} ", times=2)
        await screen.sees("machines in its way")
        await screen.click_on("machines in its way")
        await screen.sees("in all")
        fits = screen.app.screen.query_one("#machines").rows
        await screen.click_on("why this machine")
        await screen.sees("pool as of")
        copied = words_of(await screen.copied())
        for _ in range(4):
            await screen.click_on("back")
        assert screen.app.screen is screen.board
    [answer] = json_of("why", chosen.name, pool, "--no-forecast")
    assert Counter(each.verdict for each in fits) == answer["machines"]
    assert copied.startswith(said("why", fits[0].machine.name, pool))


async def test_each_machine_has_its_own_objection(tmp_path):
    scenario = tmp_path / "pool.toml"
    scenario.write_text(
        "[[machines]]\ncount = 1\ncpus = 2\n[[machines]]\ncount = 1\ncpus = 4\n"
        "[[workloads]]\nsubmitter = 'ann'\ncount = 1\ncpus = 8\n"
    )
    async with dashboard("sim", scenario) as screen:
        await screen.loaded()
        await screen.press("J")
        await screen.sees("In all")
        await screen.press("m")
        await screen.sees("it asks for 8 cores, and that machine has 4")
        await screen.press("j")
        await screen.sees("it asks for 8 cores, and that machine has 2")


async def test_a_live_pool_is_asked_afresh(steady, tmp_path):
    pool = shutil.copytree(steady, tmp_path / "pool")
    (pool / "schedds.ads").write_text(long_form([{"Name": "ap.example.org"}]))
    (pool / "submitters.ads").write_text(long_form(WAITING))
    (tmp_path / "NegotiatorLog").touch()
    with python_server(pool, Restd) as url:
        async with dashboard(tmp_path / "NegotiatorLog", "--pool", url) as screen:
            await screen.press("J")
            await screen.sees("In all: 66 pool busy, 2 ")
            with (pool / "jobs.ads").open("a") as ads:
                ads.write("\n" + long_form([job("ap.example.org#9.0", status=HELD)]))
            await screen.press("r")
            await screen.sees("1 held")


async def test_a_recording_has_its_pool_only_for_the_newest_cycle(steady, tmp_path):
    recording = record_pool(steady, None, tmp_path / "pool.negotop", hours=2)
    async with dashboard("replay", recording) as screen:
        await screen.loaded()
        await screen.press("<")
        first = f"{screen.cycle.start:%F %T}"
        await screen.ask("bo")
        await screen.sees(f"This is about the cycle at {first}, and not about the present.")
        earlier = words_of(await screen.copied())
        await screen.press("r")
        await screen.sees("2 jobs get no time")
        newest = words_of(await screen.copied())
        await screen.press("J")
        await screen.sees("In all: 2 never fits.")
    assert earlier.startswith("This is about the cycle at")
    assert f"bo at {first[-8:]}: never fits, 2 waiting; 0 matches in 1 cycle." in earlier
    assert newest.startswith(said("why", "bo", recording, "--no-forecast"))


async def test_a_log_alone_says_what_it_lacks(logs):
    log = logs / "oversubscribed/NegotiatorLog"
    async with dashboard("replay", log, size=(80, 24)) as screen:
        await screen.loaded()
        await screen.until(lambda: screen.history.status.ended)
        await screen.press(">", "J")
        await screen.sees("In all, at least: 78 at quota.")
        assert "~39" in screen.text() and "need the pool (--pool)" in screen.text()
        name = rows(screen)[0].name
        await screen.press("m", "enter")
        await screen.sees("in the log")
        assert "machines in its way" not in screen.text()
        assert words_of(await screen.copied()).endswith(said("why", name, log))


async def test_a_simulated_cycle_is_said_to_be_and_has_its_own_jobs(tmp_path):
    (tmp_path / "steady.toml").write_text(STEADY.replace("10m", "8m"))
    async with dashboard("sim", tmp_path / "steady.toml") as screen:
        await screen.loaded()
        await screen.press("<")
        while screen.board.playback.position < 9:
            await screen.until(lambda: not screen.board.playback.at_end)
            await screen.press("}")
        on_view = f"{screen.cycle.start:%F %T}"
        counted = {(each.cause, each.jobs, each.job) for each in screen.board.explained.waiting}
        await screen.press("J")
        await screen.sees("In all")
        assert {(each.cause, each.jobs, each.job) for each in rows(screen)} == counted
        assert ("busy", 76, "1.4") in counted
        await screen.ask("1.4")
        await screen.sees("Times count from")
        copied = await screen.copied()
        assert (
            copied.startswith("SIMULATED") and f"(Simulated on the pool as of {on_view}.)" in copied
        )
        await screen.ask("1.2")
        await screen.sees("job 1.2 is not waiting in this cycle")


async def test_a_wrong_name_is_an_error_and_stays_text(steady):
    async with dashboard("sim", steady, size=(80, 24)) as screen:
        await screen.loaded()
        await screen.ask("anne")
        await screen.sees("did you mean ann@")
        await screen.ask("[/x]")
        await screen.sees("is called [/x];")
        assert await screen.copied() == ""
        await screen.press("escape", "escape", ":", "enter", ":", "x", "escape")
        assert screen.app.screen is screen.board


async def test_keys_answer_during_a_forecast_and_leaving_stops_it(steady, monkeypatch):
    stopped = Event()

    def endless(setup, name, horizon, watch):
        try:
            while not stopped.wait(0.01):
                watch(0.5)
        finally:
            stopped.set()

    monkeypatch.setattr(desk_forecasts, "forecast", endless)
    async with dashboard("sim", steady) as screen:
        await screen.loaded()
        await screen.ask("1.70")
        await screen.sees("Running the pool forward… 50%")
        assert "forward" not in await screen.copied()
        await screen.press("m")
        await screen.sees("in all 1 busy")
        assert not stopped.is_set()
        await screen.press("escape", "escape")
        await screen.until(stopped.is_set)


@SIZES
async def test_a_user_has_her_own_clusters_and_dags(steady, tmp_path, monkeypatch, size):
    monkeypatch.setenv("LOGNAME", "ann")
    pool = shutil.copytree(steady, tmp_path / "pool")
    queue = [
        dagman("1.0", Queued=2),
        node("2.0", status=RUNNING),
        dagman("3.0", Queued=1) | {"DAGManJobId": 1},
        node("4.0", of=3, status=HELD, HoldReason="no input"),
        job("5.0", AccountingGroup="group_a.pipeline"),
        job("6.0", "bo"),
    ]
    (pool / "jobs.ads").write_text(long_form(queue))
    async with dashboard("sim", pool, size=size) as screen:
        await screen.loaded()
        await screen.press("M")
        await screen.sees("ann has 3 jobs on ap1")
        listed = [(each.cluster, each.is_a_dag, each.cause, each.job) for each in rows(screen)]
        assert listed == [
            ("5", False, "never-fits", "5.0"),
            ("1", True, "held", "4.0"),
            ("1", True, "running", "2.0"),
        ]
        await screen.press("j", "C")
        await screen.sees("is a DAG of 2 nodes")
