"""Expands the macros in a config value: `$(NAME)`, `$(NAME:default)`, `$INT()` and its kin."""

import re
from collections.abc import Callable
from math import isfinite

from negotop import limits
from negotop.classad import classads, syntax
from negotop.readable import clip

# Given a name, and whether the text has a default for it: its value, or None if it has none.
LookUp = Callable[[str, bool], str | None]

# A default may hold only these characters, unless they are in brackets.
_DEFAULT = r"(?::(?P<default>(?:[\w./$ ,\\:]|\([^)]*+\))*+))?"
_FUNCTION = r"(?P<function>INT|REAL|STRING|EVAL|CHOICE|SUBSTR)\((?P<arguments>[^)]*+)\)"
_MACRO = re.compile(rf"(?<!\$)\$(?:\((?!(?i:DOLLAR)\))(?P<name>[\w./]+){_DEFAULT}\)|{_FUNCTION})")
_DOLLAR = re.compile(r"(?i)(?<!\$)\$\(DOLLAR\)")
_NAME = re.compile(r"(?i)(?!true$|false$)[a-z_][\w.]*")
_NAMED = re.compile(r"(?i)(?:\$\w*\(|\bdefined\s+)([a-z_][\w.]*)")
_FORMAT = re.compile(r"[^%]*%[-+ #0]*\d{0,2}(\.\d{1,2})?l{0,2}[a-zA-Z][^%]*")


class MacroError(Exception):
    """The message follows the name of the knob."""


def expand(text: str, look_up: LookUp) -> str:
    """`$(DOLLAR)` is left for `with_dollars`, so that its result is not taken for a macro."""
    size = len(text)

    def substitute(found: re.Match[str]) -> str:
        nonlocal size
        if found["function"]:
            value = _Call(found["arguments"], look_up).result(found["function"])
        else:
            looked_up = look_up(found["name"].upper(), found["default"] is not None)
            value = (found["default"] or "") if looked_up is None else looked_up
        size += len(value)
        if size > limits.LITERAL:
            raise MacroError(f"its macros grow past {limits.LITERAL // limits.MB} MB")
        return value

    for _ in range(limits.MACRO_DEPTH):  # one macro may give part of the name of another
        text, expanded = _MACRO.subn(substitute, text)
        if not expanded:
            return text
    raise too_deep()


def too_deep() -> MacroError:
    return MacroError(f"its macros refer to each other, or go more than {limits.MACRO_DEPTH} deep")


def with_dollars(text: str) -> str:
    return _DOLLAR.sub("$", text)


def references_to(name: str) -> re.Pattern[str]:
    """The group `default` is that of each."""
    return re.compile(rf"(?i)(?<!\$)\$\({re.escape(name)}{_DEFAULT}\)")


def names_in(text: str) -> set[str]:
    """Those that a config file plainly refers to."""
    return {name.upper() for name in _NAMED.findall(text)}


class _Call:
    """Of a macro function. Most arguments may be the name of a macro, or stand for themselves."""

    def __init__(self, arguments: str, look_up: LookUp) -> None:
        self._whole = arguments
        self._first, _, self._rest = arguments.partition(",")
        self._look_up = look_up

    def result(self, function: str) -> str:
        match function:
            case "INT":
                return self._formatted(int(self._number(self._first)), "%d")
            case "REAL":
                return self._real()
            case "STRING":
                text = self._text(self._first)
                value = _value_of(text)
                return self._formatted(value if isinstance(value, str) else text, "%s")
            case "EVAL":
                return self._evaluated()
            case "CHOICE":
                return self._choice()
        return self._substring()

    def _text(self, argument: str) -> str:
        value = self._look_up(argument.upper(), False) if _NAME.fullmatch(argument) else None
        return argument if value is None else value

    def _number(self, argument: str) -> float:
        text = self._text(argument.strip())
        number = classads.as_number(_value_of(text))
        if number is None or not isfinite(number):
            problem = classads.fault(_as_an_expression(text)) or "this is not a number"
            raise MacroError(f"in a macro function, {problem}: `{clip(text, 40)}`")
        return number

    def _formatted(self, value: float | str, usual: str) -> str:
        form = self._rest or usual
        try:
            if _FORMAT.fullmatch(form):
                return re.sub(r"(%[^a-zA-Z]*)l+", r"\1", form) % value
        except (TypeError, ValueError, OverflowError):
            pass
        raise MacroError(f"`{clip(form, 40)}` is no format for a macro function")

    def _real(self) -> str:
        text = self._formatted(self._number(self._first), "%.16G")
        return f"{text}.0" if self._rest and "." not in text else text

    def _evaluated(self) -> str:
        text = self._text(self._whole)
        if classads.fault(text):
            return text
        value = _value_of(text)
        if isinstance(value, float):
            return f"{value:.15E}"
        if isinstance(value, str):
            return value
        return "undefined" if value is None else str(value).lower()

    def _choice(self) -> str:
        listed = self._rest if "," in self._rest else self._text(self._rest.strip())
        items = listed.split(",")
        index = int(self._number(self._first))
        if not 0 <= index < len(items):
            raise MacroError(f"$CHOICE() has no item {index}")
        return items[index].strip()

    def _substring(self) -> str:
        start, has_a_length, length = self._rest.partition(",")
        text = self._look_up(self._first.upper(), False) or ""
        text = text[int(self._number(start)) :]
        return text[: int(self._number(length))] if has_a_length else text


def _as_an_expression(text: str) -> str:
    return syntax.from_long_form(text.replace("\n", " "))


def _value_of(text: str) -> classads.Value:
    text = _as_an_expression(text)
    return None if not text or classads.fault(text) else classads.evaluate(text, {}, {}, 0)
