"""HTCondor configuration, read as data.

Nothing in it is ever run, and the environment is left alone.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, TypeVar, cast

from negotop import limits
from negotop.classad import classads, syntax
from negotop.errors import NegotopError
from negotop.model import versions
from negotop.model.versions import Version
from negotop.pool.config import knobs, macros
from negotop.pool.config.statements import statements
from negotop.readable import clip

_DIRECTIVE = re.compile(r"(?i)(include|use|if|elif|else|endif)\b")
_NO_DIRECTIVES = "negotop follows no directives here: save `condor_config_val -dump`"
NEGOTIATOR, SCHEDD, STARTD, DEFRAG = "NEGOTIATOR", "SCHEDD", "STARTD", "DEFRAG"
KINDS = (NEGOTIATOR, SCHEDD, STARTD, DEFRAG)
# negotop saves only the knobs that it reads. This one names the others that the site has set.
LEFT_OUT = "NEGOTOP_LEFT_OUT"
NOT_SAVED = "(not saved)"  # stands for the value of a knob that could hold anything
_UNSET = "NEGOTOP_UNSET."  # before a name: the value that it had before it was first set
TRUTH = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}


Method = TypeVar("Method", bound=Callable[..., object])


def _remembered(method: Method) -> Method:
    """A simulation asks for the same knobs in every cycle, and a config never changes."""
    return cast(Method, lru_cache(maxsize=512)(method))


class Setting(NamedTuple):
    text: str
    origin: str  # where it was written, for error messages


class Reference(NamedTuple):
    """To a macro, in the value of a knob."""

    name: str
    is_known: bool  # the config has it, or it is built in
    has_a_default: bool


def without_prefix(name: str, prefixes: tuple[str, ...] = KINDS) -> str:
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
        self._references: dict[Reference, None] = {}  # that expanding has met so far

    @classmethod
    def parse(cls, text: str, source: str) -> "Config":
        config = cls()
        for origin, name, value, joint in statements(text, source):
            if not name or joint:
                line = f"{name} += {value}" if name else value
                problem = f"expected `NAME = value`, found `{clip(line, 40)}`"
                if joint or _DIRECTIVE.match(value):
                    problem += f"; {_NO_DIRECTIVES}"
                raise NegotopError(f"{origin}: {problem}")
            config._assign(name, value, origin)
        return config

    def seen_by(self, kind: str, local_name: str | None = None) -> "Config":
        return Config(self.settings, (local_name.upper(), kind) if local_name else (kind,))

    def over(self, settings: Mapping[str, Setting]) -> "Config":
        """With those as well, where it has none of its own."""
        return Config({**settings, **self.settings}, self._prefixes)

    @property
    def kind(self) -> str:
        return self._prefixes[-1]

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
        knob = without_prefix(name.upper(), self._prefixes)
        if knob != name.upper():
            value = _built_on(self.written(knob), knob, value, origin)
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
            old = self.settings[name].text if name in self.settings else _default_of(name)
            value = _built_on(old, name, value, origin)
        self.settings[name] = Setting(value, origin)

    @_remembered
    def text(self, knob: str) -> str:
        """The value with its macros expanded; empty when unset."""
        try:
            return macros.with_dollars(self._expand(knob.upper(), ())).strip()
        except macros.MacroError as problem:
            raise self.error(knob, str(problem)) from None

    def written(self, macro: str, within: tuple[str, ...] = ()) -> str | None:
        """What a macro stands for, with its own macros unexpanded. None if it is not known here."""
        own = self._about_the_daemon(macro)
        if own:
            return own
        if macro not in self.knobs:
            return _default_of(macro)
        text = self._setting(macro, within).text
        is_unknown = text == NOT_SAVED or text.upper() == f"$({_UNSET}{macro})"
        return None if is_unknown else text

    def references(self, knob: str) -> list[Reference]:
        """All that its value rests on, as far as it can be expanded."""
        afresh = Config(self.settings, self._prefixes)
        with suppress(NegotopError):
            afresh.text(knob)
        return list(afresh._references)

    def _about_the_daemon(self, macro: str) -> str | None:
        """A dump has these as condor_config_val sees itself."""
        if not self._prefixes:
            return None
        if macro in knobs.KIND_TESTS:
            return str(macro == f"IS{self.kind}").lower()
        return {"SUBSYSTEM": self.kind, "LOCALNAME": self._prefixes[0]}.get(macro)

    def _setting(self, name: str, within: tuple[str, ...] = ()) -> Setting:
        """Inside its own value, a knob's name stands for the setting that it overrides."""
        spellings = [*(f"{prefix}.{name}" for prefix in self._prefixes), name]
        found = [self.settings[each] for each in spellings if each in self.settings]
        if name not in self.settings:
            default = knobs.DEFAULTS.get(name) or knobs.BUILT_IN_MACROS.get(name, "")
            found.append(Setting(default, "the defaults"))
        return found[min(within.count(name), len(found) - 1)]

    def _expand(self, name: str, within: tuple[str, ...]) -> str:
        if name in self._expanded:
            return self._expanded[name]
        if len(within) > limits.MACRO_DEPTH:
            raise macros.too_deep()
        look_up = partial(self._look_up, within=(*within, name))
        value = macros.expand(self._setting(name, within).text, look_up)
        if name not in within:
            self._expanded[name] = value
        return value

    def _look_up(self, macro: str, has_a_default: bool, within: tuple[str, ...]) -> str | None:
        written = self.written(macro, within)
        name = macro.removeprefix(_UNSET)
        self._references[Reference(name, written is not None, has_a_default)] = None
        if not written:
            return None
        return self._about_the_daemon(macro) or self._expand(macro, within)

    def origin(self, knob: str) -> str:
        return self._setting(knob.upper()).origin

    def error(self, knob: str, problem: str) -> NegotopError:
        return NegotopError(f"{self.origin(knob)}: {knob}: {problem}")

    @_remembered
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

    @_remembered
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

    @_remembered
    def flag(self, knob: str, default: bool = False) -> bool:
        text = self.text(knob) or Config().text(knob)
        if not text:
            return default
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        value = classads.as_number(classads.evaluate(self._checked(knob, text), {}, {}, 0))
        if value is None:
            raise self.error(knob, f"`{clip(text, 40)}` is neither true nor false")
        return bool(value)

    def differs(self, knob: str, usual: str) -> bool:
        """Whether it is set to something else than the usual value, however that is spelt."""
        text = self.text(knob).lower()
        return bool(text) and TRUTH.get(text, text) != TRUTH.get(usual.lower(), usual.lower())

    def differs_from_default(self, knob: str) -> bool:
        return self.differs(knob, Config().text(knob))

    def names(self, knob: str) -> list[str]:
        return self.text(knob).replace(",", " ").split()


def _default_of(macro: str) -> str | None:
    """A default that only HTCondor's code has, and not its table, is empty as a macro."""
    if macro in knobs.DEFAULTS:
        return knobs.DEFAULTS[macro] if classads.is_a_knob(macro) else ""
    return knobs.BUILT_IN_MACROS.get(macro)


def _built_on(old: str | None, name: str, value: str, origin: str) -> str:
    """In `A = $(A) more`, the macro stands for the value so far."""
    references = macros.references_to(name)
    if old is None:
        return references.sub(lambda found: f"$({_UNSET}{found[0][2:]}", value)
    if len(references.findall(value)) * len(old) > limits.LITERAL:
        raise NegotopError(f"{origin}: {name} grows past {limits.LITERAL // limits.MB} MB")
    return references.sub(lambda found: old or found["default"] or "", value)
