"""What the NAME of `negotop why` stands for."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import NamedTuple

from negotop.errors import NegotopError
from negotop.model.names import cluster_of
from negotop.readable import host, listing, short, user

_JOB = re.compile(r"(?:(\S+?)#)?(\d{1,18})(?:\.(\d{1,18}))?(?:#\d+)?", re.ASCII)
_SLOT = re.compile(r"slot[\d_]+@")


class JobName(NamedTuple):
    schedd: str | None
    cluster: int
    proc: int | None  # None for the whole cluster

    @classmethod
    def parse(cls, name: str) -> "JobName | None":
        """A GlobalJobId will do too."""
        found = _JOB.fullmatch(name)
        if not found:
            return None
        return cls(found[1], int(found[2]), int(found[3]) if found[3] else None)

    @property
    def id(self) -> str:
        return str(self.cluster) if self.proc is None else f"{self.cluster}.{self.proc}"

    @property
    def title(self) -> str:
        return f"Cluster {self.id}" if self.proc is None else f"Job {self.id}"

    @property
    def constraint(self) -> str:
        test = f"ClusterId == {self.cluster}"
        return test if self.proc is None else f"{test} && ProcId == {self.proc}"

    def covers(self, job_id: str) -> bool:
        return self.id in (job_id, cluster_of(job_id))

    def may_be_on(self, schedd: str) -> bool:
        """ap2 stands for ap2.example.org, and for ap2@example.org."""
        if not self.schedd:
            return True
        whole = schedd.lower()
        return self.schedd.lower() in (whole, whole.partition("@")[0], whole.partition(".")[0])


class Names(NamedTuple):
    groups: Collection[str]
    submitters: Collection[str]
    machines: Collection[str]

    def meant_by(self, name: str) -> list[str]:
        """A whole name beats a part of one, and a group beats its members.

        One user in several groups is several submitters, and all of them are meant.
        """
        wanted = name.lower()
        machine = wanted.partition("@")[2] if _SLOT.match(wanted) else wanted
        exact: list[tuple[Collection[str], Callable[[str], str], str]] = [
            ([*self.groups, *self.submitters], str, wanted),
            (self.groups, _last_part, wanted),
            (self.submitters, user, wanted),
            (self.submitters, short, wanted),
            (self.machines, str, machine),
            (self.machines, _host, machine),
        ]
        for names, spell, word in exact:
            found = sorted(each for each in names if spell(each.lower()) == word)
            if found:
                return found
        return self._by_a_part(name)

    def _by_a_part(self, name: str) -> list[str]:
        people = [each for each in (*self.groups, *self.submitters) if name.lower() in each.lower()]
        inside = tuple(f"{each}." for each in people if each in self.groups)
        found = [each for each in people if not each.startswith(inside)]
        found = found or [each for each in self.machines if name.lower() in each.lower()]
        if len(found) > 1:
            choices = listing(sorted(found), 6).replace(" and ", " or ")
            raise NegotopError(f"{name} could be {choices}; give more of the name")
        return found

    def near(self, name: str) -> list[str]:
        spelt = {_host(each): each for each in self.machines}
        for each in (*self.submitters, *self.groups):
            spelt |= {short(each): each, user(each): each}
        return list(dict.fromkeys(spelt[form] for form in get_close_matches(name, spelt, n=3)))


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _host(machine: str) -> str:
    return host(machine.rpartition("@")[2])
