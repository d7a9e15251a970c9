"""The help screen. Its keys come from the bindings themselves, so the two cannot disagree."""

from collections.abc import Iterable, Iterator, Mapping

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.keys import format_key
from textual.widgets import Footer

from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay

HOW_TO_GET_PRIORITIES = (
    "No priorities at this debug level: add --pool HOST, or log with D_FULLDEBUG."
)
_LEGEND = {
    "#": "place in the negotiation order",
    "priority": "effective priority; lower is better",
    "share": "of the pool, or of the group's allocation, in the first spin",
    "running/due": "cores that run its jobs, against its quota or its part of one; + is over it",
    "use/due": "the same without a pool: what the negotiator charges it for",
    "limit": "the cores that it could still take in its first turn",
    "longest": "how long its oldest waiting job has waited",
    "mostly": "its cause comes and goes, and this one has held longest in the last 20 cycles",
    "since": "when that cause began",
    "?": f"unknown. {HOW_TO_GET_PRIORITIES}",
    "~39": "at least this many: the log shows only the requests that were tried",
    "█ ▒ ░": "cores that run jobs; idle for a reason (m shows it); unwanted or about to be used",
    "✖ ▲ •": "a fault, a warning, ordinary competition",
    "◆": "a change to the pool, such as a quota or a machine's START",
}


class Help(Overlay):
    BINDINGS = [Binding("question_mark", "dismiss", show=False)]

    def __init__(self, sections: Mapping[str, Iterable[BindingType]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        yield Prose(list(self._paragraphs()), id="help")
        yield Footer(compact=True)

    def fill(self) -> None:
        self.query_one(Prose).set_title("Help")

    def _paragraphs(self) -> Iterator[Paragraph]:
        for title, bindings in self._sections.items():
            yield Paragraph(title, "strong")
            for binding in bindings:
                if isinstance(binding, Binding) and binding.description:
                    purpose = binding.tooltip or binding.description
                    keys = binding.key_display or " ".join(map(format_key, binding.key.split(",")))
                    yield Paragraph(purpose, lead=Ink(f"  {keys:<12}", "accent"))
            yield Paragraph("")
        yield Paragraph("Reading the screen", "strong")
        yield from (
            Paragraph(meaning, lead=Ink(f"  {sign:<12}", "accent"))
            for sign, meaning in _LEGEND.items()
        )
