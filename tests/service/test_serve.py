"""The service says each thing once, and outlives whatever happens around it."""

import ctypes
import os
import resource
import shutil
import signal
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from threading import Barrier
from urllib.parse import urlsplit

import pytest

from negotop.model.monitoring import Tally
from negotop.store.files import create_recording
from negotop.store.recording import LOG
from negotop.store.tallies import load_tally, save_tally
from tests.inputs.reading import saved
from tests.log import writing
from tests.log.writing import minutes
from tests.recorded import append, failure, negotop, stored, wait_until
from tests.service.serving import EXITING, aborted, ago, healthy, serving, unexplained

CYCLES = "cycles_total finished"


def at(minute):
    return f"03/17/26 10:{minute:02}:00"


@pytest.fixture
def log(tmp_path):
    return saved(tmp_path, NegotiatorLog=healthy(at(0), "1.0"))[0]


@pytest.fixture
def night(tmp_path):
    return tmp_path / "night.negotop"


def test_it_says_what_begins_and_what_clears(log):
    with serving(log) as service:
        service.shows(CYCLES, 1)
        append(log, unexplained(at(1)) + unexplained(at(2)))
        assert service.shows(CYCLES, 3)["findings reasons-not-logged warning pool"] == 1
        append(log, aborted(at(3)))
        assert service.shows("cycles_total aborted", 1)["pool_status"] == 2
        append(log, healthy(at(4)))
        assert service.shows(CYCLES, 4)["pool_status"] == 0
        assert service.stop() == 0
    assert service.news() == [
        "warning began: reasons-not-logged",
        "fault began: collector-down",  # an aborted cycle cannot show that the warning is over
        "warning cleared: reasons-not-logged",
        "fault cleared: collector-down",
    ]
    assert "D_MATCH is off" in service.lines[1] and service.lines[-1] == "stopped"


@pytest.mark.parametrize("records", [True, False], ids=["recording", "no recording"])
def test_a_restart_repeats_nothing_and_misses_nothing(log, night, records):
    words = [log, "--record", night] if records else [log]
    append(log, aborted(at(1)) + healthy(at(2), "2.0") + unexplained(at(3)))
    with serving(*words) as first:
        first.shows(CYCLES, 3)
        first.stop()
    with serving(*words) as second:
        assert second.shows("ready", 1)["findings reasons-not-logged warning pool"] == 1
        second.stop()
    append(log, healthy(at(4), "4.0"))
    log.rename(log.with_suffix(".old"))
    append(log, healthy(at(5), "5.0"))
    with serving(*words) as third:
        metrics = third.shows("ready", 1)
        third.stop()
    assert first.news() == ["warning began: reasons-not-logged"]
    assert second.news() == []
    assert third.news() == ["warning cleared: reasons-not-logged"]
    assert (metrics[CYCLES], metrics["matches_total"]) == (5, 4)
    assert not records or len(stored(night)) == 6


def test_stopped_cycles_are_a_fault_until_the_next_cycle(log):
    """Questions make the negotiator write, so a fresh file proves nothing."""
    append(log, writing.lines("Getting state information from the accountant", at=at(20)))
    with serving(log) as first:
        first.shows("findings negotiator-down fault pool", 1)
        first.stop()
    with serving(log) as second:
        second.shows("ready", 1)
        append(log, healthy(at(21)) + healthy(at(22), "8.0"))
        second.shows("pool_status", 0)
        second.stop()
    assert first.news() == ["fault began: negotiator-down"]
    assert second.news()[0] == "fault cleared: negotiator-down"


def test_readers_of_the_recording_learn_at_once_that_the_negotiator_is_down(tmp_path, night):
    [log] = saved(tmp_path, NegotiatorLog=healthy(ago(40)))
    with serving(log, "--record", night) as service:
        assert "cycle_duration_seconds" in service.shows(CYCLES, 1)
        append(log, writing.lines(EXITING, at=ago(30)))
        assert "cycle_duration_seconds" not in service.shows("pool_status", 2)
        assert "CRITICAL - negotiator-down" in negotop("check", night).stdout
        done = negotop("report", night)
        assert "The negotiator exited" in done.stdout + done.stderr
        append(log, healthy(ago(20), "8.0"))
        service.shows("pool_status", 0)
        assert negotop("check", night).returncode == 0


def test_two_services_on_one_recording_double_nothing(log, night):
    with serving(log, "--record", night) as one:
        one.shows(CYCLES, 1)
        with serving(log, "--record", night) as other:
            for minute in range(1, 5):
                append(log, healthy(at(minute), f"{minute + 1}.0"))
                one.shows(CYCLES, minute + 1)
                other.shows(CYCLES, minute + 1)
    assert [cycle.start.minute for cycle in stored(night)] == list(range(5))


def test_two_services_can_begin_one_recording_and_save_at_the_same_moment(night):
    state, together = night.with_suffix(".state"), Barrier(2, timeout=60)

    def work():
        for number in range(20):
            together.wait()
            create_recording(night.with_stem(str(number)), LOG).close()
            save_tally(Tally(matches=number), state)

    with ThreadPoolExecutor(2) as services:
        for ending in as_completed([services.submit(work), services.submit(work)]):
            together.abort()
            ending.result()
    assert load_tally(state).matches == 19
    assert not list(night.parent.glob(".*"))


@pytest.mark.parametrize(("quiet", "status"), [(0, 0), (700, 2)])
def test_a_long_cycle_is_no_fault_while_it_writes(log, quiet, status):
    append(log, writing.lines(writing.STARTED, at=at(1)) + writing.lines(writing.turn(), at=at(20)))
    os.utime(log, (time.time() - quiet,) * 2)
    with serving(log) as service:
        assert service.shows("ready", 1)["pool_status"] == status


