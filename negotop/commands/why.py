"""negotop why"""

from argparse import ArgumentParser
from pathlib import Path

from negotop.commands.commentary import Commentary
from negotop.commands.inputs import Inputs
from negotop.commands.options import InputOptions, add_companions
from negotop.errors import NegotopError
from negotop.explain.inquiry import inquiry_into
from negotop.explain.sightings import job_id
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.pools.source import FixedPool
from negotop.model.codes import Origin
from negotop.model.concluded import Explained
from negotop.output.layout import notes
from negotop.output.progress import Progress, complain
from negotop.output.why import answer_lines
from negotop.pipeline.messages import Source
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.collector import OneReading
from negotop.pipeline.sources.simulated import CountedRun
from negotop.pool.caveats import caveats
from negotop.pool.state import Pool
from negotop.sim.timeline import Setup


class Options(InputOptions, frozen=True, kw_only=True):
    name: str


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a unique part of a name, or a job id")
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="logs, recordings or a snapshot (default: the local log)",
    )
    add_companions(parser)


def run(options: Options) -> None:
    inputs = Inputs(options)
    snapshot = _lone_snapshot(inputs)
    pool = load_snapshot(snapshot, options.negotiator) if snapshot else _pool(inputs, options)
    fixed = FixedPool(pool) if pool else None
    analyst = fixed.analyst if fixed else None
    source: Source
    if pool and snapshot:
        source = CountedRun(Setup(pool), 1)
    elif analyst and not inputs.logs:
        source = OneReading(inputs.pools.survey(grouped=True), analyst)
    else:
        source = inputs.source(fixed, follow=False)

    inquiry = inquiry_into(options.name, analyst)
    remarks = [*pool.remarks, *caveats(pool)] if pool else []

    def take(explained: Explained) -> None:
        inquiry.add(explained)
        if explained.cycle.origin is Origin.ENGINE:
            remarks[:] = explained.cycle.remarks

    with Progress() as progress:
        Route(source, [Commentary(progress), each_cycle(take)]).run()
    print(*answer_lines(inquiry.answers()), *notes(remarks), sep="\n")


def _lone_snapshot(inputs: Inputs) -> Path | None:
    """A snapshot that has no log beside it, and so is simulated."""
    if len(inputs.named) == 1 and Path(inputs.named[0]).is_dir():
        return Path(inputs.named[0])
    return None if inputs.logs else inputs.pools.folder


def _pool(inputs: Inputs, options: Options) -> Pool | None:
    if not inputs.asks_pool:
        return None
    try:
        return inputs.pools.now(job=job_id(options.name))
    except NegotopError as error:
        if options.pool or not inputs.logs:
            raise
        complain(f"{error}; going by the log alone")
        return None
