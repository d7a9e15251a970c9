"""Logs as mail leaves them."""

import textwrap

import pytest

from tests.recorded import cycle_texts, decisions, read


def wrapped(text, width=72):
    options = {"break_long_words": False, "break_on_hyphens": False}
    return "".join(
        f"{row}\n" for line in text.splitlines() for row in textwrap.wrap(line, width, **options)
    )


def broken_by_a_terminal(text):
    return "".join(
        f"{line[n : n + 80]}\n" for line in text.splitlines() for n in range(0, len(line), 80)
    )


def quoted(text, mark="> "):
    return "".join(mark + line for line in text.splitlines(keepends=True))


def flattened(text):
    return " ".join(text.split())


def in_a_letter(text):
    return (
        f"Hello,\n\nsince 10:30 my jobs sit idle. The log says:\n\n{text}\n\nAny ideas? "
        "Thanks!\n-- \nA. User\n"
    )


DAMAGE = {
    "wrapped": wrapped,
    "wrapped narrow": lambda text: wrapped(text, 60),
    "broken by a terminal": broken_by_a_terminal,
    "quoted": quoted,
    "quoted twice": lambda text: quoted(text, "> > "),
    "wrapped and quoted": lambda text: quoted(wrapped(text)),
    "flattened": flattened,
    "flattened in a letter": lambda text: flattened(in_a_letter(text)),
    "in a letter": in_a_letter,
    "indented": lambda text: quoted(text, "    "),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "hard spaces": lambda text: text.replace("  ", " \xa0"),
    "from grep": lambda text: quoted(text, "NegotiatorLog:"),
}


@pytest.fixture(
    params=["busy_default", "oversubscribed", "fulldebug_only", "time_limit", "schedd_error"]
)
def clean(logs, request):
    return "".join(cycle_texts((logs / request.param / "NegotiatorLog").read_text())[:4])


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_paste_gives_the_cycles_of_the_clean_log(clean, damage):
    assert decisions(read(DAMAGE[damage](clean))) == decisions(read(clean))
