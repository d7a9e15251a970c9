"""Scenario files, and changes to them."""

import pytest
from hypothesis import given

from negotop.errors import NegotopError, UsageError
from tests.damage import RANDOM, mangled
from tests.engine.pools import play, standing

POOL = """\
seed = 3
[config]
GROUP_NAMES = "group_bio"
GROUP_QUOTA_DYNAMIC_group_bio = 0.5
[[machines]]
count = 2
cpus = 8
partitionable = false
[[submitters]]
name = "ann"
factor = 1000
[[workloads]]
submitter = "ann"
count = 20
every = "2m"
runtime = ["1m", "5m"]
[[workloads]]
submitter = "bo"
count = 20
requirements = "Memory > 100"
[[workloads]]
submitter = "group_bio.cy"
count = 20
"""


def matched(*changes):
    [cycle] = play(POOL, 1, *changes)
    return [standing(cycle, name).matched for name in ("ann", "bo", "group_bio.cy")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("GROUP_QUOTA_DYNAMIC_group_bio=0.5", [4, 4, 8]),
        ("group_quota_dynamic_GROUP_BIO = 0.25", [6, 6, 4]),
        ("factor:ann=3000", [2, 6, 8]),
        ("ceiling:bo=1", [7, 1, 8]),
        ("floor:bo=7", [1, 7, 8]),
        ("machines=+2", [8, 8, 16]),
        ("machines=1", [2, 2, 4]),
    ],
)
def test_what_if(change, expected):
    assert matched(change) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("GROUP_ACCEPT_SURPLU=true", "did you mean GROUP_ACCEPT_SURPLUS?"),
        ("GROUP_QUOTA_group_boi=3", "did you mean GROUP_QUOTA_group_bio?"),
        ("factor:anne=3", "did you mean ann?"),
        ("MATLAB_LIMIT=3", "no job names this concurrency limit"),
        ("machines=lots", "must be a number"),
        ("GROUP_AUTOREGROUP", "is not a change"),
    ],
)
def test_a_misspelt_change_is_an_error(change, message):
    with pytest.raises(UsageError) as caught:
        matched(change)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cpus", "cpu", "machines[1].cpu: unknown key; did you mean cpus?"),
        ('"2m"', '"soon"', "workloads[1].every: must be seconds"),
        ("> 100", ">", "workloads[2].requirements: this is not a ClassAd expression"),
        ("group_bio.cy", "group_boi.cy", "did you mean group_bio?"),
        (
            "GROUP_NAMES =",
            "GROUP_ACEPT_SURPLUS = true\nGROUP_NAMES =",
            "did you mean GROUP_ACCEPT_SURPLUS?",
        ),
        ("= 0.5", "= 50", "50 is above 1"),
        ("count = 2\n", "count = 2000000\n", "over 1,000,000 slots"),
        ("cpus = 8", 'breaks = "soon"', "machines[1].breaks: must be seconds"),
        (
            "[[submitters]]",
            "[[changes]]\nat = 5\nconfig = { CLAIM_WORKLIFE = 0 }\n[[submitters]]",
            "changes[1].config.CLAIM_WORKLIFE: only quotas and surplus can change later",
        ),
        ("seed = 3", "format = 2", "upgrade negotop"),
        ("seed = 3", "seed", "is not TOML"),
    ],
)
def test_mistakes_are_reported_by_key(old, new, message):
    with pytest.raises(NegotopError) as caught:
        play(POOL.replace(old, new))
    assert message in str(caught.value)


def test_a_later_change_is_listed_once_and_takes_effect():
    later = "[[changes]]\nat = '150s'\nconfig = { GROUP_QUOTA_DYNAMIC_group_bio = 0.25 }"
    cycles = play(POOL + later, 5)
    assert [standing(each, "group_bio").entitled for each in cycles] == [8, 8, 8, 4, 4]
    [(place, change)] = [(n, one) for n, each in enumerate(cycles) for one in each.cycle.changes]
    assert (place, change.before, change.after) == (3, "0.5", "0.25")


@pytest.mark.parametrize(("breaks", "blamed"), [("1m", {"bad03.example.org"}), ("9h", set())])
def test_a_machine_that_breaks_is_found_out(breaks, blamed):
    cycles = play(f"{POOL}[[machines]]\nname = 'bad'\ncpus = 1\nbreaks = '{breaks}'", 20)
    findings = (finding for each in cycles for finding in each.findings)
    assert {each.subject for each in findings if each.code == "black-hole"} == blamed


def test_the_seed_decides_the_run_times():
    def starts(text):
        return [each.cycle.starts for each in play(text, 6)]

    assert (
        starts(POOL)
        == starts(POOL.replace("cpus", "CPUs"))
        != starts(POOL.replace("seed = 3", "seed = 4"))
    )


@given(RANDOM)
def test_a_mangled_scenario_runs_or_is_refused_by_name(random):
    try:
        assert len(play(mangled(POOL, random), 2)) == 2
    except NegotopError as error:
        assert str(error).startswith("pool.toml")
