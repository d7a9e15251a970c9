"""The command line. It imports nothing heavy until it knows what is wanted."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from negotop import __version__
from negotop.errors import NegotopError, UsageError, suggest
from negotop.words import printable

VERBS = ("tail", "replay", "sim", "report", "why", "snapshot")
_EXAMPLES = """\
examples:
  negotop                                  this machine's pool, or a demo if it has none
  negotop NegotiatorLog --record night.negotop
  negotop replay night.negotop
  negotop report NegotiatorLog* --since 22:00
  negotop why alice NegotiatorLog
  negotop why 1234.0 --pool cm.example.org
  negotop snapshot pool
  negotop sim pool --cycles 1 --set GROUP_ACCEPT_SURPLUS=true
  ssh cm tail -n 20000 -F /var/log/condor/NegotiatorLog | negotop -

`negotop LOG...` is short for `negotop tail LOG...`. `negotop COMMAND --help` gives a command's options.
A POOL is a snapshot folder, a collector's HOST[:PORT], or the URL of an htcondor-restd."""
_SIM_NOTES = """\
scenarios: demo, fair-share, oversubscribed, preemption, cycle-delay, claim-reuse, parallel-starved

changes:
  --set GROUP_QUOTA_DYNAMIC_group_bio=0.4    any knob
  --set factor:alice=100                     also floor:NAME and ceiling:NAME
  --set machines=+20                         or -20, or the number wanted"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _positive(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _parsers() -> tuple[_Parser, dict[str, argparse.ArgumentParser]]:
    plain = argparse.RawDescriptionHelpFormatter
    about = "Watch HTCondor negotiate, and learn why jobs sit idle."
    parser = _Parser(prog="negotop", description=about, epilog=_EXAMPLES, formatter_class=plain)
    parser.add_argument("--version", action="version", version=f"negotop {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", title="commands")

    def verb(name: str, purpose: str, notes: str | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=notes, formatter_class=plain)
        command.set_defaults(verb=name, pool=None, no_pool=False, events=None, record=None)
        command.add_argument("--negotiator", metavar="NAME", help="which negotiator, in a pool that has several")
        return command

    tail = verb("tail", "follow a log in the dashboard (the default)")
    tail.add_argument("inputs", nargs="*", metavar="LOG", help="paths, URLs, or - for standard input")
    replay = verb("replay", "play a recording or finished logs in the dashboard")
    replay.add_argument("inputs", nargs="+", metavar="FILE", help="in any order; gzipped and pasted logs too")
    sim = verb("sim", "run the negotiation engine on a pool or a scenario, and ask what if", _SIM_NOTES)
    sim.add_argument("target", nargs="?", default="demo", metavar="POOL|SCENARIO", help="default: demo")
    sim.add_argument("--set", action="append", default=[], metavar="CHANGE", help="what if; may be repeated")
    sim.add_argument("--cycles", type=_positive, metavar="N", help="run N cycles without the dashboard")
    sim.add_argument("--runtime", metavar="TIME", help="how long a snapshot's jobs are taken to run (default: 1h)")
    sim.add_argument("--seed", type=int, metavar="N", help="other random run times")
    report = verb("report", "print the findings and a summary")
    report.add_argument("inputs", nargs="*", metavar="INPUT", help="logs or recordings (default: the local log)")
    report.add_argument("--follow", action="store_true", help="keep going as the log grows")
    for edge in ("since", "until"):
        report.add_argument(
            f"--{edge}", metavar="TIME", help="such as '2026-12-31 03:15', 03:15, or 2h for two hours ago"
        )
    why = verb("why", "tell the story of one submitter, group or job")
    why.add_argument("name", metavar="NAME", help="a unique part of a name, or a job id")
    why.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="logs, recordings or a snapshot (default: the local log)"
    )
    snapshot = verb("snapshot", "save a pool's state, for sim and --pool")
    snapshot.add_argument("folder", metavar="DIR", help="must not exist yet")
    snapshot.add_argument("--pool", metavar="POOL", help="a collector or a restd (default: the local pool)")

    for command in (tail, replay, report, why):
        pools = command.add_mutually_exclusive_group()
        pools.add_argument("--pool", metavar="POOL", help="add what this pool knows to the log")
        pools.add_argument("--no-pool", action="store_true", help="do not ask the local pool")
        command.add_argument("--events", metavar="FILE", help="a job event log, to show starts beside matches")
    for command in (tail, replay, report, sim):
        command.add_argument("--record", metavar="FILE", help="keep the cycles in a recording, or continue one")
    for command in (report, sim):
        command.add_argument("--json", action="store_true", help="print each cycle as a line of JSON")
    return parser, dict(commands.choices)


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parsers()
    first = words[0] if words else ""
    if first in ("-h", "--help", "--version"):
        parser.parse_args(words[:1])
    if first in VERBS:
        return commands[first].parse_intermixed_args(words[1:])
    if first.isalpha() and not os.path.lexists(first) and (near := suggest(first, VERBS)):
        raise UsageError(f"there is no command or file {first}{near}")
    return commands["tail"].parse_intermixed_args(words)


def _terminate(signum: int, _: object) -> NoReturn:
    raise SystemExit(128 + signum)


def main(words: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parse(sys.argv[1:] if words is None else words)
        from negotop import commands

        commands.run(arguments)
        sys.stdout.flush()
        return 0
    except BrokenPipeError:  # the reader has had enough
        _discard_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except NegotopError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _discard_output()
        return _fail(f"{error.filename or 'the output'}: {error.strerror or error}", 1)
    except MemoryError:
        return _fail("out of memory", 1)
    except Exception as error:
        if os.environ.get("NEGOTOP_DEBUG"):
            raise
        return _fail(f"a bug in negotop ({type(error).__name__}: {error}); NEGOTOP_DEBUG=1 shows where", 1)


def _discard_output() -> None:
    """Otherwise Python tries to write it again as it exits, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> int:
    print(f"negotop: {printable(message)}", file=sys.stderr)
    return status
