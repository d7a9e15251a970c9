"""`negotop sim --try`."""

import pytest

from negotop.errors import NegotopError
from negotop.model.aims import parse_aim
from negotop.sim.changes.deployment import deployment
from negotop.sim.changes.knob_range import parse_range
from tests.recorded import failure, json_of, negotop
from tests.sim.running import config, jobs, machines, setup_of

LONG = "runtime = '9h'"
LICENSED = (
    config(MATLAB_LIMIT=2)
    + machines("cpus = 30\npartitionable = false")
    + jobs("bo", 40, f"{LONG}\nattributes = {{ ConcurrencyLimits = '\"matlab\"' }}")
    + jobs("ann", 40, LONG)
)
GROUPS = (
    config(GROUP_NAMES="a, b", GROUP_QUOTA_DYNAMIC_a=0.2, GROUP_QUOTA_DYNAMIC_b=0.5)
    + machines("cpus = 20\npartitionable = false")
    + jobs("a.ann", 3, LONG)
    + jobs("b.bo", 40, LONG)
)
BRIEFLY = ["--cycles", 30, "--seeds", 2]


@pytest.fixture
def trying(tmp_path):
    def words(scenario, span, aim=None):
        (tmp_path / "pool.toml").write_text(scenario)
        aims = ["--aim", aim] if aim else []
        return ["sim", tmp_path / "pool.toml", "--try", span, *aims, *BRIEFLY]

    return words


def said(words):
    done = negotop(*words)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def test_the_least_change_is_found_between_the_first_values(trying):
    lines = json_of(*trying(LICENSED, "MATLAB_LIMIT=1..25", "running:bo>=6.5"))
    assert [line["value"] for line in lines if line["best"]] == [7]
    assert [line["value"] for line in lines if line["today"]] == [2]
    assert all(line["meets"] == (line["value"] >= 7) for line in lines)
    assert all(line["low"] <= line["figure"] <= line["high"] for line in lines)


def test_it_shows_who_pays_and_what_to_deploy(trying):
    text = said(trying(LICENSED, "MATLAB_LIMIT=1..8", "share:bo>=20%"))
    assert "The least change that would meet the aim is MATLAB_LIMIT = 7" in text
    assert "ann 14 → 11.5" in text and "condor_reconfig there: MATLAB_LIMIT = 7" in text


def test_the_least_change_may_be_downward(trying):
    lines = json_of(*trying(GROUPS, "GROUP_QUOTA_DYNAMIC_b=0..1", "running:b<=5"))
    [best] = (line for line in lines if line["best"])
    assert 0.25 <= best["value"] < 0.3


def test_an_outcome_that_rises_and_falls(trying):
    """Only a machine that ranks jobs at about 4 takes any."""
    picky = machines("attributes = { Rank = 0, Start = 'Rank >= 3 && Rank <= 4' }")
    text = said(trying(picky + jobs("ann", 8, LONG), "RANK=0..8", "busy>=90%"))
    assert "meet the aim is RANK = 3" in text and "it is not met with 5, 6, 7 and 1 more" in text


def test_the_wrong_knob_is_called_that_and_the_right_one_named(trying):
    words = trying(LICENSED, "factor:bo=1..1000", "running:bo>=6")
    text = said(words)
    assert "No value from 1 to 1000 would meet the aim" in text
    assert "factor:bo does not help" in text
    assert "a concurrency limit is used up" in text and "MATLAB_LIMIT" in text
    assert "deploy" not in text and not any(line["best"] for line in json_of(*words))


@pytest.mark.parametrize("aim", ["running:a>=8", "busy>=99%"])
def test_a_lack_of_work_is_named(trying, aim):
    few = GROUPS.replace("count = 40", "count = 5")
    assert "a lack of work" in said(trying(few, "GROUP_QUOTA_DYNAMIC_a=0.2..0.5", aim))


def test_an_aim_that_is_met_needs_no_change(trying):
    text = said(trying(LICENSED, "MATLAB_LIMIT=4..6", "running:bo>=1"))
    assert "needs no change" in text and "deploy" not in text


def test_with_no_aim_it_is_a_table(trying):
    words = trying(LICENSED, "machines=+0..+2")
    assert "value pool busy ann bo +0 (today) 100% 28 2 +1 70% 40 2" in said(words)
    assert [line["meets"] for line in json_of(*words)] == [None] * 3


@pytest.mark.parametrize(
    ("span", "today", "values"),
    [
        ("factor:bo=10..10000", 1000, [10, 32, 100, 320, 1000, 3200, 10000]),
        ("GROUP_QUOTA_DYNAMIC_a=0..1", 0.2, [0, 0.17, 0.33, 0.5, 0.67, 0.83, 1]),
        ("GROUP_QUOTA_a = 6 .. 2", 4, [2, 3, 4, 5, 6]),
        ("CLAIM_WORKLIFE=0..2h", 1200, [0, 1200, 2400, 3600, 4800, 6000, 7200]),
        ("ceiling:bo=1..3", float("inf"), [1, 2, 3]),
        ("machines=1..2", 1, [1, 2]),
    ],
)
def test_the_values_of_a_range(span, today, values):
    knob = parse_range(span, setup_of(GROUPS))
    assert (knob.today, knob.grid()) == (today, values)


