"""Run real HTCondor daemons, cut off from the network. Needs root."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.lab import families, oracle, sandbox, stories


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    test = verbs.add_parser("test", help="run the live tests")
    test.add_argument("only", nargs="?", default="", help="as for pytest -k")
    case = verbs.add_parser(
        "case", help="let the real negotiator decide one cycle of a seeded pool"
    )
    case.add_argument("family", choices=families.FAMILIES)
    case.add_argument("seed", type=int)
    case.add_argument("out", type=Path)
    case.add_argument(
        "--debug", default="D_MATCH D_FULLDEBUG", help="NEGOTIATOR_DEBUG (default: %(default)s)"
    )
    live = verbs.add_parser("live", help="run a whole pool; its logs grow in OUT/log")
    live.add_argument("story", choices=stories.STORIES)
    live.add_argument("out", type=Path)
    live.add_argument(
        "--seconds", type=float, default=60, help="when to stop (default: %(default)s)"
    )
    live.add_argument(
        "--run",
        metavar="COMMAND",
        help="run this beside the pool with CONDOR_CONFIG set; stop when it ends",
    )
    for verb in (case, live):
        verb.add_argument("--set", action="append", default=[], metavar="KNOB=VALUE")
    args = parser.parse_args()

    if os.geteuid():
        parser.error("the lab needs root")
    sandbox.isolate()
    if args.verb == "test":
        return pytest.main(
            [str(Path(__file__).parent.with_name("live")), "--live", "-k", args.only]
        )
    settings = dict(item.split("=", 1) for item in args.set)
    if args.verb == "case":
        scenario = families.build(args.family, args.seed)
        scenario.config |= settings
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            oracle.decide(sandbox.Pool(Path(work)), scenario, args.out, args.debug)
        return 0

    pool, story = sandbox.Pool(args.out), stories.STORIES[args.story]
    stories.start(pool, story, settings)
    env = os.environ | {"CONDOR_CONFIG": str(pool.client_config)}
    guest = subprocess.Popen(args.run, shell=True, env=env) if args.run else None
    deadline = time.monotonic() + args.seconds
    stories.play(
        pool,
        story,
        lambda: time.monotonic() > deadline or (guest is not None and guest.poll() is not None),
    )
    if guest is None:
        return 0
    return 124 if guest.poll() is None else guest.returncode


if __name__ == "__main__":
    sys.exit(main())
