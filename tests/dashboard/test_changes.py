"""The timeline marks each change to the pool."""

from tests.driving import SIZES, dashboard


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
