"""Collects what one cycle's log says about accounting groups."""

import re
from typing import Any

from msgspec.structs import replace

from negotop.log.messages import NUMBER
from negotop.model.names import ROOT
from negotop.model.observed import Group
from negotop.readable import squeeze


class GroupLines:
    """Each public method takes the groups of the message of the same name in `messages.WITHIN`."""

    def __init__(self) -> None:
        self.raw_line = ""  # the message being handled
        self._groups: dict[str, Group] = {}
        self._round = 1

    @property
    def line(self) -> str:
        return squeeze(self.raw_line)

    def groups(self) -> tuple[Group, ...]:
        return tuple(sorted(self._groups.values(), key=_root_then_by_depth))

    def group_row(self, name: str, quota: str, configured: str, *rest: str) -> None:
        static, surplus, regroup, usage, requested, submitters = rest
        # The daemon also calls a static quota "dynamic" and rescaled when it is only its siblings
        # that are.
        misreported = static == "Y" and self._group(name).static is False
        self._note(
            name,
            quota=float(quota),
            configured=float(configured),
            static=static == "Y",
            accepts_surplus=surplus == "Y",
            autoregroup=regroup == "Y",
            usage=float(usage),
            requested=float(requested),
            submitters=int(submitters),
            rescaled=None if misreported else self._group(name).rescaled,
        )

    def old_group_row(
        self, name: str, configured: str, static: str, surplus: str, *amounts: str
    ) -> None:
        quota, requested, usage = map(float, amounts)
        self._note(
            name,
            configured=float(configured),
            static=static == "1",
            accepts_surplus=surplus == "1",
            quota=quota,
            requested=requested,
            usage=usage,
        )

    def rescaled(self, kind: str, name: str, before: str, after: str) -> None:
        self._note(name, configured=float(before), rescaled=float(after), static=kind == "static")

    def round(self, number: str) -> None:
        self._round = int(number)

    def allocation(self, name: str, quota: str, requested: str, allocated: str) -> None:
        if self._round == 1:
            self._note(
                name, quota=float(quota), requested=float(requested), allocated=float(allocated)
            )

    def round_usage(self, name: str, usage: str) -> None:
        group = self._group(name)
        self._groups[group.name] = replace(group, final_usage=float(usage))

    def group_unserved(self, name: str) -> None:
        if self._round == 1 and not self._group(name).passed_over:
            self._note(name, passed_over=True, allocated=0.0)

    def group_full(self, name: str, figures: str) -> None:
        known = {key: float(value) for key, value in re.findall(rf"(\w+)={NUMBER}\)", figures)}
        self._note(name, final_usage=known.get("usage"))
        if (
            self._round == 1
        ):  # later rounds cut an allocation down to the usage, which says nothing of the quota
            group = self._group(name)
            allocated = known.get("allocation", group.allocated)
            self._groups[group.name] = replace(group, halted=True, allocated=allocated)

    def group_halted(self, name: str, cap: str) -> None:
        known = self._group(name).cap
        # A round-robin step halts a pass too, so only the pass with the highest cap counts.
        if known is None or float(cap) > known - 1:
            self._note(name, halted=True, cap=known or float(cap))

    def begin(self, name: str, cap: str | None) -> str:
        """Note the start of a group's pass, and return the group's name."""
        group = self._group(name)
        if cap is None:
            self._note(name, passed_over=False)
        elif group.cap is None or float(cap) > group.cap:
            self._note(name, cap=float(cap), halted=False, passed_over=False)
        return group.name

    def _group(self, name: str) -> Group:
        name = ROOT if name == "*none*" else name
        return self._groups.get(name) or Group(name=name)

    def _note(self, name: str, **changes: Any) -> None:
        group = self._group(name)
        evidence = (*group.evidence[:7], self.line)
        self._groups[group.name] = replace(group, evidence=evidence, **changes)


def _root_then_by_depth(group: Group) -> tuple[bool, int, str]:
    return group.name != ROOT, group.name.count("."), group.name.lower()
