"""Runs the real app under Textual's pilot, fed as the commands feed it."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from negotop.cli import parse

SIZES = pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])


@asynccontextmanager
async def dashboard(*words, size=(160, 45)):
    command, options = parse(list(map(str, words)))
    session = command.session(options)
    with session.route.running():
        async with session.app().run_test(size=size) as pilot:
            yield Driver(pilot, session)


class Driver:
    def __init__(self, pilot, session):
        self.session = session
        self.pilot, self.app = pilot, pilot.app
        self.board, self.history = self.app.dashboard, self.app.dashboard.history

    @property
    def cycle(self):
        return self.board.explained and self.board.explained.cycle

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def type(self, text):
        await self.press(*("space" if key == " " else key for key in text))

    async def choose(self, label):
        rows = self.board.query_one("#submitters").rows
        await self.press("g", *["j"] * [entry.label for entry in rows].index(label))

    async def until(self, holds):
        """The deadline only keeps a broken test from hanging."""
        deadline = time.monotonic() + 60
        while not holds():
            assert time.monotonic() < deadline, self.text()
            await asyncio.sleep(0.02)
        await self.pilot.pause()

    async def sees(self, text):
        await self.until(lambda: text in self.text())

    async def loaded(self):
        await self.until(
            lambda: len(self.history) and self.history.status.loading is None and self.cycle
        )

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def ask(self, name):
        await self.press(":", *name, "enter")

    async def click_on(self, text, times=1):
        lines = self.text().splitlines()
        y = max(n for n, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text), y), times=times)
        await self.pilot.pause()

    async def copied(self):
        await self.press("y")
        self.app.clear_notifications()
        return self.app.clipboard
