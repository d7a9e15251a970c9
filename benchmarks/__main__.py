import argparse
import compileall
import sys
import tempfile
from functools import partial
from pathlib import Path

import negotop
from benchmarks import (
    busy_schedd,
    commands,
    engine,
    growth,
    large_sites,
    over_time,
    screen,
    service,
)
from benchmarks.inputs import Inputs

ALL = {
    "engine": engine.huge_pool,
    "why": commands.why,
    "campus": large_sites.campus,
    "campus-week": large_sites.campus_week,
    "submitters": large_sites.many_submitters,
    "pilots": large_sites.pilots,
    "tenth-over-time": over_time.tenth,
    "campus-over-time": over_time.campus,
    "campus-screen": over_time.dashboard,
    "campus-ticket": screen.ticket,
    "what-if": engine.what_if,
    "long-sim": commands.long_simulation,
    "report": commands.report,
    "usage": commands.usage,
    "history": commands.history,
    "busy-day": commands.busy_day,
    "when": commands.when,
    "growth": growth.ten_times_the_input,
    "first-screen": screen.first_screen,
    "line": screen.line_to_screen,
    "keys": screen.keys,
    "idle": screen.idle,
    "month": screen.many_cycles,
    "serve": service.month,
    "serve-pool": service.with_the_pool,
    "serve-runs": busy_schedd.served,
    "kills": service.kills,
    "day": service.followed_day,
    "pilot-day": partial(service.followed_day, world="pilots"),
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Needs lnav, 10 GB of disk, and root for the lab."
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(ALL)} (default: all)"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the generated logs here, for the next run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - ALL.keys():
        parser.error(f"no benchmark is called {unknown.pop()}")
    compileall.compile_dir(Path(negotop.__file__).parent, quiet=1)  # as pip does
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(arguments.keep or Path(scratch))
        for name in arguments.names or ALL:
            for figure in ALL[name](inputs):
                print(figure, flush=True)
                missed += not figure.holds
    return min(missed, 1)


sys.exit(main())
