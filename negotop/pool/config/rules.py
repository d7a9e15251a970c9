"""Reads job transforms and the job router's routes, which are written in one language.

Of each rule it keeps which jobs it is for, and the expressions that it gives them.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.model.versions import Version
from negotop.pool.config import macros
from negotop.pool.config.settings import Config

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)
_OWN_MACRO = re.compile(r"(?m)^\s*(\w+)\s*=\s*(.*)")
_STATEMENT = re.compile(r"\s*(\w+)\s*(.*)")
_ASSIGNMENT = re.compile(r"(\w+)[\s=]*(.*)")
_OLD_SYNTAX_REMOVED = Version(25, 8)
_UNIVERSES = {"vanilla": 5, "scheduler": 7, "grid": 9, "java": 10, "parallel": 11, "local": 12}


class Rule(NamedTuple):
    name: str
    condition: str  # its REQUIREMENTS
    # By lower-cased attribute. An expression has a gap where it takes something from the job.
    sets: dict[str, str]
    copies: set[str]  # the attributes that it fills from others of the job's
    universe: int | None = None  # a transform is for jobs of this one, and a route makes them


def rule_in(knob: str, name: str, config: Config) -> Rule | None:
    """None if the knob is empty or cannot be read."""
    text = _expanded(knob, config)
    if not text.startswith("["):
        return _from_statements(name, text) if text else None
    if config.version >= _OLD_SYNTAX_REMOVED:
        return None
    return next((rule._replace(name=name) for rule in old_rules_in(knob, config)), None)


def old_rules_in(knob: str, config: Config) -> list[Rule]:
    """In the old syntax, each rule is a ClassAd."""
    text = _COMMENT.sub(lambda found: found[1] or "", _expanded(knob, config))
    if not text or syntax.fault(text):
        return []
    library = classads.load()
    rules = []
    with suppress(library.ClassAdException, ValueError):
        for parsed in library.parseAds(text, library.ParserType.New):
            ad = {name.lower(): repr(parsed.lookup(name)) for name in parsed}
            rules.append(_from_an_ad(ad))
    return rules


def _expanded(knob: str, config: Config) -> str:
    """A macro of the rule's own goes before one of the config's."""
    text = config.written(knob.upper()) or ""
    own = {name.upper(): value for name, value in _OWN_MACRO.findall(text)}

    def look_up(name: str, has_a_default: bool) -> str | None:
        return own.get(name) or config.written(name)

    lines = []
    for line in text.splitlines():
        with suppress(macros.MacroError):  # a function that needs the job
            line = macros.expand(line, look_up)
        lines.append(line)
    return "\n".join(lines).strip()


def _from_an_ad(ad: classads.Ad) -> Rule:
    copied = (classads.string(ad, name) for name in ad if name.startswith("copy_"))
    return Rule(
        name=classads.string(ad, "name") or "",
        condition=ad.get("requirements", "true"),
        sets={name.removeprefix("set_"): ad[name] for name in ad if name.startswith("set_")},
        copies={name.lower() for name in copied if name},
    )


def _from_statements(name: str, text: str) -> Rule:
    """What stands between `if` and `endif` may not be applied, so it is left out."""
    rule = Rule(name, "true", {}, set())
    depth = 0
    for statement in filter(None, map(_STATEMENT.match, text.splitlines())):
        verb, rest = statement[1].lower(), statement[2].strip()
        if rest.startswith("="):  # a macro of its own
            continue
        if verb == "if":
            depth += 1
        elif verb == "endif":
            depth -= 1
        elif verb == "requirements":
            rule = rule._replace(condition=syntax.from_long_form(rest))
        elif verb == "universe":
            rule = rule._replace(universe=_universe(rest))
        elif verb in ("copy", "rename"):
            rule.copies.update(rest.lower().split()[-1:])
        elif verb in ("set", "evalset") and not depth:
            _add_assignment(rule, syntax.from_long_form(rest), is_evaluated=verb == "evalset")
    return rule


def _universe(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,2}", text) else _UNIVERSES.get(text.lower())


def _add_assignment(rule: Rule, assignment: str, is_evaluated: bool) -> None:
    """Rules build an expression up in steps, or put it together from strings."""
    found = _ASSIGNMENT.fullmatch(assignment)
    if not found:
        return
    attribute, expression = found[1].lower(), found[2]
    if is_evaluated:
        pieces = map(syntax.unquote, re.findall(_STRING, expression))
        expression = "".join(filter(None, pieces))
    earlier = rule.sets.get(attribute)
    rule.sets[attribute] = f"({earlier}) && ({expression})" if earlier else expression
