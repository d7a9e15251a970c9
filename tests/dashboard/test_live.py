import shutil

from tests.driving import SIZES, dashboard
from tests.recorded import append, cycle_texts, json_of


@SIZES
async def test_a_cycle_fills_in_as_its_lines_arrive(busy, tmp_path, size):
    log, texts = tmp_path / "NegotiatorLog", cycle_texts(busy)
    log.write_text(texts[0])
    async with dashboard(log, size=size) as screen:
        await screen.loaded()
        assert "LIVE" in screen.text() and "last line" in screen.text()
        half = texts[1].index("Successfully")
        append(log, texts[1][:half])
        await screen.sees("running")
        assert "alice" in screen.text() and "No priorities at this debug level" in screen.text()
        append(log, texts[1][half:])
        await screen.until(lambda: screen.cycle.complete)
        assert len(screen.history) == 2


async def test_collection_and_recording_go_on_while_paused(busy, tmp_path):
    log, night, texts = tmp_path / "NegotiatorLog", tmp_path / "night.negotop", cycle_texts(busy)
    log.write_text("".join(texts[:5]))
    async with dashboard(log, "--record", night) as screen:
        await screen.until(lambda: screen.board.playback.position == 4)
        await screen.press("[")
        log.rename(f"{log}.old")
        log.write_text("".join(texts[5:]))
        await screen.sees("cycle 4 of 35 · 20 matches in all")
        await screen.press("space")
        await screen.sees("cycle 35 of 35")
    assert json_of("report", night) == json_of("report", "-", input=busy)


async def test_a_long_log_opens_at_its_end_and_its_oldest_cycle_is_reachable(logs):
    async with dashboard(logs / "rotated/NegotiatorLog") as screen:
        await screen.until(lambda: screen.cycle)
        assert f"{screen.cycle.start:%T}" == "11:54:01"
        await screen.sees("cycle 34 of 34 · 22 matches in all")
        await screen.press("<")
        assert f"{screen.cycle.start:%T}" == "11:51:31"


@SIZES
async def test_the_demo_is_labelled_and_answers_what_if(size):
    async with dashboard("sim", "oversubscribed", size=size) as screen:
        await screen.loaded()
        assert "SIMULATED" in screen.text()
        await screen.press("<", "w", *"GROUP_ACEPT_SURPLUS=true", "enter")
        await screen.sees("GROUP_ACCEPT_SURPLUS?")
        await screen.press("ctrl+u", *"machines=+5", "enter")
        await screen.sees("143 → 147")
        assert "SIMULATED: before → after" in screen.text()


async def test_a_snapshot_is_read_again_when_it_changes(cases, tmp_path):
    pool = shutil.copytree(cases / "static-1/pool", tmp_path / "pool")
    async with dashboard("sim", pool) as screen:
        await screen.sees("2 Matches 63")
        append(pool / "config", "not a setting\n")
        await screen.sees("expected `NAME = value`")
        (pool / "config").write_text("NEGOTIATOR_JOB_CONSTRAINT = false\n")
        await screen.sees("2 Matches 0")


async def test_what_if_on_the_pool_beside_a_log(cases):
    folder = cases / "requirements-1"
    async with dashboard(folder / "NegotiatorLog", "--pool", folder / "pool") as screen:
        await screen.sees("never fits")
        await screen.choose("ivan")
        await screen.press("enter")
        await screen.sees("slots pass each clause")
        await screen.press("escape", "w", *"ceiling:judy=1", "enter")
        await screen.sees("at ceiling")
