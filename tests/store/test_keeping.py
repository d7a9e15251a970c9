"""--keep drops old cycles' detail, and nothing that `usage` needs."""

import random
import shutil
import signal
import subprocess
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from negotop.store.files import open_recording
from tests.driving import dashboard
from tests.inputs.reading import saved
from tests.log import writing
from tests.log.writing import minutes
from tests.recorded import NEGOTOP, append, json_of, negotop, record, stored, wait_until
from tests.service.serving import FORM, ago, healthy, serving


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Six hours from 10:30, in which a group's use keeps changing."""
    cycles = []
    for minute in range(360):
        at = f"{datetime(2026, 3, 17, 10, 30) + timedelta(minutes=minute):%m/%d/%y %H:%M:%S}"
        cycles.append(
            writing.cycle(
                "group quotas: assigning group quotas from 40 available weighted slots",
                f"g  20  20  Y  N  N  {minute % 17}  30  1  0",
                at=at,
            )
        )
    return saved(tmp_path_factory.mktemp("keeping"), log="".join(cycles))[0]


@pytest.fixture(scope="module")
def whole(log):
    record(log.with_name("whole.negotop"), log.read_text())
    return log.with_name("whole.negotop")


@pytest.fixture
def pruned(log, tmp_path):
    path = tmp_path / "pruned.negotop"
    assert negotop("report", log, "--record", path, "--keep", "2h").returncode == 0
    return path


def test_old_cycles_go_and_usage_stays(whole, pruned):
    assert stored(pruned)[1:] == stored(whole)[211:]
    assert stored(pruned)[0].start == datetime(2026, 3, 17, 14)
    for words in ([], ["--by", "hour"], ["--since", "11:00", "--until", "15:10"]):
        assert json_of("usage", pruned, *words) == json_of("usage", whole, *words) != []
    assert "before 2026-03-17 14:00:00 were past --keep" in negotop("report", pruned).stderr


def test_a_period_cannot_cut_a_pruned_hour(whole, pruned):
    words = ["--since", "11:20", "--until", "12:40"]
    hours = json_of("usage", whole, "--since", "11:00", "--until", "13:00")
    assert json_of("usage", pruned, *words) == hours
    assert "widened" in negotop("usage", pruned, *words).stdout


