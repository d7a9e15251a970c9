"""Logs whose dates put the day first."""

import os
from datetime import datetime

import pytest

from negotop.errors import NegotopError
from negotop.inputs import logs, opening, parallel
from negotop.inputs.logs import Log
from negotop.inputs.parallel import ParallelReader
from negotop.inputs.streams.tail import FileStream, Part
from negotop.log.dates import DateOrder
from negotop.log.header import Calendar
from tests.inputs.reading import cycles_in, drain, saved
from tests.log.writing import banner, minutes
from tests.recorded import WRITTEN, codes_in, json_of, negotop, read

FORMS = pytest.mark.parametrize("form", ["%d/%m/%y %T", "%d/%m/%Y %T", "%d-%m-%Y %T", "%d/%m %T"])


def starts(cycles):
    return [cycle.start.strftime("%m-%d %R") for cycle in cycles]


@FORMS
@pytest.mark.parametrize(
    "day", ["2026-03-03", "2026-03-04", "2026-03-12", "2026-04-30", "2026-04-04"]
)
def test_ten_minutes_over_midnight(tmp_path, form, day):
    text, right = minutes("23:55", 10, day, form), starts(read(minutes("23:55", 10, day)))
    cycles = cycles_in(*saved(tmp_path, log=text))
    assert starts(cycles) == right and codes_in(cycles, "long-interval") == []
    halves = {"log_old": minutes("23:55", 5, day, form), "log": text[len(text) // 2 :]}
    assert starts(cycles_in(*saved(tmp_path / "two", **halves))) == right


def test_over_midnight_in_a_pipe():
    cycles = json_of("report", "-", input=minutes("20:00", 300, "2026-03-04", "%d/%m/%y %T"))
    assert (cycles[0]["start"], cycles[-1]["start"]) == (
        "2026-03-04T20:00:00",
        "2026-03-05T00:59:00",
    )


def test_a_stream_whose_order_shows_too_late_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_MOST_UNDATED", 1)
    texts = {
        "one": minutes("23:50", 5, "2026-03-04", "%d/%m/%y %T"),
        "two": minutes("23:55", 9, "2026-03-04", "%d/%m/%y %T"),
    }
    stream = FileStream(list(map(Part, saved(tmp_path, **texts))), follow=False)
    with pytest.raises(NegotopError, match="has the day first"):
        drain(Log(stream, DateOrder(WRITTEN)))


def test_htcondors_own_form_a_month_apart_is_left_alone(tmp_path):
    text = minutes("10:00", 2, "2026-03-04") + minutes("10:00", 2, "2026-04-04")
    assert starts(cycles_in(*saved(tmp_path, log=text))) == starts(read(text))


def test_within_one_day_the_files_own_time_decides_or_the_doubt_is_named(tmp_path):
    [log] = saved(tmp_path, log=minutes("10:00", 5, "2026-03-04", "%d/%m/%Y %T"))
    os.utime(log, (WRITTEN.timestamp(),) * 2)
    assert "whether 04/03/2026 has the day or the month first" in negotop("report", log).stderr
    os.utime(log, (datetime(2026, 3, 4, 10, 4).timestamp(),) * 2)
    assert starts(cycles_in(log))[0] == "03-04 10:00"


@FORMS
def test_one_core_and_several_agree_over_a_months_end(tmp_path, monkeypatch, form):
    [log] = saved(tmp_path, log=minutes("00:00", 3000, "2026-04-29", form))
    alone = cycles_in(log)
    monkeypatch.setattr(opening, "WORTHWHILE", 0)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert cycles_in(log) == alone
    assert starts(alone) == starts(read(minutes("00:00", 3000, "2026-04-29")))


def test_several_cores_carry_settings_from_batch_to_batch(busy):
    text = busy + banner("cm2.x", "12/31/26 12:00:00") + minutes("12:00", 200, "2026-12-31")
    reader = ParallelReader(Calendar(WRITTEN))
    pieces = [text[start : start + 30_000] for start in range(0, len(text), 30_000)]
    cycles = [cycle for piece in pieces for cycle in reader.feed(piece)] + reader.finish()
    reader.close()
    assert cycles == read(text) and cycles[30].negotiator == "cm.example.org"
