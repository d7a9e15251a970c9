"""The dashboard on a 160x45 pseudo-terminal, timed to the moment that the expected text arrives."""

import time
from random import Random
from statistics import median

from benchmarks.figures import Figure, cpu_seconds, megabytes
from benchmarks.inputs import stamp
from benchmarks.large_sites import truth_of
from tests.recorded import append
from tests.terminal import terminal

MANY = 10_000
ROTATE_EVERY = 100  # cycles


def _clock(number):
    return f"cycle 2026-{stamp(number)[:5].replace('/', '-')} {stamp(number)[9:]}"


def _milliseconds(screen, act, expected, pause=0.25):
    time.sleep(pause)
    screen.forget()
    began = time.perf_counter()
    act()
    screen.sees(expected)
    return (time.perf_counter() - began) * 1000


def _press(screen, keys, expected, pause=0.25):
    return _milliseconds(screen, lambda: screen.type(keys), expected, pause)


def first_screen(inputs):
    def seconds(size):
        log, newest, began = (
            inputs.log(size),
            _clock(inputs.cycles_in(size) - 1),
            time.perf_counter(),
        )
        with terminal(log) as screen:
            screen.sees(newest)
            return time.perf_counter() - began

    for size in (2, 2000):
        inputs.log(size)
    short, long = map(median, zip(*((seconds(2), seconds(2000)) for _ in range(5)), strict=True))
    yield Figure("first screen, 2 MB", short, "s")
    yield Figure("first screen, 2 GB", long, "s", 1.5 * short)


def line_to_screen(inputs):
    log = inputs.folder / "growing.log"
    log.write_text(inputs.cycle(0))
    with terminal(log) as screen:
        screen.sees(_clock(0))
        times = [
            _milliseconds(screen, lambda n=n: append(log, inputs.cycle(n)), _clock(n))
            for n in range(1, 21)
        ]
    yield Figure("a whole cycle written to shown, slowest of 20", max(times), "ms", 250)


def keys(inputs):
    ends = [("g", "Why: whole"), ("G", "Why: user1999")] * 4
    for size, when in ((40, "at rest"), (1000, "while history loads")):
        last = inputs.cycles_in(size, wide=True) - 1
        with terminal(inputs.log(size, wide=True)) as screen:
            screen.sees(_clock(last))
            screen.type("]")  # puts the timeline in place of the hint
            screen.sees("matches in all" if when == "at rest" else "reading history")
            times = {
                "next row": [_press(screen, "j", f"Why: user{n:04}") for n in range(9)],
                "next row, after a pause": [
                    _press(screen, "j", f"Why: user{n:04}", pause=1) for n in range(9, 18)
                ],
                "first or last row": [_press(screen, *each) for each in ends],
                "reverse the order": [_press(screen, "S", "user1998") for _ in range(8)],
            }
            if when == "at rest":
                steps = [("[", n) for n in range(last - 1, -1, -1)] + [
                    ("]", n) for n in range(1, last + 1)
                ]
                times["step a cycle"] = [_press(screen, key, _clock(n)) for key, n in steps]
            else:
                screen.forget()
                screen.sees("reading history")
        for key, each in times.items():
            yield Figure(f"key, {when}: {key}", median(each), "ms", 50)
        yield Figure(f"key, {when}: the slowest of them all", max(map(max, times.values())), "ms")


def ticket(inputs):
    """On the campus, once its history is loaded: all its jobs, one of them, and its machines."""
    site = inputs.site("campus", 1)
    job = truth_of(site)["middle_of_longest_queue"]
    with terminal("sim", site, size=(80, 24)) as screen:
        screen.sees("cycle 1 of 2", seconds=200)
        yield Figure("J, all the campus's jobs", _press(screen, "J", "In all") / 1000, "s")
        screen.type(":")
        screen.sees("why? a job")
        yield Figure("why for one", _press(screen, f"{job}\r", "has waited") / 1000, "s")
        began = time.perf_counter()
        yield Figure("its machines", _press(screen, "m", "in all") / 1000, "s")
        times = [_press(screen, key, "Why: node") for key in "Gg" * 10]
        yield Figure("key, during its forecast", median(times), "ms", 50)
        yield Figure("key, during its forecast: the slowest", max(times), "ms")
        screen.type("m")
        screen.sees("Times count from", seconds=200)
        yield Figure("when for it", time.perf_counter() - began, "s")
        yield Figure("memory, at most", megabytes(screen.process.pid, "VmHWM"), "MB", 800)


def idle(inputs):
    with terminal(inputs.log(2)) as screen:
        screen.sees("matches in all")
        before = cpu_seconds(screen.process.pid)
        time.sleep(30)
        yield Figure(
            "between cycles", (cpu_seconds(screen.process.pid) - before) / 30 * 100, "%", 1
        )


def many_cycles(inputs):
    log, recording = inputs.folder / "NegotiatorLog", inputs.folder / "month.negotop"
    for path in (recording, log.with_suffix(".old")):
        path.unlink(missing_ok=True)
    log.write_text(inputs.cycle(0))
    memory = {}
    with terminal(log, "--record", recording) as screen:
        screen.sees(_clock(0))
        for first in range(1, MANY, ROTATE_EVERY):
            log.rename(log.with_suffix(".old"))
            screen.forget()
            append(log, "".join(map(inputs.cycle, range(first, first + ROTATE_EVERY))))
            screen.sees(_clock(first + ROTATE_EVERY - 1))
            memory[first + ROTATE_EVERY - 1] = megabytes(screen.process.pid)
        yield Figure("following, memory after 1,000 cycles", memory[1000], "MB")
        yield Figure(
            "following, memory after 10,000 cycles", memory[MANY], "MB", 1.1 * memory[1000]
        )
        yield Figure(
            "following, back to the oldest cycle", _press(screen, "<", _clock(0)), "ms", 200
        )
    yield Figure("recording of 10,000 cycles", recording.stat().st_size / 1e6, "MB")
    with terminal("replay", recording) as screen:
        screen.sees(_clock(0))
        times = []
        for number in Random(1).sample(range(MANY), 20):
            _press(screen, "t", "go to a time")
            screen.type(stamp(number))
            time.sleep(0.5)
            times.append(_press(screen, "\r", _clock(number)))
    yield Figure("going to a time in it, slowest of 20", max(times), "ms", 200)
