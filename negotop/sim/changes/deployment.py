"""How the value that a search found is made real."""

import shlex

from negotop.pool.config import knobs
from negotop.pool.config.settings import without_prefix
from negotop.readable import count, host, listing, short
from negotop.sim.changes.apply import (
    MACHINES,
    MOVE,
    REQUEST,
    account_of,
    apply_changes,
    kind_of,
    requester,
    target_of,
)
from negotop.sim.changes.knob_range import KnobRange
from negotop.sim.changes.machine_changes import machines_chosen
from negotop.sim.changes.quota_moves import excess_beside, knobs_of_a_move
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
        which += f", but with {knob.shape}" if knob.shape else ""
        return [f"To deploy it, add {count(more, 'machine')} like those that the pool has{which}."]
    if kind == REQUEST:
        submitter, resource = requester(setup, knob.name)
        line = f"request_{resource} = {knob.label(value)}"
        return [f"To deploy it, ask {short(submitter)} to put this in the submit files:", line]
    if kind == MOVE:
        return _in_a_config(knobs_of_a_move(setup.pool, whom, value), knob.change(value), setup)
    if kind:
        command = userprio_command(kind, account_of(setup, whom).name, knob.label(value))
        return ["To deploy it, run:", command]
    return _in_a_config({knob.name: knob.label(value)}, knob.change(value), setup)


def _in_a_config(values: dict[str, str], change: str, setup: Setup) -> list[str]:
    knob = without_prefix(next(iter(values)).upper())
    excess = excess_beside(knob, apply_changes(setup, [change]).pool)
    if excess:
        return [
            f"That is no setting to use as it stands: {excess}. So no group would get the quota "
            "that is written for it. `--try move:GROUP_A:GROUP_B=LOW..HIGH` keeps the sum as it is."
        ]
    return [
        f"To deploy it, put this in the config of {_owner(knob)}, and run condor_reconfig there:",
        *(f"{name} = {value}" for name, value in values.items()),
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
