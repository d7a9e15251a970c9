"""negotop why"""

import sys
import time
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from threading import Event

from negotop.commands.inputs import Inputs
from negotop.commands.report import cycles_of
from negotop.errors import NegotopError
from negotop.explain.explainer import explain
from negotop.explain.story import Memory
from negotop.inputs.pools.accounts import Accounts
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.pools.source import FixedPool
from negotop.inputs.pools.without_log import cycle_from
from negotop.model import Cycle
from negotop.output.progress import Progress
from negotop.output.why import Inquiry, job_id
from negotop.pipeline.simulation import simulate
from negotop.pool.analysis import Analyst
from negotop.pool.state import Pool
from negotop.sim.timeline import Setup
from negotop.words import printable


def why(arguments: Namespace) -> None:
    inputs = Inputs(arguments)
    folder = Path(inputs.named[0]) if len(inputs.named) == 1 and Path(inputs.named[0]).is_dir() else None
    folder = folder or (None if inputs.logs else inputs.pool_folder)
    pool = load_snapshot(folder) if folder else _pool(inputs, arguments)
    source = FixedPool(pool) if pool else None
    analyst = source.analyst if source else None
    cycles: Iterable[Cycle]
    if pool and folder:
        cycles = simulate(Setup(pool), 1)
    elif pool and not inputs.logs:
        cycles = _from_the_collector(inputs, arguments.pool, analyst)
    else:
        cycles = cycles_of(inputs.updates(Event(), source, follow=False), Progress())
    print(*Inquiry(arguments.name, analyst).answer(cycles), sep="\n")
    for remark in pool.remarks if pool else ():
        print(f"negotop: {printable(remark)}", file=sys.stderr)


def _pool(inputs: Inputs, arguments: Namespace) -> Pool | None:
    if not inputs.asks_pool:
        return None
    job = job_id(arguments.name.strip())
    try:
        return inputs.pool_now(also=job and f"ClusterId == {job.partition('.')[0]}")
    except NegotopError as error:
        if arguments.pool or not inputs.logs:
            raise
        print(f"negotop: {printable(str(error))}; going by the log alone", file=sys.stderr)
        return None


def _from_the_collector(inputs: Inputs, name: str | None, analyst: Analyst | None) -> list[Cycle]:
    reading, figures = Accounts(inputs.survey(name, grouped=True)).read({})
    return [explain(cycle_from(reading, figures, time.time()), Memory(), analyst)[0]] if reading else []
