"""The two screens that show a period: usage, and a what-if."""

from tests.driving import SIZES, dashboard


@SIZES
async def test_u_shows_use_against_due(days, size):
    async with dashboard("replay", days / "defrag-1/NegotiatorLog", size=size) as screen:
        await screen.loaded()
        await screen.press("u")
        await screen.sees("Cores of group_astro")
        assert "Core-hours, 2026-12-01" in screen.text()
        assert "█ used  ─ due" in screen.text()
        await screen.press("G")
        await screen.sees("Cores of group_chem")
        await screen.press("u")
        await screen.sees("Submitters")


@SIZES
async def test_w_replays_the_history_before_and_after(days, size):
    day = days / "scarce-1"
    period = ["--since", "12:00", "--until", "13:00"]
    words = ["sim", day / "hour-08", "--history", day / "history", *period]
    async with dashboard(*words, size=size) as screen:
        await screen.loaded()
        await screen.press("w")
        await screen.type("MATLAB_LIMIT=1")
        await screen.press("enter")
        await screen.sees("Replayed unchanged")
        [bob] = [line for line in screen.text().splitlines() if " bob " in line]
        assert "→" in bob and "█ after  ─ before" in screen.text()
