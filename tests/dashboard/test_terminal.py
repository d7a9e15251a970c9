"""The whole program on a pseudo-terminal."""

import os
import pty
import re
import signal
import subprocess
import time

import pytest

from tests.recorded import NEGOTOP
from tests.terminal import terminal

LEAVES_THE_SCREEN = "\x1b[?1049l"
DRAWS_IN_STEP = b"\x1b[?2026;2$y"  # as tmux answers; each frame then takes three writes


def test_a_log_on_standard_input_leaves_the_keyboard_working(busy):
    with terminal("-", stdin=subprocess.PIPE) as screen:
        screen.process.stdin.write(busy[:60_000].encode())
        screen.process.stdin.flush()
        screen.sees("alice")
        screen.type("q")
        assert screen.status() == 0


@pytest.mark.parametrize(
    ("ending", "status"), [("ctrl-c", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_the_terminal_is_left_as_it_was_found(logs, ending, status):
    with terminal(logs / "cycle_delay/NegotiatorLog") as screen:
        screen.sees("alice")
        screen.type("\x03") if ending == "ctrl-c" else screen.process.send_signal(ending)
        assert screen.status() == status
        assert LEAVES_THE_SCREEN in screen.shown() and "Traceback" not in screen.shown()


@pytest.mark.parametrize(
    "keys", [b"", DRAWS_IN_STEP + b"T" * 60], ids=["at rest", "while it draws"]
)
def test_it_ends_with_its_terminal_though_no_signal_comes(logs, keys):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = [*NEGOTOP, logs / "cycle_delay/NegotiatorLog"]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "160", "LINES": "45"}
    with subprocess.Popen(command, env=env, **streams) as process:
        os.close(theirs)
        shown = b""
        while b"alice" not in shown:
            shown += os.read(ours, 1 << 16)
        if keys:
            os.write(ours, keys)
            time.sleep(2)  # nothing reads what it draws, so that piles up
        os.close(ours)
        try:
            assert process.wait(60) != 0
        finally:
            process.kill()


def test_no_color(logs):
    with terminal(logs / "cycle_delay/NegotiatorLog", NO_COLOR="1") as screen:
        screen.sees("alice")
        assert not re.search(r"[\[;][34]8;[25];", screen.shown())


@pytest.mark.parametrize("keys", ["q\r", "ql", "qf", "q?", "qw", "fqq\r"])
def test_keys_that_arrive_together_with_q(keys):
    with terminal("sim", "oversubscribed") as screen:
        screen.sees("judy")
        screen.type("j")
        screen.sees("Why: group_")
        screen.type(keys)
        assert screen.status() == 0 and "Traceback" not in screen.shown()
