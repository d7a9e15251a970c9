"""Reads a config file as its daemon would, `if`, `use` and `include` too, but runs nothing."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from negotop import limits
from negotop.classad import classads
from negotop.errors import NegotopError
from negotop.model import versions
from negotop.pool.config import knobs
from negotop.pool.config.settings import TRUTH, Config, Reference
from negotop.pool.config.statements import Statement, statements
from negotop.pool.config.unknown_macros import remarks_on_macros, remarks_on_unset
from negotop.readable import clip

# Given a name and the file that includes it, if one does: the file's own name and its text.
Reader = Callable[[str, str | None], tuple[str, str] | None]
_INCLUDE = re.compile(r"(?i)include\s*(ifexist)?\s*:\s*(.*[^|\s])")
_USE = re.compile(r"(?i)use\s+(\w+)\s*:\s*(\S.*)")
_VERSION = re.compile(r"(?i)version\s*(==?|!=|>=|<=|>|<)\s*v?(\d+\.\d+(?:\.\d+)?)")
_DEFINED = re.compile(r"(?i)defined(?:\s+([\w./]+))?")
_NUMBER = re.compile(r"(?i)-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_COMPARISONS = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_TEMPLATES = {
    "policy:always_run_jobs": {
        "START": "True",
        "PREEMPTION_REQUIREMENTS": "False",
        "NEGOTIATOR_CONSIDER_PREEMPTION": "False",
        "MAXJOBRETIREMENTTIME": "2147483647",
        "CLAIM_WORKLIFE": "1200",
    }
}
# These set nothing that bears on who gets a slot.
_HARMLESS = re.compile(
    r"""
    (role|security|upgrade|experimental):.+ | policy:startd_publish_\w+
    | feature:(gpus|gpusmonitor|monitor|remote_\w*config|\w*cron\w+|childcollector|krb|oauth
        |adstash|librarian|ganglia|pelicancache|commoncloud\w+|jobshaveinstanceids)
    """,
    re.VERBOSE,
)
_DIRECTIVE = "the directive"  # stands as a knob, to have its macros expanded


class Line(NamedTuple):
    """An assignment."""

    name: str
    origin: str


class _Branch(NamedTuple):
    is_open: bool
    was_taken: bool  # this one, or one before it; or the whole `if` is skipped


class ConfigFile:
    """As one daemon reads it. Another may take other branches."""

    def __init__(self, config: Config, read: Reader) -> None:
        self.config = config  # with the lines so far
        self.lines: list[Line] = []
        self.tested: set[str] = set()  # the macros that its directives rest on
        self.remarks: list[str] = []
        self._read = read

    def add(self, name: str, includer: str | None = None, depth: int = 0) -> bool:
        """Whether there is such a file."""
        found = self._read(name, includer)
        if found:
            source, text = found
            for origin, directive in self._follow(text, source):
                self._obey(directive, origin, source, depth)
        return found is not None

    def _follow(self, text: str, source: str) -> Iterator[tuple[str, str]]:
        """Takes the assignments in the open branches, and gives the directives there."""
        branches: list[_Branch] = []
        for statement in statements(text, source):
            origin, name, value, _ = statement
            word = "" if name else value.split()[0].lower()
            if word in ("if", "elif", "else", "endif"):
                self._branch(branches, word, value[len(word) :].strip(), origin)
            elif not all(each.is_open for each in branches):
                continue
            elif name:
                self._assign(name, statement)
            else:
                yield origin, value
        if branches:
            raise NegotopError(f"{source}: an `if` has no `endif`")

    def _branch(self, branches: list[_Branch], word: str, condition: str, origin: str) -> None:
        if word != "if" and not branches:
            raise NegotopError(f"{origin}: `{word}` has no `if`")
        is_skipped = not all(each.is_open for each in branches)
        was_taken = is_skipped if word == "if" else branches.pop().was_taken
        if word != "endif":
            is_open = not was_taken and (word == "else" or self._holds(condition, origin))
            branches.append(_Branch(is_open, was_taken or is_open))

    def _holds(self, condition: str, origin: str) -> bool:
        text = self._expanded(condition, origin)
        is_negated = text.startswith("!")
        text = text.removeprefix("!").strip()
        if not text and "$" in condition:
            return is_negated
        return self._is_true(text, origin) != is_negated

    def _is_true(self, text: str, origin: str) -> bool:
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        if _NUMBER.fullmatch(text):
            return float(text) != 0
        defined = _DEFINED.fullmatch(text)
        if defined:
            return self._is_defined((defined[1] or "").upper(), origin)
        version = _VERSION.fullmatch(text)
        if version:
            asked = tuple(map(int, version[2].split(".")))
            own = tuple(map(int, re.findall(r"\d+", self.config.text("CONDOR_VERSION"))))
            own = (*(own or self.config.version), 0)[: len(asked)]
            return bool(_COMPARISONS[version[1]](own, asked))
        if re.match(r"(?i)defined\s+use\s", text):
            raise NegotopError(f"{origin}: negotop cannot know which templates are defined")
        raise NegotopError(f"{origin}: to HTCondor, `{clip(text, 40)}` is neither true nor false")

    def _is_defined(self, name: str, origin: str) -> bool:
        if not name or name.lower() in TRUTH or _NUMBER.fullmatch(name):
            return bool(name)
        self.tested.add(name)
        written = self.config.written(name)
        if written is not None:
            return bool(written)
        if classads.is_a_knob(name):
            return True
        unset = Reference(name, is_known=False, has_a_default=True)
        self.remarks += remarks_on_unset(unset, self.config, origin)
        return False

    def _expanded(self, text: str, origin: str) -> str:
        config = self.config.with_line(_DIRECTIVE, text, origin)
        self.tested.update(each.name for each in config.references(_DIRECTIVE))
        self.remarks += remarks_on_macros(config, _DIRECTIVE, origin)
        return config.text(_DIRECTIVE)

    def _assign(self, name: str, line: Statement) -> None:
        origin, _, value, joint = line
        if re.search(r"\s#", value) and knobs.is_modelled(name.upper()):
            self.remarks.append(f"{origin}: to HTCondor, a # after a value is part of the value")
        if joint and self.config.version < versions.APPENDING:
            self.remarks.append(f"{origin}: before HTCondor {versions.APPENDING}, += is only =")
        elif joint and self._is_defined(name.upper(), origin):
            value = f"$({name}){joint}{value}"
        self.lines.append(Line(name, origin))
        self.config = self.config.with_line(name, value, origin)

    def _obey(self, directive: str, origin: str, source: str, depth: int) -> None:
        use, include = _USE.fullmatch(directive), _INCLUDE.fullmatch(directive)
        if use:
            for name in re.findall(r"(\w+)\s*(?:\((?:[^()]|\([^()]*\))*\))?", use[2]):
                self._use(use[1], name, origin)
        elif include and depth < limits.MACRO_DEPTH:
            name = self._expanded(include[2], origin)
            if not self.add(name, source, depth + 1) and not include[1]:
                raise NegotopError(f"{origin}: there is no file {name} to include")
        elif include:
            raise NegotopError(f"{origin}: the files include each other")
        elif directive.lower().startswith("include"):
            raise NegotopError(f"{origin}: negotop runs no command; include a file of its output")
        elif not re.match(r"(?i)warning\s*:", directive):
            raise NegotopError(f"{origin}: expected `NAME = value`, found `{clip(directive, 40)}`")

    def _use(self, category: str, name: str, origin: str) -> None:
        key = f"{category}:{name}".lower()
        for knob, value in _TEMPLATES.get(key, {}).items():
            self._assign(knob, Statement(origin, knob, value))
        if key not in _TEMPLATES and not _HARMLESS.fullmatch(key):
            self.remarks.append(f"`use {category} : {name}` is not modelled, and is left out here")
