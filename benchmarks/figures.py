"""Measurements, and how they are taken."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    most: float | None = None

    @property
    def holds(self):
        return self.most is None or self.value <= self.most

    def __str__(self):
        target = (
            ""
            if self.most is None
            else f"at most {self.most:.3g}: {'holds' if self.holds else 'MISSED'}"
        )
        return f"{self.what:<58} {self.value:>8.3g} {self.unit:<6} {target}".rstrip()


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the peak, of the process and its children together


def cost_of(*command, output=subprocess.DEVNULL, env=None):
    began, peaks, ended = time.perf_counter(), {}, Event()
    with subprocess.Popen(list(map(str, command)), stdout=output, env=env) as process:
        Thread(target=_note_peaks, args=[process.pid, peaks, ended]).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
    assert status == 0, command
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, sum(peaks.values()))


def _note_peaks(pid, peaks, ended):
    while not ended.wait(0.1):
        with suppress(OSError, StopIteration):  # it has just ended
            for each in [
                pid,
                *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()),
            ]:
                peaks[each] = megabytes(each, "VmHWM")


def megabytes(pid, kind="VmRSS"):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind)) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
