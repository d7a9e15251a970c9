"""negotop snapshot"""

import sys
from argparse import Namespace
from pathlib import Path

from negotop.commands.inputs import Inputs
from negotop.errors import NegotopError, UsageError
from negotop.inputs.pools.save import save_snapshot
from negotop.output.progress import Progress
from negotop.words import count, printable


def snapshot(arguments: Namespace) -> None:
    inputs = Inputs(arguments)
    if inputs.pool_folder:
        raise UsageError(f"{arguments.pool} is already a snapshot; --pool must name a collector or a restd")
    if not inputs.asks_pool:
        raise NegotopError("this machine has no HTCondor config; name the pool with --pool HOST")
    survey, progress = inputs.survey(arguments.pool, grouped=False), Progress()
    survey.progress = progress.say
    try:
        dumps = save_snapshot(survey, Path(arguments.folder))
    finally:
        progress.clear()
    for missing in dumps.missing:
        print(f"negotop: {printable(missing)}", file=sys.stderr)
    print(f"Saved {count(len(dumps.slots), 'slot')} and {count(len(dumps.jobs), 'idle job')} in {arguments.folder}")
