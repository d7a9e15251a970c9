"""ClassAd syntax: which names an expression uses, and where it can be split.

Nothing here evaluates anything.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from negotop import limits

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(
    rf"""{_STRING}|'(?:[^'\\]++|\\.)*+'|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[A-Za-z_]\w*"""
    r"|=\?=|=!=|>>>|&&|\|\||[<>=!]=|<<|>>|//|/\*|\S",
    re.DOTALL | re.ASCII,
)
_SCALAR = (
    rf"(?:{_STRING}|-?(?:0|[1-9]\d{{0,17}})(?:\.\d+(?:[eE][-+]?\d+)?)?|(?i:true|false|undefined"
    r"|error))"
)
_LITERAL = re.compile(rf"{_SCALAR}|\{{ *(?:{_SCALAR}(?: *, *{_SCALAR})*+)? *\}}", re.ASCII)
_OLD_STRING = re.compile(r'"((?:[^"\\]|\\"(?!\s*$)|\\)*+)"')
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_REFERENCE = re.compile(
    rf"{_STRING}|(?<![\w.])(?:(?P<scope>[A-Za-z_]\w*)\.)?(?P<name>[A-Za-z_]\w*+)(?!\s*\()",
    re.ASCII,
)
_KEYWORDS = {"true", "false", "undefined", "error", "is", "isnt", "parent"}
_SCOPES: dict[str, Literal["my", "target"]] = {
    "my": "my",
    "self": "my",
    "target": "target",
    "other": "target",
}
_OPENERS = {"(": ")", "[": "]", "{": "}"}
_OUTERMOST_SCOPES = ("root", "toplevel")
_LOOSEST_FIRST = (
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== != =?= =!= is isnt",
    "< <= > >=",
    "<< >> >>>",
    "+ -",
    "* / %",
)
_TIGHTNESS = {each: level for level, row in enumerate(_LOOSEST_FIRST) for each in row.split()}
_SYNONYMS = {"is": "=?=", "isnt": "=!="}
_UNARY = ("!", "~", "+", "-")


class Reference(NamedTuple):
    scope: Literal["my", "target"] | None
    name: str


class Shape(NamedTuple):
    """An expression's outermost construct.

    `kind` is "and", "or", "not", "if" (the function), "?" (the operator with three parts), "?:",
    any other binary operator, "name" (a bare one, or one of MY), or "atom".
    """

    kind: str
    parts: tuple[str, ...] = ()


def is_literal(text: str) -> bool:
    return _LITERAL.fullmatch(text) is not None


def is_scalar(text: str) -> bool:
    """Whether it is a literal, and no list."""
    return text[:1] != "{" and is_literal(text)


def from_long_form(text: str) -> str:
    """Doubles each backslash that stands for itself.

    In dumps and config files they all do, except before a quote that does not end the line.
    """
    if "\\" not in text:
        return text
    return _OLD_STRING.sub(lambda found: '"' + re.sub(r'\\(?!")', r"\\\\", found[1]) + '"', text)


def to_long_form(text: str) -> str:
    return text.replace("\\\\", "\\")


