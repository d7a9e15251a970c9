"""Short ways to put a question to a pool."""

from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import run
from negotop.words.answers.inquiry import answer
from negotop.words.answers.log_evidence import LogEvidence


def pool_of(scenario, cycles=1):
    """As the last of that many cycles finds it."""
    *_, last = run(parse_scenario(scenario, "pool.toml"), cycles)
    return last.sample.pool


def ask(name, pool):
    [only], _ = answer(LogEvidence(name), pool)
    return only


def text_of(answer):
    return " ".join([*answer.lines, *(remedy.effect for remedy in answer.remedies)])
