"""The screens that show a period: usage, a what-if, and the forecast among the details."""

from tests.commands.test_try import LICENSED
from tests.commands.test_when import STEADY
from tests.driving import SIZES, dashboard
from tests.sim.running import setup_of
from tests.sim.saving import save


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


async def test_w_replays_the_history_before_and_after(days):
    day = days / "scarce-1"
    period = ["--since", "12:00", "--until", "13:00"]
    words = ["sim", day / "hour-08", "--history", day / "history", *period]
    async with dashboard(*words, size=(80, 24)) as screen:
        await screen.loaded()
        await screen.press("w")
        await screen.type("MATLAB_LIMIT=1")
        await screen.press("enter")
        await screen.sees("Replayed unchanged")
        [bob] = [line for line in screen.text().splitlines() if " bob " in line]
        assert "→" in bob and "█ after  ─ before" in screen.text()


async def test_w_finds_the_least_change(tmp_path):
    (tmp_path / "pool.toml").write_text(LICENSED)
    async with dashboard("sim", tmp_path / "pool.toml", size=(80, 24)) as screen:
        await screen.loaded()
        await screen.press("w")
        await screen.type("MATLAB_LIMIT=5..7; aim running:bo>=5.5")
        await screen.press("tab", "backspace", *"20", "enter")
        await screen.sees("would meet the aim is MATLAB_LIMIT = 6")
        assert "5 of 5 runs" in screen.text() and "Today → 6" in screen.text()


async def test_details_say_when_while_the_keys_still_work(tmp_path):
    pool = save(setup_of(STEADY), 62, tmp_path / "pool")
    async with dashboard("sim", pool, size=(80, 24)) as screen:
        await screen.loaded()
        await screen.choose("ann")
        await screen.press("enter")
        await screen.sees("When: running the pool forward")
        await screen.press("escape")
        await screen.sees("Submitters")
        await screen.press("enter")
        await screen.sees("the first should start in about")