def test_reading_the_log_again_brings_nothing_back_and_spoils_no_total(log, whole, pruned):
    first_half = log.read_text()[: log.stat().st_size // 2]
    for text in (first_half, log.read_text()):
        record(pruned, text)
    assert len(stored(pruned)) == 150
    assert json_of("usage", pruned) == json_of("usage", whole)


def test_filling_a_gap_in_a_pruned_hour_keeps_that_hour(log, tmp_path):
    cycles, path = log.read_text().splitlines(True), tmp_path / "gap.negotop"
    before, gap, after = cycles[:250], cycles[250:275], cycles[275:]
    record(path, "".join(before))
    negotop("report", "-", "--record", path, "--keep", "2h", input="".join(after))
    [was] = json_of("usage", path)
    record(path, "".join(gap))
    assert json_of("usage", path)[0]["used"] >= was["used"]


def test_a_date_in_the_future_drops_nothing_of_today(tmp_path):
    text = healthy(ago(7200), "1.0") + healthy(ago(60), "2.0") + healthy(ago(-86400 * 400))
    negotop("report", "-", "--record", tmp_path / "r.negotop", "--keep", "3h", input=text)
    assert len(stored(tmp_path / "r.negotop")) == 3


def every_ten_minutes(first, count):
    times = (first + timedelta(minutes=10 * n) for n in range(count))
    return "".join(healthy(f"{at:{FORM}}", f"{at:%d%H%M}.0") for at in times)


@pytest.mark.parametrize("days_off", [300, -300])
@pytest.mark.parametrize("misdated", [1, 30], ids=["one cycle", "the clock jumps"])
def test_a_wrong_date_prunes_nothing(tmp_path, days_off, misdated):
    first, path = datetime(2025, 6, 1), tmp_path / "r.negotop"
    text = every_ten_minutes(first, 432)
    text += every_ten_minutes(first + timedelta(days=days_off), misdated)
    text += every_ten_minutes(first + timedelta(days=3), 6)
    negotop("report", "-", "--record", path, "--keep", "90d", input=text)
    assert len(stored(path)) == 432 + misdated + 6


@pytest.mark.parametrize("days_off", [300, -300])
def test_pruning_goes_on_after_a_jump_of_the_clock(log, whole, tmp_path, days_off):
    path, jumped = tmp_path / "r.negotop", datetime(2026, 3, 17) + timedelta(days=days_off)
    text = every_ten_minutes(jumped, 30) + log.read_text()
    negotop("report", "-", "--record", path, "--keep", "2h", input=text)
    assert stored(path)[1:] == stored(whole)[211:]
    day = ["--since", "2026-03-17 11:00", "--until", "2026-03-17 16:00"]
    assert json_of("usage", path, *day) == json_of("usage", whole, *day)


def test_the_file_stops_growing(busy, tmp_path):
    cycle = max(busy.split(writing.STARTED), key=len).splitlines()[1:-1]
    messages = [line[18:] for line in cycle]
    path, sizes = tmp_path / "r.negotop", []
    for day in (1, 2, 3):
        times = (f"03/0{day}/26 {hour:02}:{m}0:00" for hour in range(24) for m in range(6))
        text = "".join(writing.lines(writing.STARTED, *messages, at=at) for at in times)
        negotop("report", "-", "--record", path, "--keep", "1d", input=text)
        sizes.append(path.stat().st_size)
    assert sizes[2] - sizes[1] < sizes[0] / 5


def test_kills_lose_no_cycle_and_no_total(log, whole, tmp_path):
    path, chance = tmp_path / "r.negotop", random.Random(1)
    words = [log, "--record", path, "--keep", "1h"]
    for _ in range(4):
        with serving(*words) as service:
            time.sleep(chance.uniform(0, 0.15))
            service.process.send_signal(signal.SIGKILL)
    with serving(*words) as service:
        assert service.shows("ready", 1)["cycles_total finished"] == 360
    assert len(stored(path)) == 90
    assert json_of("usage", path, "--by", "hour") == json_of("usage", whole, "--by", "hour")


def test_a_reader_goes_on_when_cycles_are_pruned_under_it(whole, tmp_path):
    path = shutil.copy(whole, tmp_path / "r.negotop")
    with subprocess.Popen([*NEGOTOP, "report", path, "--json"], stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()  # it then waits for room in the pipe
        with closing(open_recording(path)) as recording:
            while recording.prune_an_hour(timedelta(minutes=29)):
                pass
        lines = reader.stdout.readlines()
    assert reader.returncode == 0 and len(lines) < 359 and b"T16:29:00" in lines[-1]


def whole_cycles_in(path):
    with closing(open_recording(path)) as recording:
        return len(recording)


async def test_the_dashboard_follows_what_the_service_writes(tmp_path):
    [log] = saved(tmp_path, log=minutes("10:00", 100))
    path = tmp_path / "r.negotop"
    with serving(log, "--record", path, "--keep", "1h") as service:
        service.shows("ready", 1)
        async with dashboard(path) as screen:
            await screen.sees("cycle 2026-03-17 11:39:00")
            await screen.sees("nothing is recording them")
            assert "LIVE" in screen.text()
            append(log, healthy(ago(0)))
            await screen.until(lambda: screen.cycle.start > datetime(2026, 3, 18))
            await screen.until(lambda: "nothing is recording them" not in screen.text())
            assert len(stored(path)) == 101
            append(log, "".join(healthy(ago(-1800 * n), f"{n}.0") for n in (1, 2, 3)))
            wait_until(lambda: whole_cycles_in(path) <= 4)
            await screen.press("<")
            await screen.sees("past the recording's --keep")
            await screen.press(">", "u")
            await screen.until(lambda: "Adding up" not in screen.text())
