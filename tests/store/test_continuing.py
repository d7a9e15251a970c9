"""A recording that is continued, and several read as one, hold each cycle once."""

from contextlib import closing

import pytest
from hypothesis import given

from negotop.pipeline.explaining import explain_stored
from negotop.store.files import open_recording
from negotop.store.merging import Merged
from tests.damage import RANDOM
from tests.log.writing import banner, match_log_of, minutes
from tests.recorded import (
    as_json,
    codes_in,
    cycle_texts,
    decisions,
    failure,
    json_of,
    read,
    record,
    stored,
    totals,
)


@pytest.fixture
def night(tmp_path):
    return tmp_path / "night.negotop"


@given(RANDOM)
def test_continuing_doubles_nothing_and_completes_a_cycle_cut_short(tmp_path_factory, busy, random):
    night = tmp_path_factory.mktemp("r") / "night.negotop"
    lines = "".join(cycle_texts(busy)[:8]).splitlines(keepends=True)
    for end in (random.randrange(len(lines)), len(lines), random.randrange(len(lines))):
        record(night, "".join(lines[:end]))
    assert as_json(stored(night)) == as_json(read("".join(lines)))


@given(RANDOM)
def test_excerpts_in_any_order_and_then_the_whole_log(tmp_path_factory, busy, random):
    folder, text = tmp_path_factory.mktemp("r"), "".join(cycle_texts(busy)[:12])
    lines = text.splitlines(keepends=True)
    parts = [match_log_of(text)]
    for _ in range(3):
        start = random.randrange(len(lines))
        parts.append("".join(lines[start : start + random.randrange(150)]))
    parts = [*random.sample(parts, 3), text]
    for number, part in enumerate(parts):
        record(folder / "all.negotop", part)
        record(folder / f"{number}.negotop", part)
    with closing(Merged([open_recording(folder / f"{n}.negotop") for n in range(4)])) as merged:
        together = [merged.cycle(position) for position in range(len(merged))]
    assert decisions(stored(folder / "all.negotop")) == decisions(together) == decisions(read(text))


def test_both_halves_of_a_cycle_that_a_rotation_cut_are_kept(night, busy):
    cut = busy.index("\n", busy.index("Successfully")) + 1
    record(night, busy[:cut])
    record(night, busy[cut:])
    assert totals(stored(night)) == totals(read(busy))


def test_a_hole_is_a_log_gap_until_it_is_filled(night):
    record(night, minutes("10:00", 5))
    record(night, minutes("10:30", 5))
    assert codes_in(stored(night), "log-gap", "long-interval") == ["log-gap"]
    with closing(open_recording(night)) as recording:
        assert explain_stored(recording, 5).findings[0].figures == {"seconds": 26 * 60}

    record(night, minutes("10:03", 2) + minutes("10:30", 1))
    assert codes_in(stored(night), "log-gap", "long-interval") == ["long-interval"]


def test_overlapping_recordings_are_reported_once(tmp_path):
    record(tmp_path / "a.negotop", minutes("10:00", 20))
    record(tmp_path / "b.negotop", minutes("10:10", 20))
    together = json_of("report", "b.negotop", "a.negotop", "b.negotop", cwd=tmp_path)
    assert together == json_of("report", "-", input=minutes("10:00", 30))


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (minutes("10:05:20", 9, who="bo@y"), "different cycles at 2026-03-17 10:05:20"),
        (banner("cm2.x") + minutes("15:00", 9), "cm2.x"),
    ],
    ids=["at the same time", "by name"],
)
def test_another_negotiators_cycles_are_kept_out(tmp_path, night, other, said):
    record(night, banner("cm1.x") + minutes("10:00", 20))
    assert said in failure("report", "-", "--record", night, input=other, status=2)
    assert len(stored(night)) == 20

    record(tmp_path / "other.negotop", other)
    line = failure("report", night, tmp_path / "other.negotop", status=2)
    assert said in line and "night.negotop" in line and "other.negotop" in line
