from tests.driving import SIZES, dashboard


@SIZES
async def test_the_first_screen_says_how_full_the_pool_is_and_who_waits(days, size):
    async with dashboard("sim", days / "defrag-1/hour-04", size=size) as screen:
        await screen.loaded()
        wanted = ["72 of 80 cores busy", "8 cores idle: 7 draining", "no warnings", "█▒"]
        wanted += ["priority", "limit", "longest", "45/24", "1.7 h", "fits if drained"]
        assert [text for text in wanted if text not in screen.text()] == []


@SIZES
async def test_from_the_map_to_one_machine_and_on_to_what_if(days, size):
    async with dashboard("sim", days / "defrag-1/hour-04", size=size) as screen:
        await screen.loaded()
        await screen.press("m")
        for text in ("■■■■■■■■■DDDDDDD ", "D 7 draining", "Why: node02", "condor_defrag"):
            await screen.sees(text)
        await screen.press("s", "g")
        await screen.sees("Why: node01")
        await screen.press("j", "enter")
        await screen.sees("group_astro.alice")
        assert "slot1_2" in screen.text()
        await screen.press("w")
        await screen.sees("What if")
        await screen.press("escape", "escape", "]")
        await screen.sees("at 12:16:31")


async def test_a_log_alone_has_no_machines(logs):
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog") as screen:
        await screen.loaded()
        assert "178 of 208 cores in use, at least 78 jobs waiting" in screen.text()
        await screen.press("m")
        assert screen.app.screen is screen.board


async def test_empty_panes_give_up_their_room(logs):
    heights = {}
    for story in ("collector_down", "oversubscribed"):
        async with dashboard("replay", logs / story / "NegotiatorLog", size=(80, 24)) as screen:
            await screen.loaded()
            heights[story] = screen.board.query_one("#events").size.height
    assert heights == {"collector_down": 1, "oversubscribed": 4}


async def test_a_tiny_terminal(days):
    async with dashboard("sim", days / "defrag-1/hour-04", size=(10, 4)) as screen:
        await screen.loaded()
        await screen.press("m", "enter", "escape", "escape")
        await screen.pilot.resize_terminal(80, 24)
        await screen.sees("7 draining")
