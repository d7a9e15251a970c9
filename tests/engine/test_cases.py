"""The engine against what real negotiators decided."""

import pytest

from negotop.engine.cycle import negotiate
from tests.engine.pools import case
from tests.recorded import assert_same_decisions, names_in

KINDS = ("cases", "cases-25", "knobs", "sites")
RECORDED = [(kind, name) for kind in KINDS for name in names_in(kind)]


@pytest.mark.parametrize(("kind", "name"), RECORDED)
def test_the_engine_decides_as_the_real_negotiator_did(request, kind, name):
    setup, real = case(request.getfixturevalue(kind.replace("-", "_")) / name)
    assert_same_decisions(negotiate(setup.pool).cycle, real)