def quote(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def unquote(text: str | None) -> str | None:
    """The value of a string literal; None for anything else."""
    if not text or text[0] != '"':
        return None
    inner = text[1:-1]
    if "\\" not in inner and '"' not in inner:
        return inner
    return re.sub(r"\\(.)", r"\1", inner) if re.fullmatch(_STRING, text) else None


def elements(text: str | None) -> list[str]:
    """As `members`, but much quicker, and only for a list of literals."""
    return re.findall(_SCALAR, text) if text and text[0] == "{" else []


def members(text: str | None) -> tuple[str, ...]:
    """The members of any list, each as text."""
    if not text or text[0] != "{" or len(_top_level(text)) != 2:
        return ()
    return tuple(filter(None, _split_at_commas(text[1:-1])))


def list_of(texts: Iterable[str]) -> str:
    return "{" + ",".join(texts) + "}"


def fault(text: str) -> str | None:
    """Why the text must not be handed to the ClassAd library, if it must not."""
    if len(text) > limits.EXPRESSION:
        return f"the expression is longer than {limits.EXPRESSION // 1024} KB"
    closers: list[str] = []
    for token in _TOKEN.findall(text):
        if token in _OPENERS:
            closers.append(_OPENERS[token])
            if len(closers) > limits.NESTING:
                return f"the expression is nested more than {limits.NESTING} deep"
        elif token in _OPENERS.values():
            if not closers or closers.pop() != token:
                return f"there is a stray {token}"
        elif token in ('"', "'"):
            return "a quote is not closed"
        elif token in ("//", "/*") or (token in (";", "=") and not closers):
            return f"there is a stray {token}"
        elif token == "#":
            return "to HTCondor, a # after a value is part of the value"
        elif not token[0].isascii():  # as from a web page or a word processor
            return f"this is not a ClassAd expression: it has a stray {_character_name(token)}"
    return f"a {closers[-1]} is missing" if closers else None


def _character_name(character: str) -> str:
    """It may look just like the plain one that was meant."""
    return f"{unicodedata.name(character, 'character').lower()} (U+{ord(character):04X})"


@lru_cache(maxsize=1 << 16)
def references(text: str) -> tuple[Reference, ...]:
    """The attributes that the expression may look up, lower-cased."""
    if is_literal(text):
        return ()
    tokens = ["", "", *(token.lower() for token in _TOKEN.findall(text)), ""]
    found: dict[Reference, None] = {}
    for before, dot, token, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        scope = _SCOPES.get(before) if dot == "." else None
        if token[0] == "'" or (_is_a_name(token) and after != "("):
            if not (token in _SCOPES and after == "."):
                found[Reference(scope, token.strip("'"))] = None
        elif token[0] == '"' and "eval" in tokens:  # eval() makes an expression of a string
            found |= {Reference(None, name): None for name in _NAME.findall(token)}
    return tuple(found)


def references_in(texts: Iterable[str]) -> set[Reference]:
    # Most of an ad's values are numbers, which would crowd the expressions out of the cache.
    expressions = (text for text in texts if text and not text.isdecimal())
    return {each for text in expressions for each in references(text)}


def rewritten(text: str, replacement: Callable[[str, str], str | None]) -> str:
    """The expression with other text in place of some references.

    `replacement` gets each one's lower-cased scope, which is empty for a bare name, and its name.
    """

    def replace(found: re.Match[str]) -> str:
        if not found["name"] or found["name"].lower() in _KEYWORDS:
            return found[0]
        return replacement((found["scope"] or "").lower(), found["name"].lower()) or found[0]

    return _REFERENCE.sub(replace, text)


def spelling_in(text: str, name: str) -> str | None:
    """How an expression writes a lower-cased name, if it has it."""
    return next((token for token in _TOKEN.findall(text) if token.lower() == name), None)


def names_in_scope(text: str, scope: str) -> set[str]:
    """For the scopes that only a schedd's expressions have, such as JOB and SLOT."""
    found = _REFERENCE.finditer(text)
    return {each["name"].lower() for each in found if (each["scope"] or "").lower() == scope}


@lru_cache(maxsize=1 << 12)
def functions(text: str) -> frozenset[str]:
    tokens = _TOKEN.findall(text)
    return frozenset(a.lower() for a, b in pairwise(tokens) if b == "(" and _NAME.fullmatch(a))


def may_read_the_clock(texts: Iterable[str | None]) -> bool:
    """Not by way of the attributes that they name."""
    return "time" in " ".join(filter(None, texts)).lower()


@lru_cache(maxsize=1 << 12)
def with_fixed_clock(text: str) -> str:
    """time() always reads the real clock, whereas CurrentTime can be set."""
    if "time" not in text.lower():
        return text
    return re.sub(
        rf"({_STRING})|\b(?i:time)\s*\(\s*\)", lambda found: found[1] or "CurrentTime", text
    )


@lru_cache(maxsize=1 << 14)
def shape(text: str) -> Shape:
    text = unwrap(text)
    top = _top_level(text)
    words = [token[0].lower() for token in top]
    if "?" in words:
        return _shape_of_a_choice(text, top)
    if "||" in words:
        return Shape("or", _split(text, [token for token in top if token[0] == "||"]))
    if "&&" in words:
        return Shape("and", _split(text, [token for token in top if token[0] == "&&"]))
    operators = _binary_operators(top)
    if operators:
        last = min(reversed(operators), key=lambda token: _TIGHTNESS[token[0].lower()])
        spelt = last[0].lower()
        return Shape(_SYNONYMS.get(spelt, spelt), _split(text, [last]))
    match words:
        case ["!", *_]:
            return Shape("not", (unwrap(text[1:]),))
        case [function, "(", ")"]:
            return _shape_of_a_call(function, _split_at_commas(text[top[1].end() : -1]))
        case [word] | ["my", ".", word] if _is_a_name(word):
            return Shape("name", (word,))
    return Shape("atom")


def _shape_of_a_choice(text: str, top: list[re.Match[str]]) -> Shape:
    marks = [token for token in top if token[0] in ("?", ":")]
    if [token[0] for token in marks] != ["?", ":"]:
        return Shape("atom")
    parts = _split(text, marks)
    if parts[1]:
        return Shape("?", parts)
    if _binary_operators(top) or top[0][0] in _UNARY:  # versions differ in how tightly ?: binds
        return Shape("atom")
    return Shape("?:", (parts[0], parts[2]))


def _shape_of_a_call(function: str, arguments: tuple[str, ...]) -> Shape:
    if function == "ifthenelse" and len(arguments) == 3:
        return Shape("if", arguments)
    if function == "isundefined" and len(arguments) == 1 and arguments[0]:
        return Shape("=?=", (arguments[0], "undefined"))
    return Shape("atom")


def _binary_operators(top: list[re.Match[str]]) -> list[re.Match[str]]:
    """A sign that follows another operator belongs to its number."""
    operators = []
    for before, token in pairwise(top):
        follows_an_operator = before[0].lower() in _TIGHTNESS or before[0] in _UNARY
        if token[0].lower() in _TIGHTNESS and not follows_an_operator:
            operators.append(token)
    return operators


@lru_cache(maxsize=1 << 14)
def as_reference(text: str) -> Reference | None:
    """If the expression is one attribute's name and no more."""
    match [token.lower() for token in _TOKEN.findall(unwrap(with_fixed_clock(text)))]:
        case [name] if _is_an_attribute(name):
            return Reference(None, name)
        case ["my" | "target" as scope, ".", name] if _is_an_attribute(name):
            return Reference(_SCOPES[scope], name)
    return None


def _is_an_attribute(word: str) -> bool:
    return _is_a_name(word) and word not in _SCOPES and word not in _OUTERMOST_SCOPES


def _is_a_name(word: str) -> bool:
    return word not in _KEYWORDS and _NAME.fullmatch(word) is not None


@lru_cache(maxsize=1 << 12)
def unwrap(text: str) -> str:
    """The expression without brackets around the whole of it."""
    text = text.strip()
    while text.startswith("(") and len(_top_level(text)) == 2:
        text = text[1:-1].strip()
    return text


def _top_level(text: str) -> list[re.Match[str]]:
    """The tokens outside all brackets, the outermost brackets among them."""
    top = []
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= token[0] in (")", "]", "}")
        if depth == 0:
            top.append(token)
        depth += token[0] in _OPENERS
    return top


def _split_at_commas(text: str) -> tuple[str, ...]:
    return _split(text, [token for token in _top_level(text) if token[0] == ","])


def _split(text: str, separators: list[re.Match[str]]) -> tuple[str, ...]:
    starts = [0, *(token.end() for token in separators)]
    ends = [*(token.start() for token in separators), len(text)]
    return tuple(unwrap(text[start:end]) for start, end in zip(starts, ends, strict=True))
