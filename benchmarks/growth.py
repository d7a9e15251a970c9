"""Ten times the input must take about ten times the CPU. Start-up is left out of both."""

from statistics import median

from benchmarks.figures import Figure, cost_of
from tests.log import writing
from tests.log.writing import matched, rejected, request, turn
from tests.recorded import NEGOTOP

RUNS = 3


def _groups(folder, count):
    messages = [f"group quotas: assigning group quotas from {4 * count} available weighted slots"]
    for n in range(count):
        who, job, cap = f"g{n}.ann@x", f"{n}.0", 4 + 4 * (n % 2)
        messages += [
            f"group quotas: WARNING: static quota for group g{n} rescaled from 8 to 4",
            f"g{n}  4  8  Y  {'NY'[n % 2]}  N  0  20  1  0",
            f"Group g{n} - BEGIN NEGOTIATION with a quota limit of {cap}",
            turn(who),
            request(job, of=9),
            rejected(job, who, "submitter limit exceeded"),
            f"Group g{n} is using its quota {cap} - halting negotiation",
        ]
    (folder / "groups.log").write_text(writing.cycle(*messages))
    return [folder / "groups.log"]


def _matches(count):
    messages = [turn()]
    for n in range(count):
        messages += [request(f"{n}.0"), *matched(f"{n}.0", slot=f"slot1@n{n}")]
        messages += [request(f"{n}.1"), rejected(f"{n}.1")]
    return writing.cycle(*messages)


def _starts(folder, count):
    event = "001 ({:03}.000.000) 2024-03-07 09:05:03 Job executing on host: <192.0.2.2:9618>\n...\n"
    (folder / "starts.log").write_text(_matches(count))
    (folder / "events").write_text("".join(map(event.format, reversed(range(count)))))
    return [folder / "starts.log", "--events", folder / "events"]


def _match_log(folder, count):
    text = _matches(count)
    (folder / "both.log").write_text(text)
    (folder / "answers").write_text(writing.match_log_of(text))
    return [folder / "both.log", folder / "answers"]


def _cpu(arguments):
    return median(cost_of(*NEGOTOP, "report", *arguments, "--json").cpu for _ in range(RUNS))


def ten_times_the_input(inputs):
    kinds = [("groups", _groups, 2000), ("starts", _starts, 5000), ("MatchLog", _match_log, 8000)]
    for name, write, count in kinds:
        least, small, large = (_cpu(write(inputs.folder, n)) for n in (1, count, 10 * count))
        yield Figure(f"ten times the {name}, CPU", (large - least) / (small - least), "times", 15)
