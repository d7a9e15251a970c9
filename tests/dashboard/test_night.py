"""A recording of a bad night on the screen: its changes, and its runs."""

from tests.driving import SIZES, dashboard
from tests.past.making import usage


@SIZES
async def test_n_goes_from_one_change_to_the_next(incident, size):
    async with dashboard("replay", incident / "pool.negotop", size=size) as screen:
        await screen.loaded()
        await screen.until(lambda: screen.history.status.ended)
        await screen.press("<")
        assert "◆" in screen.text() and "went from" not in screen.text()
        await screen.press("n")
        assert screen.cycle.changes
        assert "On the negotiator, GROUP_QUOTA_DYNAMIC_group_astro went" in screen.text()
        first = screen.cycle.start
        await screen.press("n")
        assert screen.cycle.changes and screen.cycle.start > first
        await screen.press("N")
        assert screen.cycle.start == first
        await screen.press("N")
        assert screen.cycle.start == first


async def test_u_goes_by_the_runs_as_usage_does(incident):
    carol = usage(incident / "pool.negotop")["group_bio.carol"]
    async with dashboard("replay", incident / "pool.negotop") as screen:
        await screen.loaded()
        await screen.press("u")
        await screen.sees("Cores of whole pool")
        [row] = (line.split() for line in screen.text().splitlines() if " group_bio.carol " in line)
    assert float(row[2]) == round(carol["used"], 2) and str(carol["starts"]) in row
