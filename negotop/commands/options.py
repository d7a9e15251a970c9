"""The options that several commands share."""

from argparse import ArgumentParser

from msgspec import Struct


class PoolOptions(Struct, frozen=True, kw_only=True):
    pool: str | None = None
    negotiator: str | None = None


class InputOptions(PoolOptions, frozen=True, kw_only=True):
    inputs: list[str]
    no_pool: bool
    events: str | None


class RecordOptions(InputOptions, frozen=True, kw_only=True):
    record: str | None
    keep: str | None


def add_negotiator(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--negotiator", metavar="NAME", help="which negotiator, in a pool that has several"
    )


def add_companions(parser: ArgumentParser) -> None:
    """What may be read beside a log."""
    add_negotiator(parser)
    pools = parser.add_mutually_exclusive_group()
    pools.add_argument("--pool", metavar="POOL", help="add what this pool knows to the log")
    pools.add_argument("--no-pool", action="store_true", help="do not ask the local pool")
    parser.add_argument(
        "--events", metavar="FILE", help="a job event log, to show starts beside matches"
    )


def add_period(parser: ArgumentParser) -> None:
    times = "such as '2026-12-31 03:15', 03:15, or 2h for two hours ago"
    parser.add_argument("--since", metavar="TIME", help=times)
    parser.add_argument("--until", metavar="TIME", help=times)


def add_record(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--record", metavar="FILE", help="keep the cycles in a recording, or continue one"
    )


def add_keep(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        metavar="PERIOD",
        help="such as 90d: older cycles keep only their totals (default: drop nothing)",
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print each cycle as a line of JSON")


def add_changes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="changes",
        metavar="CHANGE",
        help="what if; may be repeated",
    )
    parser.add_argument(
        "--config",
        action="append",
        type="config={}".format,
        dest="changes",
        metavar="FILE",
        help="what if this config file were deployed; may be repeated",
    )


def add_all(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", dest="in_full", help="show every row, not those that matter"
    )
