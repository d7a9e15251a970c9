"""negotop serve"""

import os
import signal
import sys
from argparse import ArgumentParser
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, ProcessCollector

from negotop import __version__
from negotop.commands.foretelling import Foretelling
from negotop.commands.inputs import Inputs
from negotop.commands.options import RecordOptions, add_companions, add_keep, add_record
from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import is_url
from negotop.inputs.opening import Reach
from negotop.inputs.pools.bindings import abandon_questions
from negotop.model.monitoring import Part
from negotop.output.metrics import Metrics
from negotop.output.metrics_server import serve_metrics
from negotop.pipeline.messages import Source
from negotop.pipeline.monitor import Monitor
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.route import Route
from negotop.pipeline.sources.reopening import Reopening
from negotop.readable import printable, stamp

_LOOPBACK = "127.0.0.1"
_PORT = 19618


class Options(RecordOptions, frozen=True, kw_only=True):
    listen: str
    top: int


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="LOG", help="to follow (default: the local log and pool)"
    )
    parser.add_argument(
        "--listen",
        metavar="[HOST:]PORT",
        default=f"{_LOOPBACK}:{_PORT}",
        help="where to serve /metrics, which name users (default: %(default)s)",
    )
    parser.add_argument(
        "--top",
        type=int,
        default=100,
        metavar="N",
        help="how many submitters, and groups, get series of their own (default: %(default)s)",
    )
    add_record(parser)
    add_keep(parser)
    add_companions(parser)


def run(options: Options) -> None:
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    # A service manager's SIGTERM arrives as SystemExit, and is the usual way to end.
    with suppress(SystemExit, KeyboardInterrupt):
        try:
            _serve(options)
        finally:
            abandon_questions()
    _say("stopped")


def _serve(options: Options) -> None:
    if options.top < 0:
        raise UsageError("--top cannot be negative")
    host, port = _address(options.listen)
    inputs = Inputs(options, awaits_log=True)
    if inputs.recording is not None:
        raise UsageError("serve follows a log; to write a recording, name it with --record")
    recorder = inputs.recorder(options.record, options.keep, is_service=True)
    recording = recorder.path if recorder else None
    monitor = Monitor(_state_file(inputs, options), recording, _parts(inputs, recorder), _say)
    source = _source(inputs, recorder, monitor)
    source = Foretelling(source, recording) if recording else source
    url = _listen(Metrics(monitor.vitals, options.top), host, port)
    route = Route(source, [monitor.take], recorder)
    followed = source.status.source
    if inputs.logs and inputs.asks_pool:
        followed += " and its pool"
    _say(f"negotop {__version__} follows {followed}; the metrics are at {url}")
    try:
        route.follow()
    finally:
        monitor.save()


def _say(text: str) -> None:
    with suppress(OSError):  # its own log may be on the disk that is full
        print(stamp(datetime.now()), printable(text), file=sys.stderr, flush=True)


def _address(text: str) -> tuple[str, int]:
    """With no host it is this machine alone, even after a colon."""
    with suppress(ValueError):
        parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
        if parts.netloc and not parts.path:
            return parts.hostname or _LOOPBACK, _PORT if parts.port is None else parts.port
    raise UsageError(f"--listen takes PORT or HOST:PORT, such as 0.0.0.0:{_PORT}; not `{text}`")


def _listen(metrics: Metrics, host: str, port: int) -> str:
    """Returns the URL of the metrics."""
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(namespace="negotop", registry=registry)
    shown = f"[{host}]" if ":" in host else host
    try:
        port = serve_metrics(registry, host, port)
    except OSError as error:
        raise NegotopError(f"cannot listen on {shown}:{port}: {error.strerror}") from None
    return f"http://{shown}:{port}/metrics"


def _parts(inputs: Inputs, recorder: Recorder | None) -> list[Part]:
    used = {Part.LOG: inputs.logs, Part.POOL: inputs.asks_pool, Part.RECORDING: recorder}
    return [*filter(used.get, used), Part.STATE]


def _state_file(inputs: Inputs, options: Options) -> Path:
    if options.record:
        return Path(f"{options.record}.state")
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder = Path(os.environ.get("STATE_DIRECTORY") or Path(home, "negotop"))
    with suppress(OSError):  # saving will say so
        folder.mkdir(0o700, parents=True, exist_ok=True)
    logs = [name if is_url(name) else os.path.abspath(name) for name in inputs.logs]
    followed = ascii((logs, options.pool, options.negotiator))
    return folder / f"{sha256(followed.encode()).hexdigest()[:16]}.state"


def _source(inputs: Inputs, recorder: Recorder | None, monitor: Monitor) -> Source:
    left_off = (monitor.left_off.start, recorder.reaches if recorder else None)
    earliest = min(filter(None, left_off), default=None)

    def reopen(since: datetime | None) -> Source:
        # With nothing to go on from, the rotated files are the history of a new recording.
        back_to = since or earliest
        return inputs.followed(Reach(follow=True, history=not back_to, back_to=back_to))

    first = None if any(map(_may_come, inputs.logs)) else reopen(None)
    return Reopening(first.status.source if first else inputs.logs[-1], first, reopen)


def _may_come(name: str) -> bool:
    """A log that is missing from its folder is an outage. Any other failure now is a mistake."""
    return name != "-" and Path(name).parent.is_dir() and not os.path.lexists(name)
