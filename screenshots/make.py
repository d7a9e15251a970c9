"""Draws the screenshots from the real app, on real daemons' logs and on the shipped scenarios."""

import asyncio
import os
import re
import shutil
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from tests.driving import dashboard
from tests.recorded import DATA, cycle_texts, unpack

HERE = Path(__file__).parent.resolve()
WIDE, SMALL = (132, 36), (80, 24)


def save(screen, name):
    svg = screen.app.export_screenshot(title="negotop")
    # It would fetch fonts from the web.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    (HERE / f"{name}.svg").write_text(re.sub(r"terminal-\d+", "t", svg), "utf-8")


async def live():
    newest = Path("rotated/NegotiatorLog")
    # The last cycle has no match to show.
    newest.write_text("".join(cycle_texts(newest.read_text())[:-1]))
    for file in Path("rotated").iterdir():
        os.utime(file, (time.time() - 3,) * 2)
    async with dashboard("rotated/NegotiatorLog", size=WIDE) as screen:
        await screen.loaded()
        await screen.until(lambda: "reading history" not in screen.text())
        save(screen, "live")
        await screen.choose("bob")
        await screen.press("enter")
        await screen.sees("now ")
        save(screen, "details")


async def replay():
    shutil.copy("oversubscribed/NegotiatorLog", ".")
    async with dashboard("replay", "NegotiatorLog", size=SMALL) as screen:
        await screen.loaded()
        await screen.press("[")
        await screen.choose("judy")
        save(screen, "small")
    async with dashboard("replay", "NegotiatorLog", size=WIDE) as screen:
        await screen.loaded()
        await screen.choose("judy")
        await screen.press("e")
        save(screen, "evidence")
    async with dashboard(
        "replay", "claim_reuse/NegotiatorLog", "--events", "claim_reuse/EventLog", size=WIDE
    ) as screen:
        await screen.loaded()
        await screen.press("<", "]", "]", "T")
        await screen.choose("alice")
        save(screen, "replay")


async def simulated():
    async with dashboard("sim", size=WIDE) as screen:
        await screen.loaded()
        while screen.board.playback.position < 45:
            await screen.press("]")
        save(screen, "demo")
    async with dashboard("sim", "oversubscribed", size=(132, 20)) as screen:
        await screen.loaded()
        await screen.press("<", "w")
        await screen.type("GROUP_ACCEPT_SURPLUS=true")
        await screen.press("enter")
        await screen.sees("whole pool")
        save(screen, "what-if")


async def main():
    with tempfile.TemporaryDirectory() as folder, chdir(unpack(DATA / "logs.tar.xz", folder)):
        await live()
        await replay()
    await simulated()


if __name__ == "__main__":
    asyncio.run(main())
