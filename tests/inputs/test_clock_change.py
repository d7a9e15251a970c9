"""The nights that the clocks change. When they go back, 01:00 to 02:00 comes round twice."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.inputs.reading import cycles_in, drain, opened, saved
from tests.log import writing
from tests.log.writing import match_log_of, minutes, without_answers
from tests.recorded import append, codes_in, json_of, negotop, read, totals

# A quiet pool's cycles are the same to the letter in both rounds.
ALIKE = pytest.mark.parametrize("alike", [False, True], ids=["busy", "quiet"])
CHICAGO = "CST6CDT,M3.2.0,M11.1.0"


def night(alike):
    """The cycles from the first 00:50 to 02:09; [10] is the first 01:00, and [70] the second."""
    stamps = [f"00:{m}" for m in range(50, 60)] + [f"01:{m:02}" for m in range(60)] * 2
    stamps += [f"02:{m:02}" for m in range(10)]
    return [
        minutes(at, 1, "2026-11-01", cluster=7 if alike else n) for n, at in enumerate(stamps, 1)
    ]


def told(cycles):
    return [(f"{cycle.start:%R}", cycle.matches[0].job) for cycle in cycles]


@pytest.mark.parametrize(
    ("alike", "names"),
    [
        (False, ("log_old", "log")),
        (True, ("log_old", "log")),
        (True, ("log_1_gz", "log")),
        (False, ("before", "after")),
    ],
)
@pytest.mark.parametrize(("first", "cut"), [(40, 80), (0, 80), (40, 70), (20, 110), (0, 40)])
def test_every_cycle_is_read_once_and_in_order(tmp_path, alike, names, first, cut):
    cycles = night(alike)
    texts = ["".join(cycles[first:cut]), "".join(cycles[cut:])]
    read_back = cycles_in(*reversed(saved(tmp_path, **dict(zip(names, texts, strict=True)))))
    assert told(read_back) == told(read("".join(texts)))
    assert codes_in(read_back, "log-gap", "long-interval") == []


def test_the_live_log_is_the_one_followed(tmp_path):
    cycles = night(alike=False)
    _, path = saved(tmp_path, log_old="".join(cycles[40:80]), log="".join(cycles[80:90]))
    with opened(path, follow=True, history=True) as log:
        assert len(drain(log)) == 50
        append(path, cycles[90])
        assert told(drain(log)) == [("01:20", "91.0")]


@ALIKE
@pytest.mark.parametrize("debug", [str, without_answers])
@pytest.mark.parametrize(
    ("log_from", "matches_from"), [(0, 0), (40, 0), (80, 0), (40, 40), (80, 40), (40, 75)]
)
def test_with_a_matchlog(tmp_path, alike, debug, log_from, matches_from):
    cycles = night(alike)
    log, answers = debug("".join(cycles[log_from:])), match_log_of("".join(cycles[matches_from:]))
    joined = cycles_in(*saved(tmp_path, log=log, MatchLog=answers))
    expected = read("".join(cycles[min(log_from, matches_from) :]))
    assert told(joined) == told(expected)
    answered_from = matches_from if debug is without_answers else min(log_from, matches_from)
    assert totals(joined)[1] == len(cycles) - answered_from


@ALIKE
@pytest.mark.parametrize(
    ("stopped", "resumed"), [(70, 0), (70, 40), (55, 30), (80, 80), (100, 80), (140, 0)]
)
def test_a_recording_that_is_continued(tmp_path, alike, stopped, resumed):
    cycles, recording = night(alike), tmp_path / "night.negotop"
    for part in (cycles[:stopped], cycles[resumed:]):
        assert negotop("report", "-", "--record", recording, input="".join(part)).stderr == ""
    stored = [
        (each["start"][11:16], each["matches"][0]["job"]) for each in json_of("report", recording)
    ]
    assert stored == told(read("".join(cycles)))


@pytest.mark.parametrize(("alike", "zone"), [(False, "UTC"), (True, CHICAGO)])
def test_a_recording_of_the_first_hour_and_a_log_of_only_the_second(
    tmp_path, monkeypatch, alike, zone
):
    monkeypatch.setenv("TZ", zone)
    cycles, recording = night(alike), tmp_path / "night.negotop"
    for part in (cycles[:70], cycles[70:]):
        negotop("report", "-", "--record", recording, input="".join(part))
    stored = [each["start"][11:16] for each in json_of("report", recording)]
    assert stored == [at for at, _ in told(read("".join(cycles)))]


def test_a_recording_that_both_begins_and_is_continued_within_the_hour(tmp_path):
    cycles, recording = night(alike=False), tmp_path / "night.negotop"
    for part in (cycles[50:70], cycles[70:90]):
        negotop("report", "-", "--record", recording, input="".join(part))
    assert json_of("report", recording) == json_of("report", "-", input="".join(cycles[50:90]))


def spring_night(minutes_apart):
    """A group holds 32 cores from 23:00 to 08:30 in Chicago, where 02:00 to 03:00 never comes."""
    first = datetime(2026, 3, 8, 5, tzinfo=UTC)
    steps = range(0, 511, minutes_apart)
    times = ((first + timedelta(minutes=n)).astimezone(ZoneInfo("America/Chicago")) for n in steps)
    quotas = "group quotas: assigning group quotas from 40 available weighted slots"
    group = "g  32  32  Y  N  N  32  40  1  0"
    return "".join(writing.cycle(quotas, group, at=f"{at:%m/%d/%y %H:%M:%S}") for at in times)


@pytest.mark.parametrize(("zone", "minutes_apart"), [(CHICAGO, 1), (CHICAGO, 30), ("UTC", 1)])
def test_the_hour_that_the_clocks_skip_is_no_usage(tmp_path, monkeypatch, zone, minutes_apart):
    [log] = saved(tmp_path, log=spring_night(minutes_apart))
    recording = tmp_path / "night.negotop"
    negotop("report", log, "--record", recording)  # by a writer that is in another zone
    monkeypatch.setenv("TZ", zone)
    for source in (log, recording):
        [row] = json_of("usage", source)
        assert row["used"] == 32 * 8.5
        assert zone != CHICAGO or row["covered"] == 1
        assert sum(each["used"] for each in json_of("usage", source, "--by", "hour")) == 32 * 8.5


def test_a_cycle_that_runs_as_the_clocks_go_forward():
    text = writing.lines(writing.STARTED, at="03/08/26 01:59:58")
    text += writing.lines(writing.FINISHED, at="03/08/26 03:00:03")
    cycles = read(text + writing.cycle(at="03/08/26 03:01:03"))
    assert cycles[0].duration == 5
    assert codes_in(cycles, "long-interval") == []
