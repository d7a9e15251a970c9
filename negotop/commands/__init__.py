"""Wires sources to outputs, one module to each kind of command."""

import gc
from argparse import Namespace


def run(arguments: Namespace) -> None:
    # Cycles and ads are millions of small objects that form no loops, so frequent collection only costs time.
    gc.set_threshold(200_000, 20, 100)
    if arguments.verb in ("tail", "replay"):
        from negotop.commands.watch import watch as command
    elif arguments.verb == "sim":
        from negotop.commands.sim import sim as command
    elif arguments.verb == "report":
        from negotop.commands.report import report as command
    elif arguments.verb == "why":
        from negotop.commands.why import why as command
    else:
        from negotop.commands.snapshot import snapshot as command
    command(arguments)
