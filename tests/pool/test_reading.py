from negotop.pool.reading import fill_in, reading_from
from tests.log.writing import cycle, rejected, request, turn
from tests.recorded import explained, read

ANN = {
    "name": '"ann@x"',
    "priority": "900.0",
    "weightedresourcesused": "3",
    "submittershare": "0.5",
}


def filled(account, *logged):
    reading = reading_from(100.0, [account], [{"name": '"ann@x"', "idlejobs": "7"}], {})
    [only] = read(cycle(turn(), *logged, request(), rejected()))
    return explained([fill_in(only, reading, 112.0)])[0]


def test_logged_values_win_and_queried_ones_are_marked():
    only = filled(ANN | {"submitterlimit": "8.0"}, "    SubmitterPrio       = 500.000000")
    [standing] = only.standings
    assert (standing.priority, standing.usage, standing.limit, standing.waiting) == (500, 3, 5, 7)
    assert set(standing.queried) == {"share", "entitled", "usage", "limit", "waiting"}
    assert only.cycle.pool_age == 12


def test_an_overflowed_limit_is_unknown():
    [standing] = filled(ANN | {"submitterlimit": "-2147483648.0"}).standings
    assert (standing.entitled, standing.limit) == (None, None)
