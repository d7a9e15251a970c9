"""Machines that retire, and those that follow them."""

from dataclasses import replace

import pytest

from negotop.sim.startd.pilots import pilots_among
from tests.recorded import negotop
from tests.sim.running import HOUR, jobs, machines, setup_of, stints_of
from tests.sim.saving import save

BEGINS = setup_of(machines() + jobs("ann")).begins
RETIRES = BEGINS + HOUR


def pool_with(start):
    times = f"ToRetire = {RETIRES}, DaemonStartTime = {BEGINS - HOUR}"
    policy = f"attributes = {{ {times}, Start = '{start}' }}"
    return setup_of(machines(f"cpus = 2\n{policy}") + jobs("ann", 200, "runtime = '10m'"))


@pytest.mark.parametrize(
    ("start", "retires"),
    [
        ("time() < ToRetire", [RETIRES]),
        ('TARGET.Owner != "bo" && CurrentTime + 1200 < ToRetire', [RETIRES - 1200]),
        ("time() > ToRetire", []),
        ("(time() - ToRetire) % 86400 < 40000", []),
        ("true", []),
    ],
)
def test_a_pilot_is_a_machine_whose_start_closes_for_good(start, retires):
    pilots = pilots_among(pool_with(start).pool.slots, BEGINS)
    assert [pilot.retires for pilot in pilots] == retires


def test_the_pool_stays_as_busy_when_its_pilots_retire():
    setup = replace(pool_with("time() < ToRetire"), until=BEGINS + 8 * HOUR)
    last_hours = [stint for stint in stints_of(setup) if stint.start > 6 * HOUR]
    assert len(last_hours) == pytest.approx(2 * 12, abs=3)


def test_a_run_says_how_many_pilots_it_takes_to_come(tmp_path):
    folder = save(pool_with("time() < ToRetire"), 30, tmp_path / "pool")
    text = " ".join(negotop("sim", folder, "--cycles", 90).stdout.split())
    assert "each pilot that retires is taken to be followed by a like one: 0.5 an hour" in text
