"""The command line. It imports nothing heavy until it knows what is wanted."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from negotop import __version__, limits
from negotop.errors import NegotopError, UsageError, suggest
from negotop.output.progress import complain

COMMANDS = {
    "tail": "follow a log in the dashboard (the default)",
    "replay": "play a recording or finished logs in the dashboard",
    "sim": "run or replay a pool in the negotiation engine, and ask what if",
    "report": "print the findings and a summary",
    "why": "say why a job, submitter or group waits, or a machine is idle",
    "when": "say when waiting jobs should start",
    "usage": "show who got what over a period, against what was due",
    "snapshot": "save a pool's state, for sim and --pool",
    "serve": "follow and record with no screen, and serve metrics for Prometheus",
    "check": "give one line and an exit status, as Nagios and Icinga expect",
}
_EXAMPLES = """\
examples:
  negotop                                  this machine's pool, or a demo if it has none
  negotop NegotiatorLog --record night.negotop
  negotop replay night.negotop
  negotop report NegotiatorLog* --since 22:00
  negotop why                              your own jobs, on an access point
  negotop why alice NegotiatorLog
  negotop why 1234.0 --pool cm.example.org
  negotop when 1234.0
  negotop usage --since 7d --by day
  negotop snapshot pool
  negotop sim pool --since 7d --set GROUP_ACCEPT_SURPLUS=true
  negotop serve --record pool.negotop --keep 90d
  negotop check
  ssh cm tail -n 20000 -F /var/log/condor/NegotiatorLog | negotop -

`negotop LOG...` is short for `negotop tail LOG...`.
`negotop COMMAND --help` gives a command's options.
A POOL is a snapshot folder, a collector's HOST[:PORT], or the URL of an htcondor-restd."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _add_version(parser: _Parser) -> None:
    parser.add_argument("-V", "--version", action="version", version=f"negotop {__version__}")


def _overview(with_arguments: bool = False) -> _Parser:
    """`with_arguments` imports every command, which is slow."""
    parser = _Parser(
        prog="negotop",
        description="Watch HTCondor negotiate, and learn why jobs sit idle.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_version(parser)
    parser.add_argument(
        "--completion", choices=["bash", "zsh"], help="print a script for that shell's Tab key"
    )
    commands = parser.add_subparsers(metavar="COMMAND", title="commands")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if with_arguments:
            _module_of(name).configure(command)
    if with_arguments:
        _module_of("tail").configure(parser)
    return parser


def _module_of(command: str) -> ModuleType:
    return import_module(f"negotop.commands.{command}")


def _print_completion(words: Sequence[str]) -> NoReturn:
    from negotop.commands.completion import completion_script

    shell = _overview().parse_args(words).completion
    print(completion_script(_overview(with_arguments=True), shell), flush=True)
    raise SystemExit


def parse(words: Sequence[str]) -> tuple[ModuleType, Any]:
    """The command's module, and its `Options`."""
    name, rest = _command_in(words)
    command = _module_of(name)
    parser = _Parser(
        prog=f"negotop {name}",
        description=COMMANDS[name],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_version(parser)
    command.configure(parser)
    return command, command.Options(**vars(parser.parse_intermixed_args(rest)))


def _command_in(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    first = words[0] if words else ""
    if first in ("-h", "--help", "-V", "--version"):
        _overview().parse_args([first])
    if first.partition("=")[0] == "--completion":
        _print_completion(words)
    if first in COMMANDS:
        return first, words[1:]
    near = suggest(first, COMMANDS)
    if near and first.isalpha() and not os.path.lexists(first):
        raise UsageError(f"there is no command or file {first}{near}")
    return "tail", words


def _terminate(signum: int, _: object) -> NoReturn:
    raise SystemExit(128 + signum)


def main(words: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, _terminate)
    gc.set_threshold(limits.YOUNG_OBJECTS)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start one for each core, to no use
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if words is None else words
    fail = _fail_as_a_plugin if words and words[0] == "check" else _fail
    try:
        command, options = parse(words)
        command.run(options)
        if not gc.isenabled():  # it left little garbage, which Python would search for as it exits
            atexit.register(gc.freeze)
        sys.stdout.flush()
        return 0
    except BrokenPipeError:  # the reader has had enough
        _end_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except NegotopError as error:
        return fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        reason = error.strerror or str(error)
        status = fail(f"{error.filename}: {reason}" if error.filename else reason, 1)
        _end_output()
        return status
    except MemoryError:
        return fail("out of memory", 1)
    except Exception as error:
        if os.environ.get("NEGOTOP_DEBUG"):
            raise
        return fail(
            f"a bug in negotop ({type(error).__name__}: {error}); NEGOTOP_DEBUG=1 shows where", 1
        )


def _end_output() -> None:
    """Python would try again to write what cannot be written as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> int:
    complain(message)
    return status


def _fail_as_a_plugin(message: str, _: int) -> int:
    """Monitoring reads standard output alone, and would take 1 and 2 for verdicts on the pool."""
    from negotop.output.plugin import PluginStatus, unknown_line

    with suppress(OSError):
        print(unknown_line(message))
    return PluginStatus.UNKNOWN
