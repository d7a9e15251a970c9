import argparse
import json
import time
from pathlib import Path

from benchmarks import sites
from benchmarks.sites.snapshot import SITES, make_site
from benchmarks.sites.workload import SIZING_EACH_JOB
from tests.lab.oracle import read_ads


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sites", description=sites.__doc__)
    parser.add_argument(
        "name",
        choices=SITES,
        help="campus has 25,000 cores and 60,000 idle jobs; pilots has 8,000 pilots and 200,000",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that does not exist yet")
    parser.add_argument("--size", type=float, default=1.0, help="0.1 is a tenth (default: 1)")
    parser.add_argument("--seed", type=int, default=1, help="(default: 1)")
    parser.add_argument(
        "--now",
        type=int,
        default=int(time.time()),
        metavar="SECONDS",
        help="the snapshot's Unix time; give it to get the same bytes again",
    )
    parser.add_argument(
        "--per-job",
        type=float,
        default=SIZING_EACH_JOB,
        metavar="PART",
        help="the part of the users who give each job a size of its own (default: a third)",
    )
    parser.add_argument(
        "--slot", type=Path, metavar="FILE", help="an ad whose attributes every slot gets"
    )
    arguments = parser.parse_args()
    if arguments.size < 0.002:
        parser.error("the least --size is 0.002, at which the campus has one machine")
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists already")
    return arguments


def main():
    arguments = parse()
    slot_attributes = {}
    if arguments.slot:
        [slot_attributes] = read_ads(arguments.slot.read_text())
    truth = make_site(
        arguments.name,
        arguments.folder,
        size=arguments.size,
        seed=arguments.seed,
        now=arguments.now,
        sizing_each_job=arguments.per_job,
        slot_attributes=slot_attributes,
    )
    del truth["core_hours"]  # too long to print; it is in truth.json
    print(json.dumps(truth))


main()
