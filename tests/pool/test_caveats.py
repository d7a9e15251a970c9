"""Whatever a pool uses and negotop does not follow is named."""

import pytest

from negotop.pool.caveats import caveats
from tests.engine.pools import case
from tests.recorded import names_in, negotop
from tests.snapshots import Snapshot


@pytest.fixture
def pool(sites, tmp_path):
    return Snapshot(sites / "cool_down-1", tmp_path)


@pytest.mark.parametrize("name", names_in("sites"))
def test_a_real_config_with_only_modelled_knobs_gets_no_caveat(sites, name):
    assert caveats(case(sites / name)[0].pool) == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("NEGOTIATOR_IGNORE_JOB_RANKS = True", "NEGOTIATOR_IGNORE_JOB_RANKS is in use"),
        ("NEGOTIATOR.USE_RESOURCE_REQUEST_COUNTS = no", "USE_RESOURCE_REQUEST_COUNTS is in use"),
        ("NEGOTIATOR_CLASSAD_USER_MAP_NAMES = GROUP_PREFIX", "USER_MAP_NAMES is in use"),
        ("SCHEDD_USES_STARTD_FOR_LOCAL_UNIVERSE = true", "LOCAL_UNIVERSE is in use"),
        ("NEGOTIATOR_MAX_TIME_PER_SCHEDD = 2 * 5", "PER_SCHEDD is lowered to 10"),
        ("NEGOTIATOR_OF_TOMORROW = 1", "does not know the knob NEGOTIATOR_OF_TOMORROW"),
        ("GROUP_ACCEPT_SURPLUSS = true", "did you mean GROUP_ACCEPT_SURPLUS?"),
        ("NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD = LastNegotiationCycleDuration0", "no plain number"),
        ("NEGOTIATOR_POST_JOB_RANK = random(2)", "random() is in use"),
        ('PREEMPTION_RANK = ResourcesInUseByUser("a")', "ResourcesInUseByUser() is in use"),
        ("NEGOTIATOR_PRE_JOB_RANK = NegotiatorMatchExprSite", "NEGOTIATOR_MATCH_EXPRS"),
        ('PREEMPTION_REQUIREMENTS = "RemoteUserPrio > 9"', "is in quotes"),
        ('GROUP_NAMES = "a, b"', 'has a group called `"a`'),
        ("START_VANILLA_UNIVERSE = OWNER.JobsHeld < 9", "OWNER.JobsHeld"),
    ],
)
def test_a_knob_is_named(pool, line, words):
    [remark] = pool.add("config", line).cycle().remarks
    assert words in remark


@pytest.mark.parametrize(
    "lines",
    [
        ["NEGOTIATOR_IGNORE_JOB_RANKS = F"],
        ["NEGOTIATOR_MAX_TIME_PER_SCHEDD = 3600"],
        ["NEGOTIATOR_UPDATE_AFTER_CYCLE = true", "NEGOTIATOR_MATCH_EXPRS = Site"],
        ["GROUP_TOTAL = 4", "GROUP_QUOTA_a = $(GROUP_TOTAL) / 2"],
    ],
)
def test_a_harmless_knob_is_not(pool, lines):
    assert pool.add("config", *lines).cycle().remarks == ()


@pytest.mark.parametrize(
    ("line", "words"),
    [("WantAdRevaluate = true", "WantAdRevaluate"), ('Rank = userMap("m", Owner)', "userMap()")],
)
def test_what_a_slot_uses_is_named(pool, line, words):
    [remark] = pool.replace("slots.ads", r"^Rank = .*", line).cycle().remarks
    assert words in remark


def test_jobs_that_want_an_ocu_are_named(pool):
    cycle = pool.replace("submitters.ads", "^OCUWantedJobs = 0", "OCUWantedJobs = 1").cycle()
    assert "want an OCU" in cycle.remarks[0]


@pytest.mark.parametrize("with_the_log", [False, True])
def test_why_names_them_too(sites, pool, with_the_log):
    pool.add("config", "NEGOTIATOR_IGNORE_USER_PRIORITIES = true")
    log = [sites / "cool_down-1/NegotiatorLog"] * with_the_log
    answer = negotop("why", "2.0", *log, "--pool", pool.folder).stdout
    assert "Note: NEGOTIATOR_IGNORE_USER_PRIORITIES is in use but not modelled" in answer
