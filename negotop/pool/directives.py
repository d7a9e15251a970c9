"""Reads a config file as its daemon would, `if`, `use` and `include` too, but runs nothing."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from negotop import limits
from negotop.errors import NegotopError
from negotop.pool import knobs
from negotop.pool.config import Config, statements
from negotop.words import clip

# Given a name and the file that includes it, if one does: the file's own name and its text.
Reader = Callable[[str, str | None], tuple[str, str] | None]
_INCLUDE = re.compile(r"(?i)include\s*(ifexist)?\s*:\s*(.*[^|\s])")
_USE = re.compile(r"(?i)use\s+(\w+)\s*:\s*(\S.*)")
_VERSION = re.compile(r"(?i)version\s*(==|!=|>=|<=|>|<)\s*(\d+(?:\.\d+)*)")
_COMPARISONS = {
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
_CONDITION = "NEGOTOP_CONDITION"


class Line(NamedTuple):
    name: str
    value: str
    origin: str


class _Branch(NamedTuple):
    is_open: bool
    was_taken: bool  # this one, or one before it; or the whole `if` is skipped


class ConfigFile:
    def __init__(self, config: Config, read: Reader) -> None:
        self.config = config  # with the lines so far
        self.lines: list[Line] = []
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
        for number, name, value in statements(text, source):
            origin = f"{source}:{number}"
            word = "" if name else value.split()[0].lower()
            if word in ("if", "elif", "else", "endif"):
                self._branch(branches, word, value[len(word) :].strip(), origin)
            elif not all(each.is_open for each in branches):
                continue
            elif name:
                self._assign(Line(name, value, origin))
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
        if condition.startswith("!"):
            return not self._holds(condition[1:].strip(), origin)
        config = self.config.with_line(_CONDITION, condition, origin)
        text = config.text(_CONDITION)
        if text.lower().split()[:1] == ["defined"]:
            name = text[len("defined") :].strip()
            is_a_name = re.fullmatch(r"[\w.]+", name) and "$(" not in condition
            return bool(config.text(name) if is_a_name else name)
        version = _VERSION.fullmatch(text)
        if version:
            asked = tuple(map(int, version[2].split(".")))
            own = tuple(map(int, re.findall(r"\d+", config.text("CONDOR_VERSION"))))
            own = (*(own or config.version), 0)[: len(asked)]
            return bool(_COMPARISONS[version[1]](own, asked))
        try:
            return config.flag(_CONDITION)
        except NegotopError:
            raise NegotopError(f"{origin}: `{clip(text, 40)}` is neither true nor false") from None

    def _assign(self, line: Line) -> None:
        if re.search(r"\s#", line.value) and knobs.is_modelled(line.name.upper()):
            self.remarks.append(
                f"{line.origin}: to HTCondor, a # after a value is part of the value"
            )
        self.lines.append(line)
        self.config = self.config.with_line(*line)

    def _obey(self, directive: str, origin: str, source: str, depth: int) -> None:
        use, include = _USE.fullmatch(directive), _INCLUDE.fullmatch(directive)
        if use:
            for name in re.findall(r"(\w+)\s*(?:\((?:[^()]|\([^()]*\))*\))?", use[2]):
                self._use(use[1], name, origin)
        elif include and depth < limits.MACRO_DEPTH:
            name = self.config.with_line(_CONDITION, include[2], origin).text(_CONDITION)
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
            self._assign(Line(knob, value, origin))
        if key not in _TEMPLATES and not _HARMLESS.fullmatch(key):
            self.remarks.append(f"`use {category} : {name}` is not modelled, and is left out here")
