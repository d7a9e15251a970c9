"""`negotop serve`, fed the large pool's cycle through a log that rotates."""

import os
import random
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from statistics import median

from benchmarks.figures import Figure, megabytes
from benchmarks.inputs import FIRST, MONTH
from negotop.store.files import open_recording
from tests.recorded import NEGOTOP, append, json_of
from tests.service.serving import serving
from tests.sim.running import HOUR, real_core_hours, truth

DAY = 24 * 60  # cycles
ROTATE_EVERY = 60
KILLS = 40
MATCHES = 751  # in each cycle


class Feed:
    def __init__(self, inputs, name, first_minute=0):
        folder = inputs.folder / name
        folder.mkdir(exist_ok=True)
        for file in folder.iterdir():
            file.unlink()
        self.log, self.recording = folder / "NegotiatorLog", folder / "pool.negotop"
        self.log.touch()
        self.written = 0
        self.scrapes = []  # milliseconds
        self._inputs = inputs
        self._first_minute = first_minute

    def write(self, cycles=ROTATE_EVERY):
        self.log.rename(self.log.with_suffix(".old"))
        first = self._first_minute + self.written
        append(self.log, "".join(map(self._inputs.cycle, range(first, first + cycles))))
        self.written += cycles

    def wait_for(self, service):
        """Scrapes it while it works."""
        while True:
            began = time.perf_counter()
            text = service.text()
            self.scrapes.append((time.perf_counter() - began) * 1000)
            if f'negotop_cycles_total{{state="finished"}} {self.written}.0' in text:
                return
            time.sleep(0.1)

    def stored(self):
        """How many cycles the recording has, after holding that it is sound and lacks none."""
        with closing(sqlite3.connect(self.recording)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            starts = [row[0] for row in database.execute("SELECT start FROM marks ORDER BY place")]
        assert starts == [starts[0] + 60 * n for n in range(len(starts))]
        with closing(open_recording(self.recording)) as recording:
            matched = sum(each.matched or 0 for each in recording.totals().values())
            for position in (0, len(recording) - 1) if starts else ():
                assert len(recording.cycle(position).matches) == MATCHES
        assert matched == MATCHES * len(starts)
        return len(starts)

    def in_detail(self):
        with closing(open_recording(self.recording)) as recording:
            return len(recording)


def month(inputs):
    feed, memory, sizes = Feed(inputs, "month"), {}, {}
    with serving(feed.log, "--record", feed.recording, "--keep", "3d") as service:
        while feed.written < MONTH:
            feed.write()
            feed.wait_for(service)
            memory[feed.written] = megabytes(service.process.pid)
            sizes[feed.written] = feed.recording.stat().st_size / 1e6
        assert service.stop() == 0
    assert feed.stored() == MONTH
    early = median(memory[n] for n in range(DAY, 2 * DAY, ROTATE_EVERY))
    late = median(memory[n] for n in range(MONTH - DAY, MONTH, ROTATE_EVERY))
    yield Figure("serve, memory on day 2", early, "MB")
    yield Figure("serve, memory on day 30", late, "MB", 1.1 * early)
    yield Figure("serve --keep 3d, the file after 4 days", sizes[4 * DAY], "MB")
    yield Figure("serve --keep 3d, after 30 days", sizes[MONTH], "MB", 1.1 * sizes[4 * DAY])
    yield from _scrapes(feed, "serve")


def with_the_pool(inputs):
    """Only cycles from now on are given the pool."""
    minutes = (datetime.now() - FIRST) // timedelta(minutes=1) + 2
    feed, memory = Feed(inputs, "pooled", minutes), []
    pool = inputs.case("large") / "pool"
    with serving(feed.log, "--pool", pool, "--record", feed.recording) as service:
        feed.wait_for(service)
        while feed.written < DAY:
            feed.write()
            feed.wait_for(service)
            memory.append(megabytes(service.process.pid))
        metrics = service.scrape()
    assert metrics["pool_cores"]
    yield Figure("serve with the pool, memory after 4 hours", memory[3], "MB")
    yield Figure("serve with the pool, after a day", memory[-1], "MB", 1.1 * memory[3])
    yield Figure("serve with the pool, a cycle", feed.recording.stat().st_size / DAY / 1e3, "KB")
    yield Figure("serve with the pool, series", len(metrics), "")
    yield from _scrapes(feed, "serve with the pool")


def _scrapes(feed, what):
    yield Figure(f"{what}, a scrape", median(feed.scrapes), "ms")
    yield Figure(f"{what}, the slowest of {len(feed.scrapes):,}", max(feed.scrapes), "ms", 200)


def kills(inputs):
    """First at any moment. Then within a pruning, which is too brief to be hit by chance."""
    feed, chance = Feed(inputs, "killed"), random.Random(1)
    journal = feed.recording.with_name(f"{feed.recording.name}-journal")
    words = [feed.log, "--record", feed.recording, "--keep"]
    lost = in_a_write = in_a_pruning = 0
    for _ in range(KILLS):
        with serving(*words, "30h") as service:
            feed.wait_for(service)
            feed.write()
            time.sleep(chance.uniform(0, 1.5))
            counted = service.scrape()["cycles_total finished"]
        in_a_write += journal.exists()
        lost += max(0, counted - feed.stored())
    for hours in range(28, 0, -4):
        with serving(*words, f"{hours}h"):
            while not journal.exists():
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.02))
        in_a_pruning += journal.exists() and feed.in_detail() >= 60 * (hours + 1)
        feed.stored()
    with serving(*words, "1h") as service:
        feed.wait_for(service)
    lost += feed.written - feed.stored()
    yield Figure(f"of {KILLS} kills at random, those within a write", in_a_write, "")
    yield Figure("of 7 more, those within a pruning", in_a_pruning, "")
    yield Figure(f"cycles lost or doubled, of {feed.written:,}", lost, "", 0)


