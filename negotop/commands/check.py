"""negotop check"""

import signal
from argparse import ArgumentParser
from threading import Timer
from typing import NoReturn

from msgspec.structs import replace

from negotop import limits
from negotop.commands.inputs import Inputs, with_the_services_recording
from negotop.commands.options import InputOptions, add_companions
from negotop.errors import NegotopError, UsageError
from negotop.inputs.opening import Reach
from negotop.inputs.pools.bindings import abandon_questions
from negotop.model.concluded import Explained
from negotop.model.monitoring import Checkup
from negotop.moments import age_of
from negotop.output.plugin import plugin_line, verdict_of
from negotop.pipeline.explaining import explain_stored
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.enricher import PoolSource
from negotop.pipeline.sources.recorded import alarm_of
from negotop.readable import span, stamp
from negotop.store.recording import LOG, Recording
from negotop.words.changes import change_lines
from negotop.words.health import checkup_of

_ENOUGH = 24 * limits.MB  # of the log's end; HTCondor's two default files hold 20
_NEWS = 3600  # seconds for which a change is worth a word
_SKEW = 300  # seconds
_FOR_THE_POOL = 0.6  # of the time limit


class Options(InputOptions, frozen=True, kw_only=True):
    timeout: int


class _TimeIsUp(BaseException):
    """Nothing on the way up may take it for a failure of its own."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="LOG",
        help="the current log, or the recording that serve writes (default: the local log)",
    )
    parser.add_argument(
        "-t", "--timeout", type=int, default=10, metavar="SECONDS", help="(default: %(default)s)"
    )
    add_companions(parser)


def run(options: Options) -> NoReturn:
    if not 0 < options.timeout <= 3600:
        raise UsageError("--timeout is from 1 to 3600 seconds")
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(options.timeout)
    try:
        checkup = _examine(Inputs(with_the_services_recording(options)), options)
    except _TimeIsUp:
        raise NegotopError(f"no answer in {options.timeout} s; --timeout allows more") from None
    finally:
        signal.alarm(0)
    print(plugin_line(checkup), flush=True)
    raise SystemExit(verdict_of(checkup))


def _give_up(*_: object) -> NoReturn:
    abandon_questions()
    raise _TimeIsUp


def _examine(inputs: Inputs, options: Options) -> Checkup:
    recording = inputs.recording
    if recording is None:
        return _of_a_log(inputs, options)
    if not isinstance(recording, Recording) or recording.source != LOG or not len(recording):
        raise NegotopError(f"{recording.name} is not one recording that has a real pool's cycles")
    latest = explain_stored(recording, len(recording) - 1)
    alarm = alarm_of(recording, latest.cycle)
    return checkup_of(latest, alarm, _age_of(latest), _last_change(recording))


def _last_change(recording: Recording) -> str:
    for position in recording.changed[-1:]:
        age = age_of(recording.mark(position).moment)
        if age is not None and age <= _NEWS:
            lines = change_lines(recording.changes(position))
            return f"Changed {span(round(max(0, age)))} ago: {' '.join(lines)}"
    return ""


def _of_a_log(inputs: Inputs, options: Options) -> Checkup:
    if not inputs.logs:
        raise NegotopError("this machine has no NegotiatorLog; name one, or a recording")
    pool, pool_problem = _pool(inputs, options.timeout * _FOR_THE_POOL)
    source = inputs.current(pool, Reach(history=True, last_bytes=_ENOUGH))
    latest: Explained | None = None

    def take(explained: Explained) -> None:
        nonlocal latest
        # The log of a busy negotiator often ends within a cycle.
        if explained.cycle.outdates(latest.cycle if latest else None):
            latest = explained

    route = Route(source, [each_cycle(take)])
    route.run()
    if not latest:
        raise NegotopError(f"{source.status.source} has no negotiation cycle")
    age = _age_of(latest)
    checkup = checkup_of(latest, route.status.alarm, age)
    return replace(checkup, pool_problem=pool_problem)


def _pool(inputs: Inputs, seconds: float) -> tuple[PoolSource | None, str | None]:
    """A slow pool must leave time for the log, which shows the gravest faults."""
    timer = Timer(seconds, abandon_questions)
    timer.start()
    try:
        return inputs.pool_now(), None
    except NegotopError as error:
        if inputs.pools.is_saved or isinstance(error, UsageError):
            raise
        return None, str(error)
    finally:
        timer.cancel()


def _age_of(explained: Explained) -> float:
    cycle = explained.cycle
    age = age_of(cycle.last_moment)
    if age is None:
        raise NegotopError("the cycles have no dates, so it is not known whether they go on")
    if age < -_SKEW:
        raise NegotopError(
            f"the last cycle, at {stamp(cycle.start)}, is {span(-age)} ahead of this machine's "
            "clock; set TZ to the central manager's zone"
        )
    return max(0, age)
