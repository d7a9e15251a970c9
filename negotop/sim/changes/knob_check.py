"""Tells a knob that the engine reads from one that it ignores, and both from a misspelling."""

from collections.abc import Iterable
from functools import cached_property

from negotop.classad.classads import Ad, string
from negotop.engine.concurrency import parse_limits
from negotop.errors import NegotopError, suggest
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config, without_prefix


class KnobCheck:
    def __init__(self, config: Config, jobs: Iterable[Ad]) -> None:
        self._config = config
        self._jobs = jobs
        self._groups = {name.lower(): name for name in config.names("GROUP_NAMES")}

    def is_modelled(self, knob: str, where: str) -> bool:
        """Raises if nothing could read it."""
        knob = without_prefix(knob)
        name = knob.upper()
        if name in knobs.DEFAULTS:
            return True
        for prefix in knobs.GROUP_PREFIXES:
            if name.startswith(prefix):
                self._require_group(knob, knob[len(prefix) :], where)
                return True
        if name in self._of_limits or name in self._macros:
            return True
        if name in knobs.ALL_UNMODELLED:
            return False
        near = suggest(
            knob, [*knobs.DEFAULTS, *knobs.ALL_UNMODELLED, *self._of_limits, *self.of_groups]
        )
        if knobs.is_limit(name):
            raise NegotopError(f"{where}: no job names this concurrency limit{near}")
        raise NegotopError(f"{where}: the engine has no such knob{near}")

    def is_read(self, knob: str) -> bool:
        """Whether the engine reads this very knob, which is upper-cased."""
        is_a_groups = knob.startswith(knobs.GROUP_PREFIXES)
        return knob in knobs.DEFAULTS or is_a_groups or knob in self._of_limits

    def _require_group(self, knob: str, group: str, where: str) -> None:
        if group.lower() not in self._groups:
            near = suggest(knob, [*knobs.DEFAULTS, *self.of_groups])
            raise NegotopError(f"{where}: {group} is not in GROUP_NAMES{near}")

    @cached_property
    def _macros(self) -> set[str]:
        config = self._config
        with_macros = (name for name, each in config.settings.items() if "$" in each.text)
        return {
            each.name for name in with_macros for each in config.references(name) if each.is_known
        }

    @cached_property
    def of_groups(self) -> list[str]:
        return [prefix + name for prefix in knobs.GROUP_PREFIXES for name in self._groups.values()]

    @cached_property
    def _of_limits(self) -> set[str]:
        """The knobs that set the concurrency limits which the jobs name."""
        names = set()
        for job in self._jobs:
            for limit, _ in parse_limits(string(job, "concurrencylimits") or ""):
                names.add(f"{limit}_LIMIT".upper())
                family = limit.rpartition(".")[0]
                if family:
                    names.add(knobs.LIMIT_SET_PREFIX + family.upper())
        return names
