"""What the first screen leads with: on a crowded pool, with a fickle cause, and for a user."""

import socket
from contextlib import closing

import pytest

from tests.diagnose.test_standings import a_log_of
from tests.driving import dashboard
from tests.sim.running import config, jobs, machines


async def test_a_cause_that_comes_and_goes_stands_still_beside_the_present_one(tmp_path):
    log = tmp_path / "NegotiatorLog"
    log.write_text(a_log_of("nbbcbbcn"))
    async with dashboard(log) as screen:
        await screen.sees("mostly pool busy, now no match")
        await screen.choose("ann")
        copied = await screen.copied()
        await screen.press("[")
        assert "mostly pool busy, now " in screen.text() and "09:01:00" in screen.text()
        await screen.press(">")
        await screen.ask("ann")
        await screen.sees("ann at 09:07:00: no match")
    assert copied.startswith("ann, in the cycle at 2024-03-07 09:07:00:\n")
    assert '"pool busy" has held longest, in 4 of the last 8 cycles and first at 09:01:00' in copied


async def test_a_crowded_pool_opens_on_its_groups(tmp_path):
    groups = ["a", "a.x", "b", "c"]
    quotas = {f"'GROUP_QUOTA_{group}'": 2 for group in groups}
    users = "".join(jobs(f"{group}.user{n}") for group in groups[1:] for n in range(20))
    knobs = config(GROUP_NAMES=", ".join(groups), **quotas)
    (tmp_path / "pool.toml").write_text(knobs + machines("cpus = 6") + users)
    async with dashboard("sim", tmp_path / "pool.toml", size=(80, 24)) as screen:
        await screen.loaded()
        await screen.press("<")
        table = screen.board.query_one("#submitters")
        assert sorted(row.label for row in table.rows) == ["a", "b", "c", "whole pool", "x"]
        await screen.choose("b")
        await screen.press("right", "]")
        assert len(table.rows) == 25


async def test_notes_take_one_line_of_the_why_pane_which_grows_when_it_is_read(days):
    async with dashboard("sim", days / "defrag-1/hour-04", size=(80, 24)) as screen:
        await screen.loaded()
        first, *_ = remarks = screen.cycle.remarks
        await screen.press("4", "end")
        await screen.sees(f"{len(remarks)} notes on what was assumed")
        assert screen.board.query_one("#why").size.height > 8 and first[:40] not in screen.text()
        await screen.press("f")
        assert first[:40] in screen.text()


@pytest.mark.parametrize(("login", "opens_on"), [("ann", "Your jobs"), ("root", "1 Submitters")])
async def test_with_no_log_a_user_starts_from_her_own_jobs(tmp_path, monkeypatch, login, opens_on):
    with closing(socket.socket()) as no_collector:
        no_collector.bind(("127.0.0.1", 0))
        (tmp_path / "config").write_text(
            f"LOG = {tmp_path}\nNETWORK_HOSTNAME = localhost\nDAEMON_LIST = MASTER SCHEDD\n"
            f"COLLECTOR_HOST = 127.0.0.1:{no_collector.getsockname()[1]}\n"
        )
        monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "config"))
        monkeypatch.setenv("LOGNAME", login)
        async with dashboard(size=(80, 24)) as screen:
            await screen.sees("did not answer")
            assert opens_on in screen.text()
            await screen.press("escape")
            assert screen.app.screen is screen.board
