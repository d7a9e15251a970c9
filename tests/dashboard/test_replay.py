import pytest

from tests.driving import SIZES, dashboard
from tests.log.writing import cycle, matched, rejected, request, turn
from tests.recorded import negotop


def names(screen):
    return [entry.label for entry in screen.board.query_one("#submitters").rows]


@SIZES
async def test_the_screen_is_complete(logs, size):
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog", size=size) as screen:
        await screen.loaded()
        await screen.choose("judy")
        panes = [
            "REPLAY",
            "1 Submitters",
            "2 Matches 1",
            "3 Rejections",
            "4 Why: group_astro.judy",
            "q quit",
        ]
        assert [
            text
            for text in [*panes, "priority", "~39", "at quota", "2.95"]
            if text not in screen.text()
        ] == []


@SIZES
async def test_details_log_evidence_findings_and_help(logs, size):
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog", size=size) as screen:
        await screen.loaded()
        await screen.choose("judy")
        for key, text in [
            ("enter", "Turns in the cycle at 11:49:48"),
            ("l", "Negotiating with group_astro.judy"),
            ("e", "▶ 12/31/26 11:49:48 group"),
            ("f", "quota-rescaled"),
            ("question_mark", "pause or go on"),
        ]:
            await screen.press(key)
            await screen.sees(text)
            await screen.press("escape")
            assert "1 Submitters" in screen.text()


async def test_sort_filter_and_fold(logs):
    async with dashboard("replay", logs / "fulldebug_with_matchlog/NegotiatorLog") as screen:
        await screen.loaded()
        assert names(screen)[1:3] == ["bob", "ivan"]  # the most at stake first
        await screen.press("s")
        assert names(screen)[1:] == sorted(names(screen)[1:])
        await screen.press("slash", *"fra", "enter")
        assert names(screen) == ["whole pool", "frank"]
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog") as screen:
        await screen.loaded()
        await screen.choose("group_astro")
        await screen.press("left")
        assert "judy" not in names(screen)


async def test_moving_in_time(logs, tmp_path):
    negotop("report", logs / "busy_default/NegotiatorLog", "--record", tmp_path / "night.negotop")
    async with dashboard("replay", tmp_path / "night.negotop") as screen:
        await screen.loaded()
        await screen.press("<", "]", "]", "}", "[")
        assert "PAUSED" in screen.text() and "cycle 12 of 35" in screen.text()
        await screen.press("t", *"11:53:00", "enter")
        position = screen.board.playback.position
        assert (
            f"{screen.cycle.start:%T}"
            <= "11:53:00"
            < f"{screen.history.point(position + 1).start:%T}"
        )
        await screen.pilot.click("#header", offset=(10, 3))
        await screen.sees("cycle 1 of 35")
        await screen.press("space", *"+++++")
        await screen.sees("cycle 35 of 35")


async def test_mouse_copy_and_theme(logs):
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog") as screen:
        await screen.loaded()
        await screen.pilot.click("#submitters", offset=(10, 2 + names(screen).index("judy")))
        await screen.press("y", "T")
        assert "group_astro is at its quota" in screen.app.clipboard
        assert not screen.app.current_theme.dark


async def test_markup_and_control_characters_are_text_in_every_pane(tmp_path):
    name, log = "[b]x\x1b[31m@y", tmp_path / "log"
    log.write_text(
        cycle(
            turn(name), request(of=2), *matched(who=name), request(nth=2, of=2), rejected(who=name)
        )
    )
    async with dashboard("replay", log) as screen:
        await screen.loaded()
        await screen.press("j")
        for key in ("j", "enter", "l", "f"):
            await screen.press(key)
            assert "[b]x\\x1b[31m" in screen.text() and "\x1b" not in screen.text()
            await screen.press("escape")


@pytest.mark.parametrize("size", [(1, 1), (20, 5), (40, 12)])
async def test_a_tiny_terminal(logs, size):
    async with dashboard("replay", logs / "oversubscribed/NegotiatorLog", size=size) as screen:
        await screen.loaded()
        await screen.press(
            "j", "enter", "escape", "l", "escape", "f", "escape", "question_mark", "escape"
        )
        await screen.pilot.resize_terminal(80, 24)
        await screen.sees("4 Why")
