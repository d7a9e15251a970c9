"""The prompt that takes a job id or any name."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widgets import Input

_PLACEHOLDER = "why? a job (12.3, ap2#12.3), cluster, submitter, group or machine"


class Ask(ModalScreen[str]):
    BINDINGS = [Binding("escape", "dismiss", show=False)]

    def __init__(self, known: Sequence[str]) -> None:
        """The right arrow completes a `known` name."""
        super().__init__()
        self._suggester = SuggestFromList(known, case_sensitive=False)

    def compose(self) -> ComposeResult:
        yield Input(placeholder=_PLACEHOLDER, suggester=self._suggester, compact=True, id="prompt")

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.dismiss(message.value.strip())

    def on_click(self) -> None:
        if not self.query_one(Input).is_mouse_over:
            self.dismiss()
