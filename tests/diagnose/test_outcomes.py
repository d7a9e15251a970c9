"""What the default-level log is read to mean, against what the gates make of the same pool."""

from collections import Counter

from negotop.model.causes import Cause, wants_room
from tests.engine.pools import case, simulate
from tests.recorded import explained, read

CANNOT_SAY = ("no-match", "filled", "unknown")


def how_near(logged, decided, causes):
    if logged == decided:
        return "the same"
    if logged in CANNOT_SAY:
        return "cannot say"
    if logged in causes:
        return "of fewer jobs"
    # A log cannot tell who was ahead from who holds the slots now, and never shows leftovers.
    is_competition = any(wants_room(cause) or cause is Cause.NEXT_CYCLE for cause in causes)
    return "competition" if wants_room(logged) and is_competition else "contradicts"


def test_the_log_never_contradicts_the_gates(cases):
    tally = Counter()
    for log in sorted(cases.glob("*/NegotiatorLog.default-level")):
        [logged], [decided] = explained(read(log.read_text())), simulate(case(log.parent)[0], 1)
        truth = {standing.name: standing.outcome for standing in decided.submitters}
        for standing in logged.submitters:
            causes = {each.cause for each in decided.waiting if each.submitter == standing.name}
            tally[how_near(standing.outcome, truth[standing.name], causes)] += 1
    assert "contradicts" not in tally
    assert tally["the same"] > tally.total() / 2
    print(tally)  # the figures in docs/causes.md
