"""The hundreds of attributes that a pilot advertises and that no policy reads.

They stand for the results of its probes, the versions of its software and its statistics. What
matters is how many there are, how long they are, and how many pilots share a value.
"""

from functools import cache
from random import Random

from benchmarks.sites.ad_text import boolean, quoted
from benchmarks.sites.pilots.records import PilotKind

REPOSITORIES = 31  # of software, which a place may or may not mount


def filler(pilot, rng):
    ad = _of_the_pool() | _of_a_place(pilot.place) | _of_a_pilot(rng)
    if pilot.kind is PilotKind.FACTORY:
        ad |= _of_the_factory(pilot.place)
        ad |= _numbered("FactorySubmission", 8, lambda: random_text(rng, 55))
        ad |= _numbered("FactoryCounter", 8, lambda: rng.randrange(10**7))
    return ad


def random_text(rng, length):
    return quoted(rng.randbytes(length).hex()[:length])


def _numbered(prefix, count, draw):
    return {f"{prefix}_{number:02}": draw() for number in range(count)}


@cache
def _of_the_pool():
    rng = Random(0)
    return {
        **_numbered("Pool_Requires_Feature", 18, lambda: "true"),
        **_numbered("Pool_Default_Setting", 8, lambda: random_text(rng, 10)),
    }


@cache
def _of_a_place(place):
    rng = Random(place.name)
    return {
        **_numbered("Host_Passed_Probe", 12, lambda: boolean(rng.random() < 0.85)),
        **_numbered("Host_Software_Mode", 12, lambda: _one_of(rng, 3, length=14)),
        **_numbered("Host_Software_Version", 40, lambda: _one_of(rng, 20, length=20)),
        **_of_repositories(rng),
    }


def _of_repositories(rng):
    part_mounted = rng.choice((0.1, 0.8, 1))
    ad = {}
    for number in range(REPOSITORIES):
        name = f"Repository_{number:02}_example_org"
        is_mounted = rng.random() < part_mounted
        ad[f"Has_{name}"] = boolean(is_mounted)
        if is_mounted:
            ad[f"{name}_Revision"] = 1000 * number + rng.choice((0, 0, 0, 0, 1, 2))
            ad[f"{name}_Errors"] = rng.choice((0, 0, 0, 0, 0, 0, 1, 7))
            ad[f"{name}_Last_Error"] = rng.choice((0, 0, 0, 0, 0, 0, 5, 110))
    return ad


@cache
def _of_the_factory(place):
    rng = Random(f"the factory's entry for {place.name}")
    return {
        **_numbered("Factory_Default_Setting", 58, lambda: '"Unset"'),
        **_numbered("Factory_Signature", 14, lambda: _one_of(rng, 3, length=26)),
        **_numbered("Factory_Entry_Detail", 14, lambda: random_text(rng, 22)),
    }


def _of_a_pilot(rng):
    return {
        **_numbered("Pilot_Job_Statistic", 14, lambda: 10_000 * rng.random()),
        **_numbered("Pilot_Monitor_Count", 8, lambda: rng.randrange(10**6)),
        **_numbered("Pilot_Recent_Count", 8, lambda: rng.randrange(20)),
        **_numbered("Pilot_Scratch_File", 3, lambda: random_text(rng, 60)),
    }


def _one_of(rng, count, length):
    """One of `count` texts, which are the same wherever they are drawn."""
    return random_text(Random(rng.randrange(count)), length)