def test_a_log_that_is_missing_at_the_start_or_later(log):
    text = log.read_text()
    log.unlink()
    with serving(log) as service:
        assert CYCLES not in service.shows("part_up log", 0)
        log.write_text(text)
        service.shows(CYCLES, 1)
        log.unlink()
        assert "pool_status" not in service.shows("part_up log", 0)
        log.write_text(healthy(at(1)))
        assert service.shows(CYCLES, 2)["part_up log"] == 1
    assert len(service.said("the log can be read again")) == 2


def test_it_waits_for_the_log_of_a_local_negotiator_that_has_yet_to_start(tmp_path, monkeypatch):
    config = f"LOG = {tmp_path}\nNETWORK_HOSTNAME = localhost\nDAEMON_LIST = MASTER, Negotiator\n"
    (tmp_path / "config").write_text(config)
    monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "config"))
    with serving("--no-pool") as service:
        service.shows("part_up log", 0)
        (tmp_path / "NegotiatorLog").write_text(healthy(at(0)))
        assert service.shows(CYCLES, 1)["part_up log"] == 1


def test_a_log_that_stops_the_reader_costs_no_cycle_and_doubles_none(log, night):
    with serving(log, "--record", night) as service:
        service.shows(CYCLES, 1)
        good = log.read_text() + healthy(at(1), "2.0")
        append(log, healthy(at(1), "2.0") + "x" * 18_000_000)
        service.shows("part_up log", 0)
        log.write_text(good + healthy(at(2), "3.0"))
        assert service.shows(CYCLES, 3)["matches_total"] == 3
        assert service.stop() == 0
    assert [cycle.start.minute for cycle in stored(night)] == [0, 1, 2]


def test_it_stops_whichever_of_its_threads_gets_the_signal(log):
    with serving(log) as service:
        service.shows("ready", 1)
        pid = service.process.pid
        _, thread, *_ = sorted(map(int, os.listdir(f"/proc/{pid}/task")))
        ctypes.CDLL(None).tgkill(pid, thread, signal.SIGTERM)
        assert service.process.wait(60) == 0


def test_a_full_disk(log, night):
    unlimited = resource.RLIM_INFINITY

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, unlimited))

    with serving(log, "--record", night, preexec_fn=no_room) as service:
        append(log, minutes("10:01", 30))
        metrics = service.shows(CYCLES, 31)
        assert metrics["part_up recording"] == metrics["part_up state"] == 0
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        service.shows("part_up recording", 1)
        service.shows("part_up state", 1)
    assert len(stored(night)) == 31 and len(service.said("recording waits")) == 1


def test_a_recording_whose_folder_goes_away(log, tmp_path):
    night = tmp_path / "disk/night.negotop"
    night.parent.mkdir()
    with serving(log, "--record", night) as service:
        service.shows(CYCLES, 1)
        shutil.move(night.parent, tmp_path / "unmounted")
        append(log, healthy(at(1), "2.0"))
        service.shows("part_up recording", 0)
        shutil.move(tmp_path / "unmounted", night.parent)
        service.shows("part_up recording", 1)
    assert len(stored(night)) == 2


def test_a_recording_that_a_kill_left_empty(log, night):
    night.touch(0o644)
    with serving(log, "--record", night) as service:
        service.shows(CYCLES, 1)
    assert len(stored(night)) == 1 and night.stat().st_mode & 0o077 == 0


def test_a_pool_that_does_not_answer_delays_neither_the_log_nor_the_end(log):
    append(log, healthy(ago(600)))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with serving(log, "--pool", address) as service:
            assert "pool_cores" not in service.shows(CYCLES, 2)
            silent.close()
            wait_until(lambda: service.said("did not answer"))
            assert service.scrape()["part_up pool"] == 0
            assert service.stop() == 0


def test_silent_clients_neither_use_up_its_files_nor_make_it_speak(log, night):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with serving(log, "--record", night, preexec_fn=few_files) as service, ExitStack() as clients:
        service.shows(CYCLES, 1)
        address = ("127.0.0.1", urlsplit(service.url).port)
        for _ in range(500):
            last = clients.enter_context(socket.create_connection(address, timeout=30))
        with socket.create_connection(address) as rude:
            rude.sendall(b"GET /metr")
            rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        append(log, healthy(at(1), "2.0"))
        metrics = service.shows(CYCLES, 2)
        assert metrics["part_up state"] == metrics["part_up recording"] == 1
        assert last.recv(1) == b""  # it has timed out
        service.stop()
    assert service.lines[1:] == ["stopped"]


@pytest.mark.parametrize("listen", ["0", ":0"])
def test_it_listens_on_this_machine_alone_unless_told(log, listen):
    with serving(log, listen=listen) as service:
        assert service.url.startswith("http://127.0.0.1:")
        taken = service.url.split("/")[2]
        assert "cannot listen" in failure("serve", log, "--listen", taken)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--listen", "host:port"], 2, "--listen takes"),
        (["--keep", "90d"], 2, "needs --record"),
        (["--record", "x.negotop", "--keep", "3m"], 2, "days or hours"),
        (["--record", "x.negotop", "--keep", "90"], 2, "days or hours"),
        (["--record", "NegotiatorLog"], 1, "left alone"),
        (["nowhere/NegotiatorLog"], 1, "cannot read"),
    ],
)
def test_a_mistake_is_not_waited_out(log, words, status, said):
    assert said in failure("serve", "--listen", "0", log, *words, status=status, cwd=log.parent)
