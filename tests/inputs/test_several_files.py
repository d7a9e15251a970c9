"""However a log is spread over files, each cycle is read once and in order."""

import gzip
import re
import shutil
from functools import cache

import pytest
from hypothesis import given

from negotop.errors import NegotopError, UsageError
from negotop.inputs.streams.tail import FileStream, Part
from tests.damage import RANDOM, cut_up
from tests.inputs.reading import PACKERS, cycles_in, saved
from tests.log.writing import banner, match_log_of, minutes
from tests.recorded import (
    as_json,
    codes_in,
    cycle_texts,
    decisions,
    failure,
    json_of,
    negotop,
    read,
    totals,
)


@cache
def whole(text):
    return as_json(read(text))


@given(RANDOM)
def test_rotated_files_in_any_order_and_packing_give_the_same_cycles(
    tmp_path_factory, busy, random
):
    files = {}
    for age, piece in enumerate(reversed(cut_up(busy.splitlines(keepends=True), random))):
        packing = random.choice(["", *PACKERS]).replace(".", "_")
        files[f"NegotiatorLog_{age}{packing}" if age else "NegotiatorLog"] = "".join(piece)
    paths = saved(tmp_path_factory.mktemp("log"), **files)
    random.shuffle(paths)
    assert as_json(cycles_in(*paths)) == whole(busy)


@given(RANDOM)
def test_a_log_with_any_part_of_itself(tmp_path_factory, busy, random):
    start, end = sorted(random.sample(range(len(busy)), 2))
    part = random.choice([busy[start:], busy[:end], busy[start:end]])
    paths = saved(tmp_path_factory.mktemp("log"), NegotiatorLog=busy, part=part)
    random.shuffle(paths)
    assert as_json(cycles_in(*paths)) == whole(busy)


@given(RANDOM)
def test_two_copies_that_overlap(tmp_path_factory, busy, random):
    lines = busy.splitlines(keepends=True)
    start = random.randrange(60, len(lines) - 10)
    earlier, later = (
        "".join(lines[: random.randrange(start + 5, len(lines))]),
        "".join(lines[start:]),
    )
    paths = saved(
        tmp_path_factory.mktemp("log"), tuesday_gz=later, monday=earlier.replace("\n", "\r\n")
    )
    assert as_json(cycles_in(*paths)) == whole(busy)


@given(RANDOM)
def test_a_log_with_its_own_tail_in_one_file(tmp_path_factory, busy, random):
    lines = busy.splitlines(keepends=True)
    [path] = saved(
        tmp_path_factory.mktemp("log"), both=busy + "".join(lines[random.randrange(len(lines)) :])
    )
    assert totals(cycles_in(path)) == totals(read(busy))


