"""negotop snapshot"""

from argparse import ArgumentParser
from pathlib import Path

from negotop.commands.options import PoolOptions, add_negotiator
from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.inputs.pools.save import save_snapshot
from negotop.output.progress import Progress, complain
from negotop.words import count


class Options(PoolOptions, frozen=True, kw_only=True):
    folder: str


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="must not exist yet")
    parser.add_argument(
        "--pool", metavar="POOL", help="a collector or a restd (default: the local pool)"
    )
    add_negotiator(parser)


def run(options: Options) -> None:
    pools = Pools(options)
    if pools.folder:
        raise UsageError(
            f"{options.pool} is already a snapshot; --pool must name a collector or a restd"
        )
    if not options.pool and not pools.local.installed:
        raise NegotopError("this machine has no HTCondor config; name the pool with --pool HOST")
    survey = pools.survey(grouped=False)
    with Progress() as progress:
        survey.progress = progress.say
        dumps = save_snapshot(survey, Path(options.folder))
    for remark in dumps.remarks:
        complain(remark)
    slots, jobs = count(len(dumps.slots), "slot"), count(len(dumps.jobs), "job")
    print(f"Saved {slots} and {jobs} in {options.folder}")
