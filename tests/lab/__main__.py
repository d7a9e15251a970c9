"""Run real HTCondor daemons, cut off from the network. Needs root. CONDOR_LAB=25 chooses 25.x."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.lab import days, families, oracle, sandbox, site_oracle, sites, stories, worlds


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    verbs = parser.add_subparsers(required=True)

    def verb(act, purpose, choices=None, seeded=True):
        own = verbs.add_parser(act.__name__, help=purpose)
        own.set_defaults(act=act, set=[], work=None)
        if choices:
            own.add_argument("name", choices=choices)
            if seeded:
                own.add_argument("seed", type=int)
            own.add_argument("out", type=Path)
            own.add_argument("--set", action="append", default=[], metavar="KNOB=VALUE")
        return own

    own = verb(test, "run the live tests")
    own.add_argument("only", nargs="?", default="", help="as for pytest -k")
    own = verb(case, "let the real negotiator decide one cycle of a seeded pool", families.FAMILIES)
    own.add_argument("--debug", default="D_MATCH D_FULLDEBUG", help="NEGOTIATOR_DEBUG")
    own = verb(site, "the same, for a real site's policy on a real startd", sites.SITES)
    own.add_argument("--run", metavar="COMMAND", default="true", help="just before the cycle")
    own = verb(live, "run a whole pool; its logs grow in OUT/log", stories.STORIES, seeded=False)
    own.add_argument("--seconds", type=float, default=60, help="when to stop (default: 60)")
    own.add_argument("--run", metavar="COMMAND", help="beside the pool, which stops when it ends")
    own = verb(day, "run a whole pool through a working day, on a fast clock", worlds.WORLDS)
    own.add_argument("--hours", type=int, default=8, help="of the pool's own time (default: 8)")
    own.add_argument("--speed", type=int, default=60, help="of its clock (default: 60)")
    own.add_argument("--work", type=Path, help="keep every daemon's log here")
    own.add_argument("--run", metavar="COMMAND", help="beside the pool; it gets SIGTERM at the end")
    args = parser.parse_args()
    if os.geteuid():
        parser.error("the lab needs root")
    args.settings = dict(item.split("=", 1) for item in args.set)
    return args


def beside(pool: sandbox.Pool, command: str) -> subprocess.Popen[bytes]:
    env = os.environ | {"CONDOR_CONFIG": str(pool.client_config)}
    return subprocess.Popen(command, shell=True, env=env)


def test(args: argparse.Namespace, work: Path) -> int:
    return pytest.main([str(Path(__file__).parent.with_name("live")), "--live", "-k", args.only])


def case(args: argparse.Namespace, work: Path) -> int:
    scenario = families.build(args.name, args.seed)
    scenario.config |= args.settings
    oracle.decide(sandbox.Pool(work), scenario, args.out, args.debug)
    return 0


def site(args: argparse.Namespace, work: Path) -> int:
    policy, pool = sites.build(args.name, args.seed), sandbox.Pool(work)
    policy.config |= args.settings
    statuses = []
    site_oracle.decide(
        pool, policy, args.out, lambda: statuses.append(beside(pool, args.run).wait())
    )
    return statuses[0]


def live(args: argparse.Namespace, work: Path) -> int:
    pool, story = sandbox.Pool(args.out), stories.STORIES[args.name]
    stories.start(pool, story, args.settings)
    guest = beside(pool, args.run) if args.run else None
    deadline = time.monotonic() + args.seconds

    def is_over() -> bool:
        return time.monotonic() > deadline or (guest is not None and guest.poll() is not None)

    stories.play(pool, story, is_over)
    if guest is None:
        return 0
    return 124 if guest.poll() is None else guest.returncode


def day(args: argparse.Namespace, work: Path) -> int:
    world, pool = worlds.build(args.name, args.seed, args.hours), sandbox.Pool(args.work or work)
    world.config |= args.settings
    warp = days.Warp(pool, args.speed, days.next_morning() if args.run else days.MORNING)
    days.start(pool, world, args.speed)
    guest = beside(pool, f"exec {args.run}") if args.run else None
    days.play(pool, world, warp, args.out)
    if guest is None:
        return 0
    guest.terminate()
    return guest.wait()


def main() -> int:
    args = parse()
    sandbox.isolate()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        return args.act(args, Path(work))


if __name__ == "__main__":
    sys.exit(main())
