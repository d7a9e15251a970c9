"""HTCondor configuration, read as data.

Nothing in it is ever run, and the environment is left alone.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from negotop import limits
from negotop.errors import NegotopError
from negotop.model import versions
from negotop.model.versions import Version
from negotop.pool import classads, knobs, syntax
from negotop.words import clip

_ASSIGNMENT = re.compile(r"([\w.+-]+)\s*(@?=)\s*(.*)", re.ASCII | re.DOTALL)
_DIRECTIVE = re.compile(r"(?i)(include|use|if|elif|else|endif)\b")
_NO_DIRECTIVES = "negotop follows no directives here: save `condor_config_val -dump`"
_MACRO = re.compile(r"(?<!\$)\$(INT|REAL)?\(([\w.]+)(?::((?:[^()]|\([^()]*\))*))?\)", re.IGNORECASE)
NEGOTIATOR, SCHEDD = "NEGOTIATOR", "SCHEDD"
_TRUTH = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}


class Setting(NamedTuple):
    text: str
    origin: str  # where it was written, for error messages


def without_prefix(name: str, prefixes: tuple[str, ...] = (NEGOTIATOR, SCHEDD)) -> str:
    """The knob that a name such as NEGOTIATOR.X sets."""
    prefix, _, knob = name.partition(".")
    return knob if knob and prefix.upper() in prefixes else name


class Config:
    """Knobs by name, ignoring case, as one daemon would see them."""

    def __init__(
        self,
        settings: Mapping[str, Setting] | None = None,
        prefixes: tuple[str, ...] = (NEGOTIATOR,),
    ) -> None:
        """`prefixes` are the daemon's local name, if it has one, and its kind."""
        self.settings = dict(settings or {})
        self._prefixes = prefixes
        self._expanded: dict[str, str] = {}

    @classmethod
    def parse(cls, text: str, source: str) -> "Config":
        config = cls()
        for number, name, value in statements(text, source):
            if not name:
                problem = f"expected `NAME = value`, found `{clip(value, 40)}`"
                if _DIRECTIVE.match(value):
                    problem += f"; {_NO_DIRECTIVES}"
                raise NegotopError(f"{source}:{number}: {problem}")
            config._assign(name, value, f"{source}:{number}")
        return config

    def seen_by(self, kind: str, local_name: str | None = None) -> "Config":
        return Config(self.settings, (local_name.upper(), kind) if local_name else (kind,))

    def changed(self, values: Mapping[str, str], origin: str) -> "Config":
        """The new values win, whatever prefixes the old ones had."""
        config = Config(self.settings, self._prefixes)
        for name, value in values.items():
            knob = without_prefix(name.upper(), self._prefixes)
            config._assign(knob, value, origin)
            for prefix in self._prefixes:
                config.settings.pop(f"{prefix}.{knob}", None)
        return config

    def with_line(self, name: str, value: str, origin: str) -> "Config":
        """As if a file had gone on with it, so a setting with a prefix still wins."""
        config = Config(self.settings, self._prefixes)
        config._assign(name, value, origin)
        return config

    @cached_property
    def knobs(self) -> set[str]:
        """The names that are set, without this daemon's prefixes."""
        return {without_prefix(name, self._prefixes) for name in self.settings}

    @cached_property
    def version(self) -> Version:
        text = self.text("CONDOR_VERSION")
        version = versions.parse_version(text) if text else versions.DEFAULT
        if not version:
            raise self.error("CONDOR_VERSION", f"`{clip(text, 40)}` is no version such as 25.0")
        return version

    def _assign(self, name: str, value: str, origin: str) -> None:
        name = name.upper()
        if "$(" in value:
            value = self._built_on_the_old(name, value, origin)
        self.settings[name] = Setting(value, origin)

    def _built_on_the_old(self, name: str, value: str, origin: str) -> str:
        """In `A = $(A) more`, the macro stands for the value so far."""
        old = self.settings[name].text if name in self.settings else knobs.DEFAULTS.get(name, "")
        parts = re.split(rf"\$\({re.escape(name)}\)", value, flags=re.IGNORECASE)
        if (len(parts) - 1) * len(old) > limits.LITERAL:
            raise NegotopError(f"{origin}: {name} grows past {limits.LITERAL // limits.MB} MB")
        return old.join(parts)

    def text(self, knob: str) -> str:
        """The value with its macros expanded; empty when unset."""
        return self._expand(knob.upper(), ())

    def _setting(self, name: str, within: tuple[str, ...] = ()) -> Setting:
        """Inside its own value, a knob's name stands for the setting that it overrides."""
        spellings = [*(f"{prefix}.{name}" for prefix in self._prefixes), name]
        found = [self.settings[each] for each in spellings if each in self.settings]
        if name not in self.settings:
            found.append(Setting(knobs.DEFAULTS.get(name, ""), "the defaults"))
        return found[min(within.count(name), len(found) - 1)]

    def _expand(self, name: str, within: tuple[str, ...]) -> str:
        if name in self._expanded:
            return self._expanded[name]
        if len(within) > limits.MACRO_DEPTH:
            raise self.error(
                within[0],
                f"its macros refer to each other, or go more than {limits.MACRO_DEPTH} deep",
            )
        size = 0

        def substitute(found: re.Match[str]) -> str:
            nonlocal size
            value = self._expand(found[2].upper(), (*within, name))
            value = value or _MACRO.sub(substitute, found[3] or "")
            size += len(value)
            if size > limits.LITERAL:
                raise self.error(
                    (*within, name)[0], f"its macros grow past {limits.LITERAL // limits.MB} MB"
                )
            if found[1]:
                amount = self._number(name, value)
                return str(int(amount) if found[1].upper() == "INT" else amount)
            return value

        value = _MACRO.sub(substitute, self._setting(name, within).text).strip()
        if name not in within:
            self._expanded[name] = value
        return value

    def error(self, knob: str, problem: str) -> NegotopError:
        return NegotopError(f"{self._setting(knob.upper()).origin}: {knob}: {problem}")

    def expression(self, knob: str) -> str | None:
        text = self.text(knob)
        return self._checked(knob, text) if text else None

    def _checked(self, knob: str, text: str) -> str:
        unexpanded = re.search(r"\$\w+\(", text)
        if unexpanded:
            raise self.error(
                knob, f"negotop does not expand {unexpanded[0]}); dump the config with -expand"
            )
        text = syntax.from_long_form(text.replace("\n", " "))
        problem = classads.fault(text)
        if problem:
            raise self.error(knob, f"{problem}: `{clip(text, 40)}`")
        return text

    def _number(self, knob: str, text: str) -> float:
        value = classads.as_number(classads.evaluate(self._checked(knob, text), {}, {}, 0))
        if value is None or abs(value) == float("inf"):
            raise self.error(knob, f"`{clip(text, 40)}` is not a number")
        return value

    def optional_number(
        self, knob: str, least: float = 0.0, most: float = float("inf")
    ) -> float | None:
        text = self.text(knob) or knobs.DEFAULTS.get(knob, "")
        if not text:
            return None
        value = self._number(knob, text)
        if value < least:
            raise self.error(knob, f"{value:g} is below {least:g}")
        if value > most:
            raise self.error(knob, f"{value:g} is above {most:g}")
        return value

    def number(self, knob: str, least: float = 0.0) -> float:
        return self.optional_number(knob, least) or 0.0

    def flag(self, knob: str, default: bool = False) -> bool:
        text = self.text(knob) or Config().text(knob)
        if not text:
            return default
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        value = classads.as_number(classads.evaluate(self._checked(knob, text), {}, {}, 0))
        if value is None:
            raise self.error(knob, f"`{clip(text, 40)}` is neither true nor false")
        return bool(value)

    def differs(self, knob: str, usual: str) -> bool:
        """Whether it is set to something else than the usual value, however that is spelt."""
        text = self.text(knob).lower()
        return bool(text) and _TRUTH.get(text, text) != _TRUTH.get(usual.lower(), usual.lower())

    def differs_from_default(self, knob: str) -> bool:
        return self.differs(knob, Config().text(knob))

    def names(self, knob: str) -> list[str]:
        return self.text(knob).replace(",", " ").split()


def statements(text: str, source: str) -> Iterator[tuple[int, str | None, str]]:
    """Each with its line's number. One that is no assignment has no name."""
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        pieces = [line.strip()]
        if not pieces[0] or pieces[0].startswith("#"):
            continue
        while pieces[-1].endswith("\\"):
            pieces[-1] = pieces[-1][:-1]
            pieces.append(_next_uncommented(lines))
        line = "".join(pieces)
        found = _ASSIGNMENT.fullmatch(line)
        if not found:
            if line.strip():
                yield number, None, line
            continue
        name, sign, value = found.groups()
        if sign == "@=":
            body = []
            for _, more in lines:
                if more.strip() == f"@{value}":
                    break
                body.append(more)
            else:
                raise NegotopError(f"{source}:{number}: {name} has no closing @{clip(value, 20)}")
            value = "\n".join(body)
        yield number, name, value


def _next_uncommented(lines: Iterator[tuple[int, str]]) -> str:
    for _, line in lines:
        if not line.lstrip().startswith("#"):
            return line.strip()
    return ""
