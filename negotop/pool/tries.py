"""What a job's own ad says of its earlier tries."""

from typing import NamedTuple

from negotop.classad.classads import Ad, flag, number, optional_number, string
from negotop.model.hold_codes import BY_A_POLICY, NO_FAULT, OVER_ITS_TIME

_MOST_RECOUNTS = 2


class Tries(NamedTuple):
    tries: int  # it was given a slot
    starts: int  # its program began
    holds: int
    exits: int  # its program ended, and it went back to the queue
    exit_code: int | None  # of the last of those
    exit_signal: int | None
    hold_code: int
    hold_reason: str | None
    vacate_code: int
    vacate_reason: str | None
    last_slot: str | None

    @property
    def failures(self) -> int:
        """An eviction is none, nor is a hold that a person asked for."""
        holds = 0 if self.hold_code in NO_FAULT else min(self.holds, self.tries)
        exits = self.exits if self.exit_code or self.exit_signal else 0
        return max(self.tries - self.starts, holds, exits)


def times_held(counted: int, tries: int, code: int) -> int:
    """The fewest holds that NumHolds can mean.

    While a job that a policy or a time limit has held is stopping, its shadow may count that
    hold twice more.
    """
    if code not in (*BY_A_POLICY, *OVER_ITS_TIME):
        return counted
    return max(min(counted, tries), counted - _MOST_RECOUNTS * tries)


def tries_of(job: Ad) -> Tries | None:
    """None if it has been neither tried nor held."""
    if job.get("numshadowstarts", "0") == job.get("numholds", "0") == "0":
        return None
    tries = int(number(job, "numshadowstarts"))
    by_signal = flag(job, "exitbysignal")
    ending = optional_number(job, "exitsignal" if by_signal else "exitcode")
    last_exit = None if ending is None else int(ending)
    hold_code = int(number(job, "lastholdreasoncode"))
    return Tries(
        tries=tries,
        starts=int(number(job, "numjobstarts", tries)),
        holds=times_held(int(number(job, "numholds")), tries, hold_code),
        exits=int(number(job, "numjobcompletions")),
        exit_code=None if by_signal else last_exit,
        exit_signal=last_exit if by_signal else None,
        hold_code=hold_code,
        hold_reason=string(job, "lastholdreason"),
        vacate_code=int(number(job, "vacatereasoncode")),
        vacate_reason=string(job, "vacatereason"),
        last_slot=string(job, "lastremotehost"),
    )