def test_a_copy_made_during_a_cycle_and_then_the_whole_log(tmp_path, busy):
    cut = busy.index("\n", busy.index(" Matched ", len(busy) // 2)) + 1
    assert as_json(cycles_in(*saved(tmp_path, both=busy[:cut] + busy))) == whole(busy)


def test_tail_by_bytes_may_begin_inside_a_stamp(tmp_path, busy):
    start = busy.index("\n12/31", busy.index(" Matched ")) + 1
    for lost in range(1, 12):
        [first, *_] = cycles_in(*saved(tmp_path, part=busy[start + lost :]))
        assert f"{first.start:%F}" == "2026-12-31"


def test_a_missing_file_is_a_log_gap(tmp_path):
    paths = saved(
        tmp_path, log_3=minutes("10:00", 9), log_1=minutes("10:12", 9), log=minutes("12:00", 9)
    )
    assert codes_in(cycles_in(*paths), "log-gap", "long-interval") == ["log-gap", "long-interval"]


@pytest.mark.parametrize("second", ["10:00", "10:00:20", "10:05"])
def test_two_negotiators_at_the_same_time_are_not_merged(tmp_path, second):
    [one] = saved(tmp_path / "a", NegotiatorLog=minutes("10:00", 10))
    [other] = saved(tmp_path / "b", NegotiatorLog=minutes(second, 10, who="bo@y"))
    line = failure("report", one, other, "--json", status=2)
    assert str(one) in line and str(other) in line and "name the files of one" in line


def test_negotiators_that_name_themselves_can_be_chosen(tmp_path):
    paths = saved(
        tmp_path,
        NegotiatorLog_old=banner("cm1.x") + minutes("10:00", 2),
        NegotiatorLog=minutes("10:02", 3),
        NegotiatorLog_gpu=banner("cm2.x") + minutes("14:00", 4),
    )
    line = failure("report", *paths, status=2)
    assert "(cm1.x)" in line and "(cm2.x)" in line and "--negotiator" in line
    chosen = json_of("report", *paths, "--negotiator", "cm1")
    assert [cycle["negotiator"] for cycle in chosen] == ["cm1.x"] * 5


def test_two_negotiators_in_one_file(tmp_path):
    text = banner("cm1.x") + minutes("10:00", 9) + banner("cm2.x") + minutes("10:00", 9, who="bo@y")
    with pytest.raises(NegotopError, match=r"cm1\.x and cm2\.x"):
        cycles_in(*saved(tmp_path, both=text))


def test_a_host_may_be_renamed_between_rotations(tmp_path):
    paths = saved(
        tmp_path,
        log_old=banner("cm1.x") + minutes("10:00", 2),
        log=banner("cm2.x", at="03/17/26 10:02:00") + minutes("10:02", 1),
    )
    assert [cycle.negotiator for cycle in cycles_in(*paths)] == ["cm1.x", "cm1.x", "cm2.x"]


def test_another_pools_matchlog_is_not_merged(logs, tmp_path):
    log = shutil.copy(logs / "busy_default/NegotiatorLog", tmp_path)
    other = (logs / "busy_default/MatchLog").read_text().replace("ed ", "ed 9")
    with pytest.raises(UsageError, match="two negotiators"):
        cycles_in(log, *saved(tmp_path, MatchLog=other))


def test_an_empty_rotated_file_is_not_the_one_to_follow(tmp_path, busy):
    text = cycle_texts(busy)[0]
    _, log = saved(tmp_path, log_1="", log=text)
    assert decisions(cycles_in(log, follow=True, history=True)) == decisions(read(text))


@pytest.mark.parametrize("packing", PACKERS)
def test_a_packed_file_that_is_cut_short(tmp_path, busy, packing):
    path = tmp_path / f"log{packing}"
    path.write_bytes(PACKERS[packing](busy.encode())[:-40])
    assert "damaged or cut short" in failure("report", path)


def test_a_gzip_bomb_is_refused(tmp_path):
    with gzip.open(tmp_path / "log.gz", "wb") as file:
        file.write(b"03/07/24 09:05:01 Phase 1:  Obtaining ads from collector ...\n")
        file.writelines([b" " * 1_000_000 + b"\n"] * 40)
    with pytest.raises(NegotopError, match="unpacks to over 500 times"):
        list(FileStream([Part(tmp_path / "log.gz")], follow=False).pieces())


@pytest.mark.parametrize("form", ["> {}", "\x1b[32m7\x1b[m:{}", "NegotiatorLog-7-{}"])
def test_a_log_with_a_marked_copy_of_its_tail(tmp_path, busy, form):
    tail = "".join(map(form.format, busy.splitlines(keepends=True)[-300:]))
    assert totals(cycles_in(*saved(tmp_path, log=busy, tail=tail))) == totals(read(busy))


@pytest.mark.parametrize("order", [1, -1])
def test_a_log_joined_to_its_matchlog_is_refused(tmp_path, busy, order):
    [path] = saved(tmp_path, both="".join([busy, match_log_of(busy)][::order]))
    assert "name the two files" in failure("report", path)


def test_a_tail_and_then_its_log_in_one_file(tmp_path, busy):
    cut = busy.index("\n", busy.index(" Matched ", len(busy) // 2)) + 1
    assert "twice" in failure("report", *saved(tmp_path, both=busy[cut:] + busy))


def test_a_log_whose_time_goes_back_says_so():
    report = negotop("report", "-", input=minutes("14:00", 5) + minutes("10:00", 5)).stdout
    assert "10 cycles from 2026-03-17 10:00:00 to 2026-03-17 14:04:00" in report
    assert "goes back from 2026-03-17 14:04:00 to 2026-03-17 10:00:00" in report


def test_a_log_with_no_times_is_not_added_to_its_matchlog(tmp_path):
    log = minutes("10:00", 3)
    paths = saved(tmp_path, log=re.sub(r"(?m)^\S+ \S+ ", "", log), MatchLog=match_log_of(log))
    assert totals(cycles_in(*paths)) == totals(read(log))


def test_a_negotiator_that_is_not_the_logs(tmp_path):
    [log] = saved(tmp_path, log=banner("cm1.x") + minutes("10:00", 2))
    assert "cm1.x, not from cm2" in failure("report", log, "--negotiator", "cm2", status=2)
