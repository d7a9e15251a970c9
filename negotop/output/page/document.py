"""Fills in the page's template."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from negotop import __version__
from negotop.model.page import Page
from negotop.output.page import sections
from negotop.readable import listing, printable
from negotop.words import page as words
from negotop.words.comparison import conclusions
from negotop.words.usage import coverage_in_words, from_to
from negotop.words.waste import replay_in_words, waste_in_words

_SIGNATURE = b'<meta name="generator" content="negotop '


def is_a_page(opening: bytes) -> bool:
    """Whether a file that begins so is one that `page_html` made."""
    return opening.startswith(b"<!DOCTYPE html>") and _SIGNATURE in opening


def page_html(page: Page) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    whole = page.now.whole
    remarks = [*page.usage.remarks, *(page.waste.remarks if page.waste else ())]
    return templates.get_template("page.html").render(
        page=page,
        whole=whole,
        title=listing([words.title_of(row) for row in page.subjects]),
        period=from_to(whole.since, whole.until),
        coverage=coverage_in_words(page.covered_in(page.now)),
        remarks=list(dict.fromkeys(remarks)),
        version=__version__,
        sections=sections,
        words=words,
        from_to=from_to,
        waste_in_words=waste_in_words,
        replay_in_words=replay_in_words,
        conclusions=conclusions,
    )


def _without_controls(value: object) -> object:
    """A control character in a name could turn the text around it. Markup is a subclass."""
    return printable(value) if type(value) is str else value
