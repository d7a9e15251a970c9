"""The Textual application."""

import asyncio
import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

from textual.app import App
from textual.binding import Binding
from textual.events import Event, Key
from textual.theme import Theme

from negotop.pipeline.desk import Desk
from negotop.pipeline.history import History
from negotop.pipeline.messages import Requests
from negotop.widgets.header import TALL
from negotop.widgets.screens.dashboard import Dashboard

if TYPE_CHECKING:
    from negotop.whatif.experiments import Experimenter

_DARK = Theme(
    "negotop-dark",
    primary="#6cb6ff",
    accent="#6cb6ff",
    success="#6bc46d",
    warning="#e3b341",
    error="#ff7b72",
    foreground="#d5dde5",
    background="#14181f",
    surface="#14181f",
    panel="#222933",
)
_LIGHT = Theme(
    "negotop-light",
    primary="#0a5fc2",
    accent="#0a5fc2",
    success="#1a7f37",
    warning="#8a5a00",
    error="#c4202c",
    foreground="#1f2328",
    background="#fbfbfa",
    surface="#fbfbfa",
    panel="#e6e9ed",
    dark=False,
)


class Negotop(App[None]):
    TITLE = "negotop"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    BINDINGS = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        history: History,
        requests: Requests,
        desk: Desk,
        experimenter: "Experimenter | None",
        paused: bool,
        opens_on_own_jobs: bool,
    ) -> None:
        # Without ansi_color, Textual answers NO_COLOR with greys.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.dashboard = Dashboard(history, requests, desk, experimenter, paused, opens_on_own_jobs)
        self._requests = requests
        self.animation_level = "none"
        for theme in (_DARK, _LIGHT):
            self.register_theme(theme)
        self.theme = _DARK.name

    def get_default_screen(self) -> Dashboard:
        return self.dashboard

    def on_mount(self) -> None:
        for name in ("SIGTERM", "SIGHUP"):  # leave the terminal as it was found
            with suppress(AttributeError, NotImplementedError, RuntimeError):
                number = getattr(signal, name)
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            self._requests.hold_off()
        await super().on_event(event)

    def action_toggle_dark(self) -> None:
        self.theme = _LIGHT.name if self.current_theme.dark else _DARK.name
