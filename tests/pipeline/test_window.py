"""--since and --until."""

import pytest

from tests.inputs.reading import saved
from tests.log.writing import minutes
from tests.recorded import json_of, negotop

NIGHT = minutes("17:00", 15 * 60)  # to 07:59


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    log, packed = saved(folder, log=NIGHT, log_xz=NIGHT)
    negotop("report", log, "--record", folder / "night.negotop")
    return {"file": log, "packed": packed, "recording": folder / "night.negotop", "pipe": "-"}


@pytest.mark.parametrize(
    ("window", "first", "count"),
    [
        ("--since 06:00 --until 07:00", "18T06:00", 61),
        ("--since 06:00", "18T06:00", 120),
        ("--since 23:30 --until 0:30", "17T23:30", 61),
        ("--since 16:00 --until 17:10", "17T17:00", 11),
        ("--since 16:00", "17T17:00", 900),
        ("--until 06:00", "17T17:00", 781),
        ("--since 09:00", None, 0),
        ("--since 2h", None, 0),
    ],
)
@pytest.mark.parametrize("kind", ["file", "pipe"])
def test_a_time_of_day_is_found_in_the_log(inputs, kind, window, first, count):
    cycles = json_of("report", inputs[kind], *window.split(), input=NIGHT)
    assert (cycles[0]["start"][8:16] if cycles else None, len(cycles)) == (first, count)


@pytest.mark.parametrize("kind", ["packed", "recording"])
def test_in_other_inputs_too(inputs, kind):
    assert len(json_of("report", inputs[kind], "--since", "06:00", "--until", "07:00")) == 61


def test_following_ends_with_the_window(inputs):
    assert (
        len(json_of("report", inputs["file"], "--follow", "--since", "06:00", "--until", "07:00"))
        == 61
    )
