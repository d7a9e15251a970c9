"""The recording gets every cycle, whatever happens to the rest of the route."""

import os
import resource
import signal
import subprocess
from contextlib import contextmanager

import pytest

from negotop import limits
from negotop.errors import NegotopError
from tests.driving import dashboard
from tests.inputs.reading import saved
from tests.inputs.servers import python_server
from tests.log.writing import match_log_of, minutes, without_answers
from tests.recorded import (
    NEGOTOP,
    append,
    failure,
    heed_ctrl_c,
    json_of,
    negotop,
    read,
    stored,
    totals,
    wait_until,
)
from tests.terminal import terminal

UNLIMITED = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)


@pytest.fixture
def night(tmp_path):
    return tmp_path / "night.negotop"


@contextmanager
def following(log, night, *more):
    command = [*NEGOTOP, "report", "--follow", log, *more, "--record", night]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_it_can_be_read_while_written_and_after_kill_9(busy, tmp_path, night):
    with following(*saved(tmp_path, log=busy), night):
        wait_until(lambda: len(stored(night)) == 35)
    assert len(json_of("report", night)) == 35


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_cycle_that_waits_for_its_starts_is_kept_when_following_ends(logs, night, ending):
    log, events = logs / "claim_reuse/NegotiatorLog", logs / "claim_reuse/EventLog"
    cycles = len(read(log.read_text()))
    with following(log, night, "--events", events) as process:
        wait_until(lambda: len(stored(night)) == cycles - 1)
        process.send_signal(ending)
        process.communicate(timeout=60)
    assert len(stored(night)) == cycles


def test_a_restart_reads_what_was_rotated_meanwhile(tmp_path, night):
    negotop("report", *saved(tmp_path, log=minutes("10:00", 5)), "--record", night)
    *_, log = saved(
        tmp_path, log_2_gz=minutes("10:00", 20), log_1=minutes("10:20", 20), log=minutes("10:40", 5)
    )
    with following(log, night):
        wait_until(lambda: stored(night)[-1].start.minute == 44)
    assert json_of("report", night) == json_of("report", "-", input=minutes("10:00", 45))


def test_and_what_the_matchlog_was_rotated_into(tmp_path, night):
    old, new = minutes("10:00", 20), minutes("10:20", 5)
    negotop("report", *saved(tmp_path, early=minutes("10:00", 5)), "--record", night)
    log, matches, *_ = saved(
        tmp_path,
        NegotiatorLog=without_answers(new),
        MatchLog=match_log_of(new),
        NegotiatorLog_old=without_answers(old),
        MatchLog_old=match_log_of(old),
    )
    with following(log, night, matches):
        wait_until(lambda: stored(night)[-1].start.minute == 24)
    assert totals(stored(night)) == totals(read(old + new))


@pytest.mark.parametrize("names", [("log_old",), ("log_2", "log_1")])
def test_and_what_was_rotated_on_a_server(tmp_path, night, names):
    negotop("report", *saved(tmp_path, early=minutes("10:00", 5)), "--record", night)
    texts = {name: minutes(f"10:{n}0", 10) for n, name in enumerate([*names, "log"])}
    saved(tmp_path, **texts)
    whole = "".join(texts.values())
    with python_server(tmp_path) as base, following(f"{base}/log", night):
        wait_until(lambda: stored(night)[-1].start == read(whole)[-1].start)
    assert json_of("report", night) == json_of("report", "-", input=whole)


def test_a_full_disk_leaves_every_finished_cycle(night):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    line = failure("sim", "--cycles", "60", "--record", night, preexec_fn=small_disk)
    kept = json_of("report", night)
    assert "night.negotop" in line and f"lacks {60 - len(kept)} cycles" in line
    assert kept and kept == json_of("sim", "--cycles", len(kept))


def test_it_resumes_when_its_disk_has_room_again(tmp_path, night):
    [log] = saved(tmp_path, log=minutes("10:00", 5))
    with following(log, night) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (night.stat().st_size, UNLIMITED[1]))
        append(log, minutes("10:05", 100))
        assert "recording waits" in process.stderr.readline()
        assert len(stored(night)) < 105
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, UNLIMITED)
        wait_until(lambda: len(stored(night)) == 105)
    assert json_of("report", night) == json_of("report", log)


def fill_up(database):
    """SQLite then fails as it does on a full disk."""
    database.rows(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")


async def test_it_goes_on_when_the_dashboards_history_has_no_room(tmp_path, night):
    [log] = saved(tmp_path, log=minutes("10:00", 5))
    async with dashboard(log, "--record", night) as screen:
        await screen.loaded()
        database = screen.history._store._database
        fill_up(database)
        append(log, minutes("10:05", 100))
        await screen.sees("TMPDIR is full")
        await screen.sees("cycle 2026-03-17 11:44:00")
        assert len(stored(night)) == 105

        database.rows("PRAGMA max_page_count = 1000000")
        await screen.until(lambda: screen.history.status.problem is None)
        assert screen.history.total_matches == 105


def test_and_when_it_has_none_from_the_start(tmp_path, night):
    [log] = saved(tmp_path, log=minutes("10:00", 50))
    with terminal(log, "--record", night, TMPDIR=str(tmp_path / "unusable")) as screen:
        screen.sees("10:49:00")
        screen.type("q")
        assert screen.status() == 0
    assert len(stored(night)) == 50


async def test_what_could_not_be_held_is_a_gap_and_is_owned_up_to(tmp_path, night, monkeypatch):
    monkeypatch.setattr(limits, "UNRECORDED", 20_000)
    [log] = saved(tmp_path, log=minutes("10:00", 5))
    with pytest.raises(NegotopError, match=r"it lacks \d+ cycles"):
        async with dashboard(log, "--record", night) as screen:
            await screen.loaded()
            database = screen.session.recorder._recording._database
            fill_up(database)
            append(log, minutes("10:05", 100))
            await screen.sees("recording waits")
            database.rows("PRAGMA max_page_count = 1000000")
            await screen.until(lambda: screen.history.status.recording_problem is None)
            append(log, minutes("11:45", 1))
            await screen.sees("11:45:00")
    assert json_of("report", night)[-1]["findings"][0]["code"] == "log-gap"


def test_a_reader_that_has_had_enough_does_not_stop_it(tmp_path, night):
    [log] = saved(tmp_path, log=minutes("00:00", 3000))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*NEGOTOP, "report", log, "--json", "--record", night], stdout=writing)
    os.close(writing)
    assert (done.returncode, len(stored(night))) == (0, 3000)


@pytest.mark.parametrize("command", ["tail", "replay"])
def test_quitting_finishes_the_recording(tmp_path, night, command):
    with terminal(
        command, *saved(tmp_path, log=minutes("00:00", 4000)), "--record", night
    ) as screen:
        screen.sees("whole pool")
        screen.type("q")
        assert screen.status() == 0
        assert "finishing the recording" in screen.shown()
    assert len(stored(night)) == 4000


def test_a_second_q_stops_it_and_says_what_is_missing(tmp_path, night):
    with terminal(*saved(tmp_path, log=minutes("00:00", 60_000)), "--record", night) as screen:
        screen.sees("whole pool")
        wait_until(lambda: stored(night))
        screen.type("q")
        screen.sees("finishing the recording")
        screen.type("q")
        assert screen.status() == 1
        assert f"lacks the cycles after {stored(night)[-1].start}" in screen.shown()
