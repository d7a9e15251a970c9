import re
import socket

import pytest

from negotop import __version__, cli
from negotop.commands import check as command
from negotop.diagnose.findings.cycle_rules import patience_for
from tests.inputs.reading import saved
from tests.log import writing
from tests.recorded import negotop, record
from tests.service.serving import EXITING, aborted, ago, healthy, unexplained

VERDICTS = ["OK", "WARNING", "CRITICAL", "UNKNOWN"]
LINE = r"NEGOTOP (\w+) - [^|\n]+(\|( [a-z_]+=\d+s?;;;0)+)?\n"
QUESTION = "Getting state information from the accountant"


def check(*words, **options):
    done = negotop("check", *words, **options)
    assert re.fullmatch(LINE, done.stdout)[1] == VERDICTS[done.returncode] and not done.stderr
    return done.stdout


def begun(seconds):
    return writing.lines(writing.STARTED, writing.turn(), at=ago(seconds))


LOGS = {
    "healthy": (lambda: aborted(ago(90)) + healthy(ago(30)), "OK", "matches=1;"),
    "a warning": (lambda: unexplained(ago(30)), "WARNING", "warnings=1;"),
    "a fault": (lambda: aborted(ago(30)), "CRITICAL", "collector-down"),
    "stopped, or in another zone": (lambda: healthy(ago(3600)), "CRITICAL", "another time zone"),
    "stopped, but asked": (
        lambda: healthy(ago(900)) + writing.lines(QUESTION, at=ago(1)),
        "CRITICAL",
        "Cycles have stopped",
    ),
    "exited": (lambda: healthy(ago(30)) + writing.lines(EXITING, at=ago(9)), "CRITICAL", "exited"),
    "in a cycle": (lambda: unexplained(ago(60)) + begun(1), "WARNING", "reasons-not-logged"),
    "in a long cycle": (
        lambda: healthy(ago(960)) + begun(900) + writing.lines(writing.turn("b@x"), at=ago(5)),
        "OK",
        "16 min ago",
    ),
    "killed in a cycle": (lambda: healthy(ago(960)) + begun(900), "CRITICAL", "have stopped"),
    "ahead of the clock": (lambda: healthy(ago(-7200)), "UNKNOWN", "set TZ"),
    "empty": (lambda: "", "UNKNOWN", "is empty"),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_log(tmp_path, name):
    write, verdict, words = LOGS[name]
    line = check(*saved(tmp_path, NegotiatorLog=write()))
    assert line.startswith(f"NEGOTOP {verdict} - ") and words in line
    assert "matches=" not in line or "negotiator-down" not in line


@pytest.mark.parametrize(
    ("interval", "delay", "seconds"),
    [("60", "20", 300), ("5", "2", 60), ("60", "400", 800), ("60", "", None)],
)
def test_cycles_are_known_to_have_stopped_sooner_if_their_pace_is(interval, delay, seconds):
    knobs = {"NEGOTIATOR_INTERVAL": interval, "NEGOTIATOR_CYCLE_DELAY": delay}
    assert patience_for(knobs) == seconds


def test_a_log_that_has_just_been_rotated(tmp_path):
    log, _ = saved(tmp_path, NegotiatorLog="", NegotiatorLog_old=healthy(ago(30)))
    assert check(log).startswith("NEGOTOP OK")


def test_only_the_end_of_a_long_log_is_read(tmp_path, monkeypatch, capsys):
    unreadable = healthy(ago(9000)) + "x" * 18_000_000 + "\n"
    text = unreadable + "".join(healthy(ago(60 * n), f"{n}.0") for n in range(99, 0, -1))
    monkeypatch.setattr(command, "_ENOUGH", 10_000)
    with pytest.raises(SystemExit) as ending:
        command.run(cli.parse(["check", str(*saved(tmp_path, NegotiatorLog=text))])[1])
    assert ending.value.code == 0 and "matches=1;" in capsys.readouterr().out


@pytest.mark.parametrize(("age", "words"), [(30, "OK"), (900, "CRITICAL - log-gap")])
def test_a_recording(tmp_path, age, words):
    record(tmp_path / "night.negotop", healthy(ago(age)))
    assert words in check(tmp_path / "night.negotop")


@pytest.mark.parametrize("words", [["--no-such-flag"], ["no|such\nfile"], ["-t", "0"]])
def test_a_wrong_call_is_unknown_and_no_verdict_on_the_pool(words):
    assert check(*words).startswith("NEGOTOP UNKNOWN")


def test_a_pool_or_a_log_that_hangs(tmp_path):
    [log] = saved(tmp_path, NegotiatorLog=aborted(ago(30)))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        line = check(log, "--pool", address, "-t", 5)
        assert "CRITICAL" in line and "the pool did not answer in time" in line
        assert "UNKNOWN - no answer in 1 s" in check(f"http://{address}/NegotiatorLog", "-t", 1)


@pytest.mark.parametrize("flag", ["-V", "--version"])
def test_it_gives_its_version_as_plug_ins_do(flag):
    done = negotop("check", flag)
    assert (done.returncode, done.stdout) == (0, f"negotop {__version__}\n")
