"""What the default-level log is read to mean, against what the engine knows of the same pool."""

from collections import Counter

from tests.engine.pools import case, simulate
from tests.recorded import explained, read

CANNOT_SAY = ("no-match", "filled", "unknown")


def test_the_log_never_contradicts_the_engine(cases):
    tally, contradictions = Counter(), []
    for log in sorted(cases.glob("*/NegotiatorLog.default-level")):
        [logged], [decided] = explained(read(log.read_text())), simulate(case(log.parent)[0], 1)
        truth = {standing.name: standing for standing in decided.standings}
        for standing in logged.standings:
            causes = truth[standing.name].causes
            verdict = (
                "deciding"
                if standing.cause == causes[0]
                else "secondary"
                if standing.cause in causes
                else None
            )
            if not verdict and standing.cause not in CANNOT_SAY:
                contradictions.append((log.parent.name, standing.name, standing.cause, causes))
            tally["group" if standing.is_group else "submitter", verdict or "cannot say"] += 1
    assert contradictions == []
    assert tally["submitter", "deciding"] > 2 * tally["submitter", "cannot say"] > 0
    print(sorted(tally.items()))  # the figures in docs/findings.md
