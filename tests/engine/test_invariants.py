import gc
from collections import Counter
from math import ceil
from random import Random

from hypothesis import given

from negotop.classad import classads
from negotop.match.table import SlotTable
from negotop.output.jsonlines import to_json
from negotop.pool.slot_ads import is_claimed, name_of
from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import run
from tests.damage import RANDOM
from tests.engine.pools import play

LICENCES, CEILING = 3, 4


def scenario(random, one_core=False):
    def flag():
        return random.choice(["true", "false"])

    text = f"""
        [config]
        GROUP_NAMES = "a, a.x, b"
        GROUP_QUOTA_DYNAMIC_a = {random.choice([0, 0.3, 0.9])}
        "GROUP_QUOTA_DYNAMIC_a.x" = 0.5
        GROUP_QUOTA_b = {random.choice([0, 5, 40])}
        GROUP_ACCEPT_SURPLUS = {flag()}
        GROUP_AUTOREGROUP = {flag()}
        NEGOTIATOR_CONSIDER_PREEMPTION = {flag()}
        NEGOTIATOR_USE_SLOT_WEIGHTS = {flag()}
        PREEMPTION_REQUIREMENTS = "{random.choice(["false", "RemoteUserPrio > SubmitterUserPrio"])}"
        CLAIM_WORKLIFE = 0
        LICENCE_LIMIT = {LICENCES}
        [[submitters]]
        name = "cy"
        ceiling = {CEILING}
    """
    for _ in range(random.randint(1, 3)):
        shared = "false" if one_core else flag()
        text += (
            f"[[machines]]\ncount = {random.randint(1, 3)}\ncpus = "
            f"{random.choice([2, 8])}\npartitionable = {shared}\n"
        )
    for who in ("a.ann", "a.x.al", "b.bo", "cy", "di"):
        text += f"""
            [[workloads]]
            submitter = "{who}"
            count = {random.randint(1, 20)}
            cpus = {1 if one_core else random.choice([1, 1, 4])}
            at = {random.choice([0, 0, 70])}
            runtime = [30, 300]
        """
        text += "attributes = { ConcurrencyLimits = '\"licence\"' }\n" * (who == "di")
    return text


@given(RANDOM)
def test_no_slot_is_given_twice_and_every_match_fits(random):
    for step in run(parse_scenario(scenario(random), "pool.toml"), 3):
        cycle, pool = step.sample.decision.cycle, step.sample.pool
        slots, jobs = (
            {name_of(slot): slot for slot in pool.slots},
            {job.id: job for job in pool.jobs},
        )
        assert max(Counter(match.slot for match in cycle.matches).values(), default=1) == 1
        for match in cycle.matches:
            assert classads.fit(jobs[match.job].ad, slots[match.slot], pool.now)
            assert bool(match.preempted) == is_claimed(slots[match.slot])
        idle = Counter(job.submitter for job in pool.jobs)
        assert Counter(match.submitter for match in cycle.matches) <= idle


@given(RANDOM)
def test_no_limit_is_broken_by_more_than_the_slot_that_rounds_up(random):
    for explained in play(scenario(random, one_core=True), 3):
        cycle = explained.cycle
        for turn in cycle.turns:
            assert turn.matched <= ceil(turn.limit)
        usage = {account.name: account.usage for account in cycle.accounts}
        assert usage.get("di@example.org", 0) <= LICENCES
        assert usage.get("cy@example.org", 0) <= CEILING


@given(RANDOM)
def test_the_same_input_gives_the_same_output(random):
    text = scenario(random)
    assert list(map(to_json, play(text, 3))) == list(map(to_json, play(text, 3)))


def test_a_cycles_tables_are_freed_without_the_garbage_collector():
    """Otherwise memory grows until it next runs."""
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(each, SlotTable) for each in gc.get_objects())
        play(scenario(Random(1)), 5)
        assert sum(isinstance(each, SlotTable) for each in gc.get_objects()) == before
    finally:
        gc.enable()
