"""Totals over time, which need no cycle to be unpacked."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from hypothesis import given

from negotop.store.files import open_recording
from tests.damage import RANDOM
from tests.log.writing import cycle, matched, request, turn
from tests.recorded import record

FIRST = datetime(2026, 3, 17, 9, 30)
STEP = timedelta(minutes=7)


def cycles(numbers):
    """In cycle n, ann uses n cores and gets n % 3 matches."""
    text = ""
    for n in numbers:
        answers = [request(f"{n}.0"), *matched(f"{n}.0")] * (n % 3)
        text += cycle(turn(), f"    submitterUsage = {n}", *answers, at=f"{FIRST + n * STEP:%D %T}")
    return text


@given(RANDOM)
def test_any_period_adds_up_however_it_was_recorded(tmp_path_factory, random):
    path = tmp_path_factory.mktemp("r") / "day.negotop"
    for _ in range(2):
        record(path, cycles(range(*sorted(random.sample(range(50), 2)))))
    record(path, cycles(range(50)))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("DELETE FROM cycles")

    first, after = sorted(random.sample(range(50), 2))
    with closing(open_recording(path)) as recording:
        ann = recording.totals(FIRST + first * STEP, FIRST + after * STEP)["ann@x"]
    numbers = range(first, after)
    assert (ann.cycles, ann.matched) == (len(numbers), sum(n % 3 for n in numbers))
    assert ann.usage.total == pytest.approx(sum(numbers) * STEP.total_seconds())
    assert ann.entitled.mean is None


def test_whole_hours_need_no_samples_and_a_hole_counts_for_nothing(tmp_path):
    path = tmp_path / "day.negotop"
    record(path, cycles(range(10)))
    record(path, cycles(range(30, 40)))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("DELETE FROM samples WHERE id < 20")
    with closing(open_recording(path)) as recording:
        ann = recording.totals()["ann@x"]
    assert (ann.cycles, ann.usage.seconds) == (20, 18 * STEP.total_seconds())
