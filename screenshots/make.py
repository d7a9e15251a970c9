"""Draws the screenshots from the real app, on a day and a bad night that real daemons ran."""

import asyncio
import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.driving import dashboard
from tests.recorded import DATA, negotop, unpack

HERE = Path(__file__).parent.resolve()
WIDE, TICKET, SMALL = (132, 36), (110, 24), (80, 24)
NOON = "12:16:00"  # just after the pool was saved


def save(screen, name):
    svg = screen.app.export_screenshot(title="negotop")
    # It would fetch fonts from the web.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    (HERE / f"{name}.svg").write_text(re.sub(r"terminal-\d+", "t", svg), "utf-8")


async def at_noon(screen):
    await screen.loaded()
    await screen.press("t", *NOON, "enter")
    await screen.sees("cores busy")


async def replayed():
    companions = ["--events", "EventLog", "--pool", "hour-04"]
    negotop("report", "NegotiatorLog", *companions, "--record", "day.negotop")
    async with dashboard("replay", "day.negotop", size=WIDE) as screen:
        await at_noon(screen)
        save(screen, "dashboard")
        await screen.press("m")
        save(screen, "machines")
        await screen.press("escape")
        await screen.choose("group_bio")
        await screen.press("e")
        save(screen, "evidence")
        await screen.press("escape", "T")
        await screen.choose("group_astro")
        await screen.press("enter")
        await screen.sees("now ")
        save(screen, "details")


async def simulated():
    async with dashboard("sim", "hour-04", size=SMALL) as screen:
        await screen.loaded()
        await screen.choose("alice")
        save(screen, "small")


async def ticket():
    os.environ["LOGNAME"] = "carol"
    async with dashboard("sim", "hour-08", "--history", "history", size=TICKET) as screen:
        await screen.loaded()
        await screen.press("J")
        await screen.sees("In all")
        save(screen, "jobs")
        await screen.press("enter")
        await screen.sees("Times count from")
        save(screen, "answer")
        await screen.press("m")
        await screen.sees("in all")
        save(screen, "in-the-way")
        await screen.press("escape", "escape", "escape", "M")
        await screen.sees("last ends in")
        save(screen, "own-jobs")


async def over_time():
    history = ["hour-08", "--history", "history", "--since", "09:00"]
    async with dashboard("sim", *history, size=WIDE) as screen:
        await screen.loaded()
        await screen.press("w")
        await screen.type("GROUP_ACCEPT_SURPLUS=false")
        await screen.press("enter")
        await screen.sees("Replayed unchanged")
        await screen.press("tab", "tab", *"jjjj")
        save(screen, "what-if")
    negotop("sim", *history, "--record", "replay.negotop")
    async with dashboard("replay", "replay.negotop", size=(132, 26)) as screen:
        await screen.loaded()
        await screen.press("u")
        await screen.sees("Cores of")
        save(screen, "usage")


async def bad_night():
    async with dashboard("replay", "pool.negotop", size=(132, 30)) as screen:
        await screen.loaded()
        await screen.until(lambda: screen.history.status.ended)
        await screen.press("<", "n", "]")
        save(screen, "night")


async def main():
    with tempfile.TemporaryDirectory() as folder:
        day = unpack(DATA / "days.tar.xz", folder) / "defrag-1"
        with chdir(day):
            await replayed()
            await simulated()
            await ticket()
            await over_time()
        with chdir(unpack(DATA / "incident.tar.xz", folder)):
            await bad_night()


if __name__ == "__main__":
    asyncio.run(main())
