"""The figures of a cycle that `usage` and the metrics rest on."""

from msgspec.structs import replace

from negotop.past.sampling import samples_of
from negotop.whatif.comparison import compare, score
from tests.engine.pools import simulate
from tests.sim.running import config, jobs, machines, setup_of

GROUPS = config(GROUP_NAMES="a, b", GROUP_QUOTA_DYNAMIC_a=0.5, GROUP_QUOTA_DYNAMIC_b=0.5)


def test_jobs_that_fit_nowhere_are_blamed_only_if_no_others_wait():
    full = GROUPS + "GROUP_ACCEPT_SURPLUS = true\n" + machines("cpus = 8")
    full += jobs("b.bo", 8, "runtime = '9h'") + jobs("a.huge", 9, "cpus = 64\nat = '1m'")
    alone = simulate(setup_of(full), 4)[-1]
    with_others = simulate(setup_of(full + jobs("a.ann", 2, "at = '1m'")), 4)[-1]
    assert samples_of(alone)["a"].short == "never-fits"
    assert samples_of(with_others)["a"].short == "busy"


def test_slots_that_came_or_went_since_the_cycle_do_not_inflate_a_due():
    scenario = GROUPS + machines("cpus = 16") + jobs("a.ann", 99) + jobs("b.bo", 99)
    explained = simulate(setup_of(scenario), 3)[-1]
    cycle = explained.cycle
    groups = tuple(replace(group, usage=2) for group in cycle.groups)
    stale = replace(explained, cycle=replace(cycle, weight=14, groups=groups))
    assert samples_of(stale)["a"].due < 10


def test_a_change_does_not_bring_a_job_that_never_fitted():
    """Before the change its group gets no turn, so the job is never rejected."""
    scenario = config(GROUP_NAMES="a", GROUP_QUOTA_a=0) + machines() + jobs("a.ann", 1, "cpus = 64")
    [before], [after] = (
        simulate(setup_of(scenario, *each), 1) for each in ([], ["GROUP_QUOTA_a=4"])
    )
    assert not before.cycle.rejections and after.cycle.rejections
    scores = (score([each], 1, None, (), 0) for each in (before, after))
    assert compare(*([each] for each in scores), None, ()).brought == []
