"""The option that undoes the shortening of long output."""

from argparse import ArgumentParser


def add_all(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", dest="in_full", help="show every row, not those that matter"
    )
