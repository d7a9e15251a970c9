"""Two panes: what `why` says of one name, and then what `when` says."""

from collections.abc import Iterable, Iterator
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from negotop.model.answers import ITEM
from negotop.model.tickets import Outlook, Reply
from negotop.pipeline.desk import Case
from negotop.readable import printable
from negotop.widgets.canvas import Ink
from negotop.widgets.errands import Errands, failure, under_way
from negotop.widgets.prose import Paragraph, Prose


class AnswerPanes(Vertical):
    def __init__(self) -> None:
        super().__init__(id="answers")
        self.reply: Reply | None = None
        self._outlook = Outlook()
        self._why, self._when = Prose(id="answer"), Prose(id="when")
        self._errands = Errands(self, self._show_progress, self.show_failure)

    def compose(self) -> ComposeResult:
        yield self._why
        yield self._when

    def on_unmount(self) -> None:
        self._errands.abandon()

    def ask(self, case: Case, name: str, title: str) -> None:
        self.reply, self._outlook = None, Outlook()
        self._why.set_title(title)
        self._when.set_title("When")
        self.remove_class("-with-when")
        self._errands.begin(partial(case.why, name), partial(self._show_why, case, title))

    def _show_progress(self, text: str) -> None:
        self._show_for_now(under_way(text))

    def show_failure(self, text: str) -> None:
        self._show_for_now(failure(f"There is no forecast: {text}." if self.reply else text))

    def _show_for_now(self, paragraph: Paragraph) -> None:
        self.set_class(bool(self.reply), "-with-when")
        (self._when if self.reply else self._why).show([paragraph])

    def _show_why(self, case: Case, title: str, reply: Reply) -> None:
        self.reply = reply
        self._why.set_title(f"{title} · {reply.moment}")
        opening, *rest = _paragraphs(reply.paragraphs)
        caveats = (Paragraph(text, "warning") for text in reply.caveats)
        self._why.show([*caveats, opening._replace(tone="strong"), *rest, *_dimmed(reply.notes)])
        self.refresh_bindings()
        self._errands.begin(partial(case.when, reply), self._show_when)

    def _show_when(self, outlook: Outlook) -> None:
        self._outlook = outlook
        self.set_class(bool(outlook.paragraphs), "-with-when")
        self._when.show([*_paragraphs(outlook.paragraphs), *_dimmed(outlook.notes)])

    def as_text(self) -> str:
        """Each paragraph is one line, which a ticket or a mail wraps to its own width."""
        if not self.reply:
            return ""
        notes = [*self.reply.notes, *self._outlook.notes]
        parts = (self.reply.caveats, self.reply.paragraphs, self._outlook.paragraphs, notes)
        return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)


def _paragraphs(texts: Iterable[str]) -> Iterator[Paragraph]:
    for text in texts:
        if text.startswith(ITEM):
            yield Paragraph(text.removeprefix(ITEM), lead=Ink("• ", "dim"))
        else:
            yield Paragraph(text)


def _dimmed(texts: Iterable[str]) -> Iterator[Paragraph]:
    return (Paragraph(text, "dim") for text in texts)
