"""negotop tail, which is also what no command means."""

from argparse import ArgumentParser
from functools import cache

from negotop.commands.inputs import Inputs
from negotop.commands.options import RecordOptions, add_companions, add_keep, add_record
from negotop.commands.recording import recorder_for
from negotop.commands.screen import Session, session_on_inputs, show
from negotop.errors import NegotopError
from negotop.inputs.pools.local import login_name

Options = RecordOptions
_ADMINS = ("root", "condor")
_NO_CONDOR = "This machine has no HTCondor, so this is a demo."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="LOG", help="paths, URLs, or - for standard input"
    )
    add_companions(parser)
    add_record(parser)
    add_keep(parser)


def run(options: Options) -> None:
    show(session(options))


def session(options: Options) -> Session:
    inputs = Inputs(options)
    if not inputs.named and not options.pool and not inputs.pools.local.installed:
        return _demo(options)
    if not inputs.logs and inputs.pools.is_saved:
        raise NegotopError(
            f"there is no log to add the snapshot to; `negotop sim {options.pool}` runs it"
        )
    following = session_on_inputs(inputs, options, follow=True)
    following.opens_on_own_jobs = _is_a_researcher(inputs, options)
    return following


def _is_a_researcher(inputs: Inputs, options: Options) -> bool:
    """An ordinary user who names nothing, on a machine that has no negotiator's log."""
    names_nothing = not (inputs.named or options.pool or options.negotiator or options.record)
    return names_nothing and not inputs.logs and login_name() not in _ADMINS


def _demo(options: Options) -> Session:
    from negotop.commands.sim import session_on
    from negotop.inputs.setups import shipped_setup
    from negotop.pipeline.sources.simulated import OpenRun

    try:
        demo = OpenRun("demo", lambda: cache(lambda _: shipped_setup("demo")), about=_NO_CONDOR)
    except NegotopError as error:
        raise NegotopError(f"there is no HTCondor here, and for the demo {error}") from None
    return session_on(demo, recorder_for(options.record, "sim demo", options.keep))
