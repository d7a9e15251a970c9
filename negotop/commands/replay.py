"""negotop replay"""

from argparse import ArgumentParser

from negotop.commands.inputs import Inputs
from negotop.commands.options import RecordOptions, add_companions, add_keep, add_record
from negotop.commands.screen import Session, session_on_inputs, show

Options = RecordOptions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="FILE", help="in any order; packed and pasted logs too"
    )
    add_companions(parser)
    add_record(parser)
    add_keep(parser)


def run(options: Options) -> None:
    show(session(options))


def session(options: Options) -> Session:
    return session_on_inputs(Inputs(options), options, follow=False)
