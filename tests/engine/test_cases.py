"""The engine against what real negotiators decided: 23.9.6 in `cases`, and 25.14.1 in the rest."""

import pytest

from negotop.engine.cycle import negotiate
from tests.engine.pools import case
from tests.recorded import assert_same_decisions, names_in

RECORDED = [(kind, name) for kind in ("cases", "cases-25", "sites") for name in names_in(kind)]


@pytest.mark.parametrize(("kind", "name"), RECORDED)
def test_the_engine_decides_as_the_real_negotiator_did(request, kind, name):
    setup, real = case(request.getfixturevalue(kind.replace("-", "_")) / name)
    assert_same_decisions(negotiate(setup.pool).cycle, real)
