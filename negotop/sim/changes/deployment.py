"""How the value that a search found is made real."""

import shlex

from negotop.pool.config import knobs
from negotop.pool.config.settings import without_prefix
from negotop.readable import count, host, listing
from negotop.sim.changes.apply import MACHINES, account_of, kind_of, target_of
from negotop.sim.changes.knob_range import KnobRange
from negotop.sim.changes.machine_changes import machines_chosen
from negotop.sim.setup import Setup


def deployment(knob: KnobRange, value: float, setup: Setup) -> list[str]:
    """What to do, and then any line to copy."""
    kind, whom = kind_of(knob.name), target_of(knob.name)
    if kind == MACHINES:
        more = value - (knob.today or 0)
        which = f" (`{whom}`)" if whom else ""
        if more < 0:
            last = list(machines_chosen(setup.pool, whom))[int(more) :]
            return [f"To deploy it, take {listing(list(map(host, last)), 8)} out of the pool."]
        return [f"To deploy it, add {count(more, 'machine')} like those that the pool has{which}."]
    if kind:
        command = userprio_command(kind, account_of(setup, whom).name, knob.label(value))
        return ["To deploy it, run:", command]
    owner = _owner(without_prefix(knob.name.upper()))
    return [
        f"To deploy it, put this in the config of {owner}, and run condor_reconfig there:",
        f"{knob.name} = {knob.label(value)}",
    ]


def userprio_command(field: str, submitter: str, value: str) -> str:
    return f"condor_userprio -set{field} {shlex.quote(submitter)} {value}"


def _owner(knob: str) -> str:
    if knob in (*knobs.SHOWN_BY_A_SLOT, *knobs.OF_A_STARTD):
        return "every execute machine"
    if knob in knobs.OF_A_SCHEDD:
        return "every access point"
    if knob in knobs.OF_DEFRAG:
        return "the machine that runs condor_defrag"
    return "the central manager"
