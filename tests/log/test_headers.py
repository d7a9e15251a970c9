import re
from datetime import datetime

import pytest

from tests.log.writing import FINISHED, STARTED, cycle, lines
from tests.recorded import cycle_texts, decisions, read

FORMS = [
    "%m/%d %H:%M:%S",
    "%s",
    "(%s)",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S +0000",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%Y%m%dT%H%M%S",
    "[%Y/%m/%d %H:%M:%S]",
    "%a %b %d %H:%M:%S %Y",
    "%d %b %Y %I:%M:%S %p",
    "%b %d %H:%M:%S cm condor_negotiator[812]:",
    "%m/%d/%y %H:%M:%S.000",
    "%m/%d/%y %H:%M:%S (fd:5) (pid:812) (D_ALWAYS:2)",
    "%m/%d/%y %H:%M:%S (cid:0) (bt:1a2b:7) (D_MATCH|D_FAILURE)",
]


def restamped(text, form):
    def stamp(found):
        return datetime.strptime(found[0], "%m/%d/%y %H:%M:%S").strftime(form)

    return re.sub(r"(?m)^\d\d/\d\d/\d\d \d\d:\d\d:\d\d", stamp, text)


@pytest.mark.parametrize("form", FORMS)
def test_every_header_gives_the_same_cycles(busy, form):
    text = "".join(cycle_texts(busy)[:6])
    assert decisions(read(restamped(text, form))) == decisions(read(text))


def test_the_header_may_change_in_the_middle(busy):
    early, late = "".join(cycle_texts(busy)[:3]), "".join(cycle_texts(busy)[3:6])
    assert decisions(read(early + restamped(late, "%s"))) == decisions(read(early + late))


def test_a_new_year_in_a_log_without_years():
    text = cycle(at="12/31 23:59:30") + cycle(at="01/01 00:00:30")
    starts = [each.start for each in read(text, written=datetime(2027, 1, 1, 8))]
    assert starts == [datetime(2026, 12, 31, 23, 59, 30), datetime(2027, 1, 1, 0, 0, 30)]


def test_a_clock_set_back_keeps_file_order_and_gives_no_duration():
    text = lines(STARTED, at="10/25/26 02:59:59") + lines(FINISHED, at="10/25/26 02:00:01")
    first, second = read(text + cycle(at="10/25/26 02:01:00"))
    assert (first.duration, first.complete) == (None, True)
    assert second.start < first.start


def test_fractions_of_a_second():
    [only] = read(
        lines(STARTED, at="03/07/24 09:05:01.250") + lines(FINISHED, at="03/07/24 09:05:01.1000")
    )
    assert only.duration == 0.75
