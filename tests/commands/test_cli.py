"""How every command starts, fails and ends."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest

from negotop import __version__
from negotop.cli import COMMANDS
from negotop.inputs.pools.local import find_local
from tests.recorded import NEGOTOP, failure, negotop

WITHOUT = (
    "import sys; sys.modules[sys.argv.pop(1)] = None; from negotop.cli import main; "
    "sys.exit(main())"
)


def without(module, *words):
    return subprocess.run(
        [sys.executable, "-c", WITHOUT, module, *map(str, words)], capture_output=True, text=True
    )


def test_version():
    assert negotop("--version").stdout == f"negotop {__version__}\n"


def test_help_has_examples_and_loads_no_textual():
    assert "negotop replay night.negotop" in without("textual", "--help").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_starts_in_a_fresh_python(command):
    """Most tests fork a process that has imported them all."""
    assert without("textual", command, "--help").stdout.startswith(f"usage: negotop {command}")


def test_without_the_bindings_only_the_engine_is_missing(logs):
    assert "3 cycles" in without("htcondor2", "report", logs / "cycle_delay/NegotiatorLog").stdout
    [line] = without("htcondor2", "sim", "--cycles", "1").stderr.splitlines()
    assert "needs the htcondor Python package" in line


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["reprot"], "did you mean report?"),
        (["sim", "--cycles", "0"], "1 or more"),
        (["report", "--since", "teatime", "x"], "`teatime` is not a time"),
        (["replay"], "FILE"),
    ],
)
def test_a_wrong_call_is_status_2(words, message):
    assert message in failure(*words, status=2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"Dear all,\nmy jobs are idle.\nWhy?\n", "has nothing of a negotiator in it"),
        (b"03/07/24 09:05:01 (pid:5) Negotiating for owner: ann@x\n", "it looks like a SchedLog"),
        (b"000 (001.000.000) 2024-03-07 09:05:01 Job submitted\n...\n", "goes after --events"),
        ("03/07/24 09:05:01 Phase 1: \n".encode("utf-16"), "save it as UTF-8"),
        (b"\x1f\x8b\x08garbage", "gzip data is damaged"),
        (bytes(range(256)), "binary"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_negotiator_log(tmp_path, data, message):
    (tmp_path / "log").write_bytes(data)
    assert message in failure("report", tmp_path / "log")


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in failure("report", tmp_path / "absent")
    assert "is a folder; name a log in it" in failure("report", tmp_path)


def test_the_dashboard_needs_a_terminal(logs):
    assert "needs a terminal" in failure(logs / "cycle_delay/NegotiatorLog")


def test_the_local_log_is_found_from_the_config(logs, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f"LOG = {logs / 'cycle_delay'}\nNETWORK_HOSTNAME = localhost\n"
    )
    monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "config"))
    assert find_local().log == logs / "cycle_delay/NegotiatorLog"
    assert "3 cycles" in negotop("report", "--no-pool").stdout


@pytest.mark.parametrize("daemons", ["MASTER SCHEDD", "MASTER NEGOTIATOR HAD"])
def test_no_log_is_awaited_where_no_negotiator_need_run(tmp_path, monkeypatch, daemons):
    config = f"LOG = {tmp_path}\nNETWORK_HOSTNAME = localhost\nDAEMON_LIST = {daemons}\n"
    (tmp_path / "config").write_text(config)
    monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "config"))
    assert find_local() == (True, None, "localhost", None)


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [("report", 1, "negotop: No space left on device\n"), ("check", 3, "")],
)
def test_output_to_a_full_disk(logs, command, status, said):
    words = [*NEGOTOP, command, logs / "cycle_delay/NegotiatorLog"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (status, said)


def test_a_closed_pipe_is_no_error(logs):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*NEGOTOP, "report", logs / "busy_default/NegotiatorLog", "--json"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_following_ends_quietly_on_a_signal(logs, tmp_path, number, status):
    # An old file is rightly said to have stopped.
    fresh = shutil.copy(logs / "cycle_delay/NegotiatorLog", tmp_path)
    command = [*NEGOTOP, "report", "--follow", fresh]
    # A shell's background job inherits it ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as process:
        assert "finished" in process.stdout.readline()
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == ("", status)


def test_the_engine_reads_no_config_of_the_machine(tmp_path):
    (tmp_path / "config").write_text(f"include command : /bin/touch {tmp_path / 'ran'}\n")
    config = str(tmp_path / "config")
    env = os.environ | {"CONDOR_CONFIG": config, "_CONDOR_LOCAL_CONFIG_FILE": config}
    assert negotop("sim", "--cycles", "1", env=env).returncode == 0
    assert not (tmp_path / "ran").exists()
