"""What real HTCondor daemons wrote in the lab, and short ways to run negotop on it."""

import json
import math
import re
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from datetime import datetime
from operator import attrgetter
from pathlib import Path

from negotop.log.header import Calendar
from negotop.log.reader import Reader
from negotop.output.jsonlines import to_json
from negotop.pipeline.explaining import Explaining
from negotop.store.files import create_recording, open_recording
from negotop.store.recording import LOG, pack
from tests import forking

DATA = Path(__file__).parent / "data"
NEGOTOP = [sys.executable, "-m", "negotop"]
WRITTEN = datetime(2026, 12, 31, 23)
_TURN = attrgetter("submitter", "group", "spin", "priority", "share", "limit", "usage")
_GROUP = attrgetter("name", "quota", "requested", "allocated", "usage", "configured")


def names_in(archive):
    with tarfile.open(DATA / f"{archive}.tar.xz") as tar:
        return sorted({Path(name).parts[0] for name in tar.getnames() if Path(name).parts})


def unpack(archive, folder):
    subprocess.run(["tar", "-xf", archive, "-C", folder, "--no-same-owner"], check=True)
    return Path(folder)


def negotop(*words, **options):
    if options.keys() <= {"input", "cwd"}:
        return forking.run(list(map(str, words)), **options)
    return subprocess.run(
        [*NEGOTOP, *map(str, words)], capture_output=True, encoding="utf-8", timeout=120, **options
    )


def heed_ctrl_c():
    """A shell has its background jobs ignore SIGINT, and their children with them."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def json_of(*words, **options):
    done = negotop(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def read(*pieces, written=WRITTEN):
    reader = Reader(Calendar(written))
    return [cycle for piece in pieces for cycle in reader.feed(piece)] + reader.finish()


def explained(cycles):
    return list(map(Explaining().next, cycles))


def assert_same_decisions(cycle, real):
    """Holds a cycle against an expected.json, which the lab read from the real negotiator's
    full-debug log.
    """
    ours = {
        "turns": [turn for turn in cycle.turns if turn.announced],
        "matches": cycle.matches,
        "rejections": cycle.rejections,
        "groups": [
            next(group for group in cycle.groups if group.name == g["name"]) for g in real["groups"]
        ],
    }
    for part, records in ours.items():
        assert len(records) == len(real[part]), part
        for record, wanted in zip(records, real[part], strict=True):
            for key, value in wanted.items():
                if key == "slot" and wanted["preempted"] not in (None, "various_dSlot_users"):
                    continue  # equally ranked victims may swap slots
                if wanted.get("name") == "<none>" and key in ("quota", "requested"):
                    continue  # autoregroup rewrites these in the log
                got = getattr(record, key)
                close = isinstance(value, float) and math.isclose(
                    got, value, rel_tol=1e-4, abs_tol=1e-3
                )
                assert close or got == value, (part, key, record, wanted)


def record(path, text):
    """Adds a log's cycles to a recording, as one run of --record does."""
    recording = open_recording(path) if path.exists() else create_recording(path, LOG)
    with closing(recording):
        recording.append(list(map(pack, explained(read(text)))))


def stored(path):
    with closing(open_recording(path)) as recording:
        return [recording.cycle(position) for position in range(len(recording))]


def as_json(cycles):
    return list(map(to_json, explained(cycles)))


def codes_in(cycles, *wanted):
    return [
        finding.code
        for each in explained(cycles)
        for finding in each.findings
        if finding.code in wanted
    ]


def totals(cycles):
    return sum(len(cycle.matches) for cycle in cycles), sum(
        len(cycle.rejections) for cycle in cycles
    )


def decisions(cycles):
    """What must not depend on how a log's text was cut up, saved or mangled."""
    return [
        (
            cycle.start,
            cycle.state,
            list(map(_TURN, cycle.turns)),
            cycle.matches,
            cycle.rejections,
            list(map(_GROUP, cycle.groups)),
        )
        for cycle in cycles
    ]


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def cycle_texts(text):
    """A log cut just after each finished cycle."""
    return re.findall(r"(?s).*?Finished Negotiation Cycle -+\n", text)


def failure(*words, status=1, **options):
    """The one line that negotop fails with."""
    done = negotop(*words, **options)
    assert done.returncode == status, done.stderr
    [line] = done.stderr.splitlines()
    assert line.startswith("negotop: ") and "a bug in negotop" not in line
    return line


def wait_until(holds, seconds=60):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result
