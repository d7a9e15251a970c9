"""Logs as journald, containers and grep hand them on."""

import json
import re

import pytest

from tests.log.writing import FINISHED, STARTED, lines
from tests.recorded import as_json, cycle_texts, read, totals

PREFIXES = [
    "Jan 02 03:04:05 cm condor_master[812]: ",
    "Jan  2 03:04:05.123456 cm.example.org condor_negotiator[812]: ",
    "2027-01-02T03:04:05+0100 cm htcondor[1]: ",
    "Sat 2027-01-02 03:04:05 UTC cm condor[812]: ",
    "[  812.123456] cm condor[812]: ",
    "1798859045.123456 cm condor[812]: ",
    "2027-01-02T03:04:05.123456789Z ",
    "2027-01-02T03:04:05.123456789+01:00 stdout F ",
    "cm-1  | ",
    "cm-1  | 2027-01-02T03:04:05.123456789Z ",
    "[pod/cm-0/negotiator] 2027-01-02T03:04:05.1Z ",
]
WRAPPERS = {prefix: prefix.__add__ for prefix in PREFIXES} | {
    "journalctl -o json": lambda line: json.dumps({"_PID": "7", "MESSAGE": line[:-1]}) + "\n",
    "docker's own file": lambda line: json.dumps({"log": line, "stream": "stdout"}) + "\n",
    "grep": lambda line: re.sub("Rejected|alice", "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", line),
    "ripgrep": lambda line: re.sub("Matched|:", "\x1b[0m\x1b[1m\x1b[31m\\g<0>\x1b[0m", line),
}


def wrapped(text, how):
    return "".join(map(WRAPPERS[how], text.splitlines(keepends=True)))


@pytest.mark.parametrize("how", WRAPPERS)
def test_a_wrapped_log_is_as_the_clean_one(busy, how):
    clean = "".join(cycle_texts(busy)[:5])
    assert as_json(read(wrapped(clean, how))) == as_json(read(clean))


DUMP = """\
ClusterId = 7
Environment = "KEY=SECRET"
MY_TOKEN = "SECRET"
Pin = 4321
Note = "due 03/07/24 09:05:01 SECRET"
Requirements = (.RIGHT.Key == "SECRET")
"""


@pytest.mark.parametrize("how", [None, *WRAPPERS])
def test_no_value_of_a_dumped_ad_is_kept(how):
    text = (
        lines(STARTED, "Searching for a matching machine for the following job ad:")
        + DUMP
        + lines(FINISHED)
    )
    [only] = read(wrapped(text, how) if how else text)
    assert "SECRET" not in repr(only) and "4321" not in repr(only)
    assert "ClusterId = 7" in only.text and "MY_TOKEN = ..." in only.text


def test_nor_of_one_that_came_through_syslog():
    messages = [STARTED, "    SubmitterPrio = 5.0", *DUMP.splitlines(), FINISHED]
    [only] = read("".join(f"Mar  7 09:05:01 cm condor[8]: {message}\n" for message in messages))
    assert "SECRET" not in repr(only) and "SubmitterPrio = 5.0" in only.text


@pytest.mark.parametrize("prefix", ["7-", "7:", "NegotiatorLog:", "log/NegotiatorLog.1-12-"])
def test_what_grep_puts_before_a_line(busy, prefix):
    text = cycle_texts(busy)[3].replace("\n", f"\n{DUMP}", 2)
    marked = "".join(prefix + line for line in text.splitlines(keepends=True))
    [only], [clean] = read(marked), read(text)
    assert (only.start, totals([only])) == (clean.start, totals([clean]))
    assert "SECRET" not in repr(only)
