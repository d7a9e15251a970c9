"""What every screen over the dashboard has in common."""

from typing import Protocol, runtime_checkable

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen


@runtime_checkable
class Copyable(Protocol):
    def as_text(self) -> str: ...


def copy_from(app: App[None], pane: object) -> None:
    if isinstance(pane, Copyable):
        copy_text(app, pane.as_text())


def copy_text(app: App[None], text: str) -> None:
    app.copy_to_clipboard(text)
    lines = text.count("\n") + 1
    app.notify(f"Copied {lines:,} line{'s' * (lines != 1)}.", timeout=2, markup=False)


class Overlay(Screen[None]):
    BINDINGS = [Binding("escape,q", "dismiss", "back"), Binding("c", "copy", "copy")]

    def on_mount(self) -> None:
        if self.children:  # a screen that opens while the app is quitting gets none
            self.fill()

    def fill(self) -> None:
        """Give the panes their contents."""
        raise NotImplementedError

    def action_copy(self) -> None:
        copy_from(self.app, self.focused)
