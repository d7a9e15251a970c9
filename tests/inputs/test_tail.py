"""No line is lost or doubled, whatever happens to the file."""

import gzip
import shutil
from contextlib import closing

import pytest
from hypothesis import given

from negotop.errors import NegotopError
from negotop.inputs.logs import open_log
from negotop.inputs.parallel import ParallelReader
from negotop.inputs.streams.tail import FileStream
from tests.damage import RANDOM, cut_up
from tests.recorded import WRITTEN, append, as_json, cycle_texts, read


def drain(log):
    cycles = log.read()
    while not log.at_end:
        cycles += log.read()
    return cycles


def rename(path, number):
    path.rename(f"{path}.20260101T{number:06}")
    path.touch()


def copy_and_truncate(path, number):
    shutil.copy(path, f"{path}.1")
    path.write_bytes(b"")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "NegotiatorLog").write_text("first\n")
    return tmp_path / "NegotiatorLog"


@pytest.fixture
def stream(path):
    with closing(FileStream([path], follow=True)) as stream:
        assert "".join(stream.pieces()) == "first\n"
        yield stream


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate])
def test_what_was_written_just_before_a_rotation_is_read(path, stream, rotate):
    append(path, "second\n")
    rotate(path, 1)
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
    with closing(open_log([str(path)], True, False, None)) as log:
        for number, piece in enumerate(cut_up(text, random)):
            if random.random() < 0.5 and path.stat().st_size:
                rename(path, number)
            append(path, piece)
            cycles += drain(log) if random.random() < 0.5 else []
        assert as_json(cycles + drain(log)) == as_json(read(text))


@given(RANDOM)
def test_rotated_files_in_any_order_give_the_same_cycles(tmp_path_factory, busy, random):
    folder, pieces = tmp_path_factory.mktemp("log"), cut_up(busy.splitlines(keepends=True), random)
    for age, piece in enumerate(reversed(pieces)):
        name, data = f"NegotiatorLog.{age}" if age else "NegotiatorLog", "".join(piece).encode()
        (folder / f"{name}.gz").write_bytes(gzip.compress(data)) if age % 2 else (folder / name).write_bytes(data)
    names = random.sample(sorted(map(str, folder.iterdir())), len(pieces))
    with closing(open_log(names, False, False, None)) as log:
        assert as_json(drain(log)) == as_json(read(busy))


def test_history_includes_rotated_files_and_counts_each_event_once(logs):
    with closing(open_log([str(logs / "rotated/NegotiatorLog")], True, True, None)) as log:
        matches = sum(len(cycle.matches) for cycle in drain(log))
    assert matches == (logs / "rotated/MatchLog").read_text().count(" Matched ")


def test_the_matchlog_reaches_further_back_than_the_log(logs, tmp_path):
    for name in ("NegotiatorLog", "MatchLog"):
        shutil.copy(logs / "rotated" / name, tmp_path)
    with closing(open_log([str(tmp_path / "NegotiatorLog")], True, True, None)) as log:
        cycles = drain(log)
    text = (tmp_path / "MatchLog").read_text()
    assert sum(len(cycle.matches) for cycle in cycles) == text.count(" Matched ")
    assert sum(len(cycle.rejections) for cycle in cycles) == text.count(" Rejected ")


def test_the_newest_cycles_of_a_long_log_come_first(path, busy):
    path.write_text(busy * 10)
    with closing(open_log([str(path)], True, True, None)) as log, closing(log.newest()) as newest:
        cycles = drain(newest)
    assert 30 <= len(cycles) < 350 and cycles[-1].text == read(busy)[-1].text


def test_several_cores_give_the_same_cycles(busy):
    text, reader = busy * 3, ParallelReader(WRITTEN)
    pieces = [text[start : start + 50_000] for start in range(0, len(text), 50_000)]
    assert [cycle for piece in pieces for cycle in reader.feed(piece)] + reader.finish() == read(text)


def test_a_gzip_bomb_is_refused(tmp_path):
    with gzip.open(tmp_path / "log.gz", "wb") as file:
        file.write(b"03/07/24 09:05:01 Phase 1:  Obtaining ads from collector ...\n")
        file.writelines([b" " * 1_000_000 + b"\n"] * 40)
    with pytest.raises(NegotopError, match="unpacks to over 500 times"):
        list(FileStream([tmp_path / "log.gz"], follow=False).pieces())
