"""negotop snapshot"""

from argparse import ArgumentParser
from pathlib import Path

from negotop.commands.options import PoolOptions, add_negotiator
from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.inputs.pools.save import save_snapshot
from negotop.output.progress import Progress, complain
from negotop.readable import count


class Options(PoolOptions, frozen=True, kw_only=True):
    folder: str
    no_history: bool


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="must not exist yet")
    parser.add_argument(
        "--pool", metavar="POOL", help="a collector or a restd (default: the local pool)"
    )
    parser.add_argument(
        "--no-history", action="store_true", help="do not save the last week's finished jobs"
    )
    add_negotiator(parser)


def run(options: Options) -> None:
    pools = Pools(options)
    if pools.is_saved:
        raise UsageError(
            f"{options.pool} is already saved; --pool must name a collector or a restd"
        )
    if not options.pool and not pools.local.installed:
        raise NegotopError("this machine has no HTCondor config; name the pool with --pool HOST")
    survey = pools.survey(grouped=False)
    survey.asks_machines = True
    with Progress() as progress:
        survey.progress = progress.say
        dumps, past, lacks = save_snapshot(survey, Path(options.folder), not options.no_history)
    for remark in (*dumps.remarks, *lacks):
        complain(remark)
    slots, jobs = count(len(dumps.slots), "slot"), count(len(dumps.jobs), "job")
    history = f", with {count(past, 'finished job')}" if past else ""
    print(f"Saved {slots} and {jobs} in {options.folder}{history}")
