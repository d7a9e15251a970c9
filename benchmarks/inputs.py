"""The pools and logs that are measured on.

The long logs repeat the real cycle of the large pool.
"""

import compileall
import os
import re
import shutil
import subprocess
from contextlib import closing
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from benchmarks.sites.snapshot import make_site
from negotop.model.capacity import Backlog, Capacity, ResourceUse
from negotop.model.observed import Account, Cycle, Start
from negotop.pipeline.explaining import Explaining
from negotop.store.files import create_recording
from negotop.store.recording import LOG, pack
from tests.log import writing
from tests.recorded import DATA, unpack
from tests.sim.running import setup_of
from tests.sim.saving import save

FIRST = datetime(2026, 1, 5)
SUBMITTERS, MATCHES_EACH = 2000, 10
RELEASES = {"0.1.0": "cd337ec", "0.4.0": "99c3041"}
SITE_TIME = 1798887310  # of the made-up sites' snapshots: 2027-01-02 10:55 UTC
MONTH = 30 * 24 * 60  # cycles
_CHANGING = re.compile(r"(\b179\d{7}\b|(?<=\nClusterId = )\d+)")  # times and ids


def stamp(number):
    return f"{FIRST + timedelta(minutes=number):%m/%d/%y %H:%M:%S}"


class Inputs:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def case(self, name):
        if not (self.folder / name).exists():
            unpack(Path(__file__).with_name("data") / f"{name}.tar.xz", self.folder)
        return self.folder / name

    @cached_property
    def _large(self):
        text = (self.case("large") / "NegotiatorLog").read_text()
        cycle = re.search(
            r"(?ms)^[^\n]*Started Negotiation.*Finished Negotiation Cycle -+\n", text
        )[0]
        return re.sub(r"(?m)^\S+ \S+", "\0", cycle)

    def cycle(self, number):
        return self._large.replace("\0", stamp(number))

    def wide_cycle(self, number):
        """No real cycle is this wide, so it is written in the real one's words."""
        messages = []
        for user in range(SUBMITTERS):
            who, job, more = (
                f"user{user:04}@example.org",
                f"{number * SUBMITTERS + user + 1}.0",
                MATCHES_EACH + 5,
            )
            messages.append(writing.turn(who))
            for n in range(1, MATCHES_EACH + 1):
                messages += [
                    writing.request(job, n, more),
                    *writing.matched(job, who, f"slot{n}@node{user}.example.org"),
                ]
            messages += [writing.request(job, MATCHES_EACH + 1, more), writing.rejected(job, who)]
        return writing.cycle(*messages, at=stamp(number))

    def log(self, megabytes, wide=False):
        path = self.folder / f"{megabytes}{'-wide' * wide}.log"
        if not path.exists():
            cycle = self.wide_cycle if wide else self.cycle
            with path.open("w") as file:
                file.writelines(map(cycle, range(self.cycles_in(megabytes, wide))))
        return path

    def month(self):
        """A recording in which 200 submitters hold some cores, start jobs, and want more."""
        path = self.folder / "submitters.negotop"
        if path.exists():
            return path
        names = [f"user{n:03}@example.org" for n in range(200)]
        accounts = tuple(
            Account(name=name, priority=500 + n, usage=1 + n, idle=n)
            for n, name in enumerate(names)
        )
        capacity = Capacity(
            age=0,
            cores=ResourceUse(running=sum(each.usage for each in accounts)),
            gpus=ResourceUse(),
            memory=ResourceUse(),
            running={each.name: each.usage for each in accounts},
            backlogs={name: Backlog(jobs=200, longest=60, cores=200) for name in names},
        )
        starts = tuple(
            Start(job="1.0", submitter=name, slot=None, via=None, match_wait=None, start_wait=5**n)
            for name in names
            for n in range(5)
        )
        cycle = Cycle(start=FIRST, accounts=accounts, capacity=capacity, starts=starts)
        packed = pack(Explaining().next(cycle))
        with closing(create_recording(path, LOG)) as recording:
            for hour in range(MONTH // 60):
                starts = (packed.mark.start + 60 * (60 * hour + minute) for minute in range(60))
                recording.append(
                    [packed._replace(mark=packed.mark._replace(start=s)) for s in starts]
                )
        return path

    def history(self, jobs):
        """A real day's history over and over, each time ten minutes on and with new ids."""
        path = self.folder / f"history-{jobs}"
        if path.exists():
            return path
        day = (unpack(DATA / "days.tar.xz", self.folder) / "defrag-1/history").read_text()
        records = re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", day)
        with path.open("w") as file:
            for number in range(-(-jobs // len(records))):
                pieces = _CHANGING.split("".join(records[: jobs - number * len(records)]))
                pieces[1::2] = (str(int(each) + 600 * number) for each in pieces[1::2])
                file.writelines(pieces)
        return path

    def busy_pool(self):
        """The busy day after four hours, as a snapshot with its history."""
        folder = self.folder / "busy-pool"
        if not folder.exists():
            scenario = (Path(__file__).with_name("data") / "busy-day.toml").read_text()
            save(setup_of(scenario), 240, folder)
        return folder

    def site(self, name, size):
        folder = self.folder / f"{name}-{size}"
        if not (folder / "truth.json").exists():
            shutil.rmtree(folder, ignore_errors=True)  # what an interrupted run left
            make_site(name, folder, size=size, seed=1, now=SITE_TIME)
        return folder

    def release(self, version):
        """An environment in which negotop is that release, from the git history."""
        folder = self.folder / version
        folder.mkdir(exist_ok=True)
        archive = ["git", "archive", RELEASES[version], "negotop"]
        packed = subprocess.run(archive, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
        compileall.compile_dir(folder, quiet=1)
        return os.environ | {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}

    def cycles_in(self, megabytes, wide=False):
        return -(-megabytes * 10**6 // len((self.wide_cycle if wide else self.cycle)(0)))
