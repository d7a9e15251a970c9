"""What was changed in a pool, and the little of a pool that shows it."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from negotop.model.record import Record


class ChangeKind(StrEnum):
    KNOB = "knob"
    ACCOUNT = "account"
    MACHINES_JOINED = "machines-joined"
    MACHINES_LEFT = "machines-left"
    MACHINE_POLICY = "machine-policy"
    DAEMON = "daemon"


class Change(Record, frozen=True, kw_only=True):
    kind: ChangeKind
    subjects: tuple[str, ...]  # one, unless they are machines that all changed alike
    what: str = ""  # of the subject, such as START or its ceiling; for a knob, whose it is
    before: str | None = None  # None is unset
    after: str | None = None

    @property
    def subject(self) -> str:
        return ", ".join(self.subjects)


DatedChanges = Sequence[tuple[datetime | None, Sequence[Change]]]  # by the start of their cycle


class Daemon(Record, frozen=True, array_like=True):
    started: int | None
    version: str | None
    answers: bool = True


class MachineOutline(Record, frozen=True, array_like=True):
    cores: float
    is_a_pilot: bool
    startd: Daemon
    policy: dict[str, dict[str, str]]  # by slot and attribute; none while a drain hides it


class Outline(Record, frozen=True, kw_only=True):
    """What a survey could not learn is missing from it."""

    taken: float
    knobs: dict[str, dict[str, str]]  # by daemon
    accounts: dict[str, dict[str, str]]  # by submitter: its factor, floor and ceiling
    has_every_account: bool = False
    machines: dict[str, MachineOutline]
    daemons: dict[str, Daemon]  # by kind and name, such as "schedd ap1"


NEGOTIATOR = "the negotiator"  # among the `knobs`
FACTOR = "priority factor"
# What became of a daemon.
RESTART, VERSION, SILENCE = "restart", "version", "silence"
ANSWERING, SILENT = "answering", "silent"
