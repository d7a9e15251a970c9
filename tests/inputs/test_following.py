"""No line is lost or doubled, whatever happens to the file."""

import shutil
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from negotop.inputs.streams.tail import FileStream, Part
from tests.damage import RANDOM, cut_up
from tests.inputs.reading import PACKERS, drain, opened
from tests.log.writing import minutes
from tests.recorded import append, as_json, codes_in, cycle_texts, read


def rename(path, number):
    path.rename(f"{path}.20260101T{number:06}")
    path.touch()


def logrotate(path, packing="", copy=True, delay=False, keep=20):
    """Numbered files, made by copying or by renaming, and packed at once or a rotation later."""
    for number in range(keep, 0, -1):
        for old in path.parent.glob(f"{path.name}.{number}*"):
            if old.name.removesuffix(packing) == f"{path.name}.{number}":
                old.rename(str(old).replace(f"Log.{number}", f"Log.{number + 1}"))
    for surplus in path.parent.glob(f"{path.name}.{keep + 1}*"):
        surplus.unlink()
    (shutil.copy if copy else shutil.move)(path, f"{path}.1")
    path.write_bytes(b"")
    plain = path.with_name(f"{path.name}.{2 if delay else 1}")
    if packing and plain.exists():
        plain.with_name(plain.name + packing).write_bytes(PACKERS[packing](plain.read_bytes()))
        plain.unlink()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "NegotiatorLog").write_text("first\n")
    return tmp_path / "NegotiatorLog"


@pytest.fixture
def stream(path):
    with closing(FileStream([Part(path)], follow=True)) as stream:
        assert "".join(stream.pieces()) == "first\n"
        yield stream


@pytest.mark.parametrize("copy", [False, True])
def test_what_was_written_just_before_a_rotation_is_read(path, stream, copy):
    append(path, "second\n")
    logrotate(path, copy=copy)
    append(path, "third, which is longer than all before it\n")
    assert "".join(stream.pieces()) == "second\nthird, which is longer than all before it\n"


def test_a_file_that_goes_missing_and_returns(path, stream):
    path.unlink()
    assert (stream.read(), stream.problem) == ("", "waiting for NegotiatorLog to come back")
    path.write_text("first\nsecond\n")
    assert ("".join(stream.pieces()), stream.problem) == ("second\n", None)


def test_a_character_written_in_two_halves(path, stream):
    append(path, "é".encode()[:1])
    assert stream.read() == ""
    append(path, "é".encode()[1:])
    assert stream.read() == "é"


@given(RANDOM)
def test_following_through_any_rotations_gives_the_same_cycles(tmp_path_factory, busy, random):
    text, path = "".join(cycle_texts(busy)[:6]), tmp_path_factory.mktemp("log") / "NegotiatorLog"
    path.touch()
    cycles = []
    with opened(path, follow=True) as log:
        for number, piece in enumerate(cut_up(text, random)):
            if random.random() < 0.5 and path.stat().st_size:
                rename(path, number)
            append(path, piece)
            cycles += drain(log) if random.random() < 0.5 else []
        assert as_json(cycles + drain(log)) == as_json(read(text))


@given(st.sampled_from(["", *PACKERS]), st.booleans(), st.booleans(), RANDOM)
def test_being_stopped_across_several_rotations_loses_nothing(
    tmp_path_factory, busy, packing, copy, delay, random
):
    text, path = "".join(cycle_texts(busy)[:8]), tmp_path_factory.mktemp("log") / "NegotiatorLog"
    path.touch()
    cycles = []
    with opened(path, follow=True) as log:
        for lines in cut_up(text.splitlines(keepends=True), random):
            append(path, "".join(lines))
            if len(lines) > 2:
                logrotate(path, packing, copy, delay)
            if random.random() < 0.25:
                cycles += drain(log)
        assert as_json(cycles + drain(log)) == as_json(read(text))


@pytest.mark.parametrize("copy", [False, True])
def test_a_real_hole_is_a_log_gap_and_not_the_negotiators_fault(path, copy):
    path.write_text(minutes("10:00", 5))
    with opened(path, follow=True) as log:
        cycles = drain(log)
        for start in ("10:05", "10:25", "10:45"):
            logrotate(path, ".gz", copy, keep=1)
            append(path, minutes(start, 20))
        cycles += drain(log)
    assert len(cycles) == 45
    assert codes_in(cycles, "log-gap", "long-interval") == ["log-gap"]


def test_an_outage_across_a_rotation_is_still_the_negotiators(path):
    path.write_text(minutes("10:00", 5))
    with opened(path, follow=True) as log:
        cycles = drain(log)
        logrotate(path)
        append(path, minutes("11:00", 5))
        assert codes_in(cycles + drain(log), "log-gap", "long-interval") == ["long-interval"]


def test_the_newest_cycles_of_a_long_log_come_first(path):
    text = minutes("00:00", 3000)
    path.write_text(text)
    with opened(path, follow=True, history=True) as log, closing(log.newest()) as newest:
        cycles = drain(newest)
    assert 30 <= len(cycles) < 1000 and cycles[-1] == read(text)[-1]