@pytest.mark.parametrize(
    ("span", "line"),
    [
        ("floor:bo=1..9", "condor_userprio -setfloor b.bo@example.org 3"),
        ("machines=1..9", "add 2 machines"),
        ("MAXJOBRETIREMENTTIME=1..9", "of every execute machine"),
        ("MAX_JOBS_RUNNING=1..9", "of every access point"),
    ],
)
def test_each_setting_is_deployed_in_its_own_place(span, line):
    setup = setup_of(GROUPS)
    assert line in " ".join(deployment(parse_range(span, setup), 3, setup))


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ("CLAIM_WORKLIFE=5", "is not a range"),
        ("GROUP_ACCEPT_SURPLUS=false..true", "not a range of numbers"),
        ("GROUP_ACCEPT_SURPLUS=0..1", "true or false"),
        ("CLAIM_WORKLIFE=5..5", "only one value"),
        ("GROUP_QUOTA_DYNAMIC_c=0..1", "GROUP_QUOTA_DYNAMIC_c"),
        ("NEGOTIATOR_NUM_THREADS=1..4", "not modelled"),
        ("GROUP_QUOTA_DYNAMIC_a=30..60", "--try.* is above 1"),
        ("ceiling:bo=1h..2h", "not a range of numbers"),
        ("factor:bo=0..10", "1 or more"),
    ],
)
def test_a_bad_range(span, message):
    with pytest.raises(NegotopError, match=message):
        parse_range(span, setup_of(GROUPS))


@pytest.mark.parametrize(
    ("aim", "message"),
    [
        ("running:bo", "in quotes"),  # what a shell leaves of an unquoted one
        ("runing:bo>=3", "did you mean running"),
        ("share:bo>=30", "such as 30%"),
        ("wait:bo<=20", "needs a unit"),
        ("running:bo>=30%", "use `share`"),
        ("busy:bo>=30%", "takes no name"),
    ],
)
def test_a_bad_aim(aim, message):
    with pytest.raises(NegotopError, match=message):
        parse_aim(aim)


def test_a_misspelt_name_is_found_before_any_run(trying):
    words = trying(LICENSED, "MATLAB_LIMIT=1..8", "running:anne>=1")
    assert "did you mean ann" in failure(*words, status=2)


def test_a_wait_that_the_period_cuts_short_meets_no_aim(trying):
    """Most of bo's jobs never start, and have waited only half an hour when the run ends."""
    words = trying(LICENSED, "MATLAB_LIMIT=0..2", "wait:bo<=1h")
    assert not any(line["meets"] for line in json_of(*words))
    assert "over 30 min" in said(words)


def test_what_is_set_beside_it_is_part_of_the_advice(trying):
    words = trying(LICENSED, "MATLAB_LIMIT=2..4", "running:bo>=2.5")
    assert "only together with machines=+1" in said([*words, "--set", "machines=+1"])
    assert "both set and tried" in failure(*words, "--set", "matlab_limit=3", status=2)
    assert "one --try and one --aim" in failure(*words, "--aim", "busy>=1%", status=2)


def test_quotas_that_exceed_their_parents_are_never_to_be_deployed(trying):
    quotas = config(GROUP_NAMES="a, b", GROUP_QUOTA_DYNAMIC_a=0.5, GROUP_QUOTA_DYNAMIC_b=0.5)
    slots = machines("cpus = 20\npartitionable = false")
    scenario = quotas + slots + jobs("a.ann", 40, LONG) + jobs("b.bo", 40, LONG)
    text = said(trying(scenario, "GROUP_QUOTA_DYNAMIC_b=0.5..1", "running:b>=11.5"))
    assert "the dynamic quotas in the pool add up to" in text and "deploy" not in text


def test_a_move_is_deployed_as_both_quotas(trying):
    text = said(trying(GROUPS, "move:a:b=0..0.2", "running:b>=12"))
    assert "To deploy it" in text
    assert "GROUP_QUOTA_DYNAMIC_a = 0." in text and "GROUP_QUOTA_DYNAMIC_b = 0.6" in text


@pytest.mark.parametrize("cycles", [1, 30])
def test_a_what_if_that_changes_nothing_has_no_table(tmp_path, cycles):
    (tmp_path / "pool.toml").write_text(GROUPS)
    text = said(["sim", tmp_path / "pool.toml", "--cycles", cycles, "--set", "CLAIM_WORKLIFE=60"])
    assert "makes no difference" in text and "whole pool" not in text
