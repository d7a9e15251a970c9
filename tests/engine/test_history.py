"""The pool over time, held against what real pools did."""

from itertools import pairwise

import pytest

from negotop.inputs.setups import shipped_setup
from negotop.pool.priorities import decayed
from tests.engine.pools import simulate, standing
from tests.recorded import read


def priority_errors(logs):
    """How far each logged priority is from the one predicted from the cycle before, as a fraction
    of it.
    """
    folder = logs / "rotated"
    files = [*sorted(folder.glob("NegotiatorLog.*")), folder / "NegotiatorLog"]
    for earlier, later in pairwise(read(*(file.read_text() for file in files))):
        last = {turn.submitter: turn for turn in earlier.turns if turn.priority}
        for name, priority in {
            turn.submitter: turn.priority for turn in later.turns if turn.priority
        }.items():
            if turn := last.get(name):
                usage = turn.usage if turn.final_usage is None else turn.final_usage
                real = decayed(
                    turn.priority / turn.factor,
                    usage,
                    (later.start - earlier.start).total_seconds(),
                    120,
                )
                yield abs(real * turn.factor / priority - 1)


def test_priorities_are_predicted_from_the_cycle_before(logs):
    errors = list(priority_errors(logs))
    exact = [error for error in errors if error < 1e-6]  # the log's own rounding
    assert (len(errors), len(exact)) == (128, 120)
    assert max(errors) < 0.03


@pytest.mark.parametrize("story", ["cycle_delay", "claim_reuse"])
def test_a_story_gives_the_real_matches_per_cycle(logs, story):
    real = read((logs / story / "NegotiatorLog").read_text())
    simulated = simulate(shipped_setup(story.replace("_", "-")), len(real))
    assert [len(each.cycle.matches) for each in simulated] == [len(cycle.matches) for cycle in real]


@pytest.mark.parametrize(
    ("name", "lesson"),
    [
        ("cycle-delay", "cycle-delay"),
        ("claim-reuse", "claim-reuse"),
        ("oversubscribed", "quota-rescaled"),
        ("parallel-starved", "parallel-outside-groups"),
        ("fair-share", "over-share"),
    ],
)
def test_a_scenario_teaches_its_lesson(name, lesson):
    assert any(
        finding.code == lesson
        for cycle in simulate(shipped_setup(name), 40)
        for finding in cycle.findings
    )


def test_the_demo_shows_its_four_stories_in_its_first_minute_on_the_screen():
    cycles = simulate(shipped_setup("demo"), 25)
    found = {(finding.code, finding.subject) for each in cycles for finding in each.findings}
    assert {("group-at-quota", "group_astro"), ("draining", None)} <= found
    assert {subject for code, subject in found if code == "black-hole"} == {"old23.example.org"}
    assert any(each.cycle.changes for each in cycles)


def test_the_preemption_scenario_preempts():
    assert any(
        match.preempted
        for each in simulate(shipped_setup("preemption"), 40)
        for match in each.cycle.matches
    )


def test_fair_share_converges():
    *_, last = simulate(shipped_setup("fair-share"), 150)
    assert standing(last, "alice").usage == pytest.approx(standing(last, "bob").usage, abs=4)
