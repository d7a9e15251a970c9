"""Prose fits the terminal, and is the same in every pipe."""

import os

from tests.recorded import negotop
from tests.terminal import terminal


def longest_line(text):
    return max(map(len, text.splitlines()))


def test_prose_wraps_to_a_narrow_terminal(logs):
    log = logs / "oversubscribed/NegotiatorLog"
    with terminal("why", "judy", log, size=(50, 24), COLUMNS="") as screen:
        assert screen.status() == 0
    answer = screen.shown().rpartition("\x1b[K")[2]  # after any progress bar
    assert 40 < longest_line(answer) <= 50


def test_prose_in_a_pipe_wraps_at_100_columns(logs):
    log = logs / "oversubscribed/NegotiatorLog"
    answer = negotop("why", "judy", log, env=os.environ | {"COLUMNS": "50"}).stdout
    assert 80 < longest_line(answer) <= 100
