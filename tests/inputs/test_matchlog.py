"""Each answer counts once, whichever of the two logs has it."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.inputs.reading import cycles_in, saved
from tests.log.writing import match_log_of, minutes, without_answers
from tests.recorded import cycle_texts, read, totals


def counted(text):
    return text.count(" Matched "), text.count(" Rejected ")


def test_history_includes_rotated_files(logs):
    cycles = cycles_in(logs / "rotated/NegotiatorLog", follow=True, history=True)
    assert totals(cycles) == counted((logs / "rotated/MatchLog").read_text())


def test_the_matchlog_reaches_further_back_than_the_log(logs, tmp_path):
    for name in ("NegotiatorLog", "MatchLog"):
        shutil.copy(logs / "rotated" / name, tmp_path)
    cycles = cycles_in(tmp_path / "NegotiatorLog", follow=True, history=True)
    assert totals(cycles) == counted((tmp_path / "MatchLog").read_text())


@pytest.mark.parametrize("debug", [str, without_answers])
def test_a_log_that_begins_at_any_line_of_a_cycle(tmp_path, busy, debug):
    texts = cycle_texts(busy)[:5]
    whole, answers = "".join(texts), match_log_of("".join(texts))
    lines = debug(whole).splitlines(keepends=True)
    slots = [match.slot for cycle in read(whole) for match in cycle.matches]
    for first in range(len(lines) - len(texts[-1].splitlines())):
        cycles = cycles_in(*saved(tmp_path, log="".join(lines[first:]), MatchLog=answers))
        assert totals(cycles) == counted(answers), lines[first]
        assert [match.slot for cycle in cycles for match in cycle.matches] == slots


@given(st.integers(100, 900), st.integers(1, 300))
def test_any_excerpt_with_the_whole_matchlog(tmp_path_factory, busy, first, length):
    excerpt = "".join(busy.splitlines(keepends=True)[first : first + 30 + length])
    paths = saved(tmp_path_factory.mktemp("log"), log=excerpt, MatchLog=match_log_of(busy))
    assert totals(cycles_in(*paths)) == counted(busy)


def test_a_second_negotiators_lines_in_a_shared_matchlog_are_left_out(tmp_path):
    ours, theirs = minutes("10:00", 5), minutes("10:00:30", 4, who="bo@y", cluster=7)
    shared = "".join(
        sorted(match_log_of(ours + theirs).splitlines(True), key=lambda line: line[:17])
    )
    assert totals(cycles_in(*saved(tmp_path, log=ours, MatchLog=shared))) == (5, 5)
