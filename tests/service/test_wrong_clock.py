"""The service counts and records each cycle once, whatever the clock does."""

import json

import pytest

from tests.inputs.reading import saved
from tests.log.writing import minutes
from tests.recorded import append, json_of, negotop, read, stored
from tests.service.serving import aborted, serving

CYCLES = "cycles_total finished"
FAULT = aborted("03/17/26 10:09:30")
# Thirty cycles with a fault that is long over, and then the cycles that come next.
STORIES = {
    "set back": (
        minutes("10:00", 10) + FAULT + minutes("10:10", 10) + minutes("10:04:20", 10, who="bo@x"),
        minutes("10:14:20", 3, who="cy@x"),
    ),
    "set back to the same stamps": (
        minutes("10:00", 10) + FAULT + minutes("10:10", 10) + minutes("10:04", 10, who="bo@x"),
        minutes("10:14", 3, who="cy@x"),
    ),
    "set back while it is stopped": (
        minutes("10:00", 10) + FAULT + minutes("10:10", 20),
        minutes("10:12:20", 3, who="cy@x"),
    ),
    "one cycle ahead": (
        minutes("10:00", 10) + minutes("12:09", 1) + FAULT + minutes("10:11", 19),
        minutes("10:30", 3),
    ),
    "the last cycle ahead": (
        minutes("10:00", 10) + FAULT + minutes("10:10", 19) + minutes("12:29", 1),
        minutes("10:30", 3),
    ),
}
EACH_STORY = pytest.mark.parametrize(("text", "later"), STORIES.values(), ids=STORIES)


def one_run(log, *words):
    """The cycles counted so far, and the news of this run."""
    with serving(log, *words) as service:
        cycles = service.shows("ready", 1)[CYCLES]
        assert service.stop() == 0
    return cycles, service.news()


def starts(cycles):
    return [cycle.start for cycle in cycles]


@EACH_STORY
def test_a_restart_counts_nothing_again(tmp_path, text, later):
    [log] = saved(tmp_path, NegotiatorLog=text)
    night = tmp_path / "night.negotop"
    assert one_run(log, "--record", night)[0] == 30
    assert one_run(log, "--record", night) == (30, [])
    append(log, later)
    cycles, news = one_run(log, "--record", night)
    assert cycles == 33 and not any("collector-down" in line for line in news)
    assert starts(stored(night)) == starts(read(text + later))


@EACH_STORY
@pytest.mark.parametrize("is_rotated", [False, True], ids=["replaced", "rotated"])
def test_a_new_log_is_counted_and_recorded_last(tmp_path, text, later, is_rotated):
    [log] = saved(tmp_path, NegotiatorLog=text)
    night = tmp_path / "night.negotop"
    one_run(log, "--record", night)
    if is_rotated:
        log.rename(log.with_suffix(".old"))
    log.write_text(later)
    assert one_run(log, "--record", night)[0] == 33
    assert starts(stored(night)) == starts(read(text + later))


def test_it_follows_the_current_log_though_a_rotated_one_has_later_dates(tmp_path):
    texts = {"log_2": minutes("14:00", 5), "log_1": minutes("12:00", 5), "log": minutes("10:00", 5)}
    *_, log = saved(tmp_path, **texts)
    night = tmp_path / "night.negotop"
    with serving(log, "--record", night) as service:
        service.shows(CYCLES, 15)
        append(log, minutes("10:05", 1))
        service.shows(CYCLES, 16)
    assert [cycle.start.hour for cycle in stored(night)] == [14] * 5 + [12] * 5 + [10] * 6


def test_a_cycle_that_comes_as_it_runs_is_the_newest_whatever_its_date(tmp_path):
    [log] = saved(tmp_path, NegotiatorLog=minutes("10:00", 5))
    night = tmp_path / "night.negotop"
    one_run(log, "--record", night)
    log.write_text("")
    with serving(log, "--record", night) as service:
        service.shows("ready", 1)
        append(log, minutes("10:00", 1, day="2025-03-17"))
        service.shows(CYCLES, 6)
    assert stored(night)[-1].start.year == 2025


def test_a_log_that_fails_and_comes_back_with_earlier_dates(tmp_path):
    [log] = saved(tmp_path, NegotiatorLog=minutes("10:00", 5))
    with serving(log) as service:
        service.shows(CYCLES, 5)
        append(log, "x" * 18_000_000)
        service.shows("part_up log", 0)
        log.write_text(minutes("09:00", 3))
        assert service.shows(CYCLES, 8)["matches_total"] == 8


@pytest.mark.parametrize("story", ["set back", "one cycle ahead", "the last cycle ahead"])
def test_report_continues_such_a_recording_too(tmp_path, story):
    night = tmp_path / "night.negotop"
    for text in STORIES[story]:
        assert negotop("report", "-", "--record", night, input=text).returncode == 0
    assert len(json_of("report", night)) == 34


def test_the_state_file_of_0_4_0(tmp_path):
    text, later = STORIES["one cycle ahead"]
    [log] = saved(tmp_path, NegotiatorLog=text + later)
    state = {"start": "2026-03-17T10:29:00", "fold": 0, "cycles": {"finished": 500}, "matches": 70}
    (tmp_path / "night.negotop.state").write_text(json.dumps(state))
    assert one_run(log, "--record", tmp_path / "night.negotop") == (503, [])