def _expected_starts(cycles):
    started, missed = (
        sum(cycle["expected_starts"][key] for cycle in cycles) for key in ("started", "missed")
    )
    yield Figure("a followed day: starts that were expected", started + missed, "")
    yield Figure("those that came true", 100 * started / (started + missed), "%")
    overdue = [each for cycle in cycles for each in cycle["waiting"] if each["cause"] == "overdue"]
    yield Figure("times that a submitter's jobs were called overdue", len(overdue), "")


def followed_day(inputs, world="grid"):
    """Needs root. The pool's clock runs 60 times as fast, so its slots are read that much less."""
    day = inputs.folder / f"followed-{world}"
    shutil.rmtree(day, ignore_errors=True)
    day.mkdir()
    recording = day / "pool.negotop"
    serve = shlex.join([*NEGOTOP, "serve", "--record", str(recording)])
    lab = [sys.executable, "-m", "tests.lab", "day", world, "1", day, "--run", serve]
    subprocess.run(lab, check=True, env=os.environ | {"CONDOR_LAB": "25", "TZ": "UTC"})
    cycles = json_of("report", recording)
    yield from _expected_starts(cycles)
    alarms = [each for cycle in cycles for each in cycle["findings"] if each["level"] != "info"]
    yield Figure(f"a followed, healthy day ({world}): warnings and faults", len(alarms), "", 0)
    yield Figure("changes that were listed", sum(len(each["changes"]) for each in cycles), "", 2)
    began = truth(day)["began"]
    since, until = (f"{datetime.fromtimestamp(began + n * HOUR, UTC):%F %T}" for n in (0, 8))
    rows = json_of("usage", recording, "--since", since, "--until", until)
    used = {row["name"]: row["used"] for row in rows if not row["is_group"]}
    real = real_core_hours(day, 0, 8)
    errors = [abs(used.get(name, 0) - hours) for name, hours in real.items()]
    yield Figure("a followed day: real core-hours", sum(real.values()), "h")
    yield Figure("usage of its recording is off by", 100 * sum(errors) / sum(real.values()), "%", 5)
    worst = max(error / hours for error, hours in zip(errors, real.values(), strict=True))
    yield Figure("and for one submitter by at most", 100 * worst, "%")
