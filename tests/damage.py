"""Ways to cut up and mangle real input."""

import re
from itertools import pairwise
from random import Random

from hypothesis import strategies as st

RANDOM = st.integers(0, 2**32).map(Random)
_NASTY = [
    *(
        "",
        " ",
        "\n",
        "\n\n",
        "\t",
        "\0",
        "\x1b[31m",
        "[bold]",
        "é",
        "²",
        "٣",
        "\\",
        '"',
        "'",
        "#",
        "@",
        "<",
        ">",
    ),
    *(
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "=",
        ".",
        ",",
        ":",
        "?",
        "&&",
        "||",
        "$(",
        "$(X)",
        "undefined",
        "error",
        "true",
    ),
    *(
        "0",
        "-1",
        "0.0",
        "1e99",
        "1e999",
        "1e-99",
        "nan",
        "inf",
        "9" * 30,
        "9" * 5000,
        "99/99/99",
        "12/31/99",
    ),
]


def cut_up(text, random):
    cuts = sorted(random.choices(range(len(text)), k=random.randrange(12)))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def mangled(text, random):
    """The text with a few words or numbers replaced, and lines lost, repeated or cut short."""
    lines = text.split("\n")
    for _ in range(random.choice([1, 2, 5, 1 + len(lines) // 10])):
        place = random.randrange(len(lines))
        pieces = re.split(r"([\d.]+|\w+|\W)", lines[place])
        numbers = [n for n, piece in enumerate(pieces) if piece[:1].isdecimal()]
        pieces[random.choice([*numbers[-3:], random.randrange(len(pieces))])] = random.choice(
            _NASTY
        )
        changed, shortened = "".join(pieces), lines[place][: random.randrange(80)]
        lines[place] = random.choice(
            [changed, changed, changed, shortened, random.choice(lines), ""]
        )
    return "\n".join(lines)
