import pytest

from negotop.engine.cycle import negotiate
from tests.engine.pools import case
from tests.recorded import assert_same_decisions, names_in


@pytest.mark.parametrize("name", names_in("cases"))
def test_the_engine_decides_as_the_real_negotiator_did(cases, name):
    setup, real = case(cases / name)
    assert_same_decisions(negotiate(setup.pool).cycle, real)
