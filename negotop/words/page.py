"""The sentences of the page for a committee, whose readers need not know HTCondor."""

from collections.abc import Iterator

from negotop.model.causes import Cause
from negotop.model.codes import Idle
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.usage import HOUR, WHOLE, DueBy, UsageRow
from negotop.readable import count, number, roughly, short, span
from negotop.words.usage import coverage_in_words, from_to, part_in_words

_ALIKE = 0.02  # a change of less than this part is none
IDLE_BECAUSE = {
    Idle.DRAINING: "the machine was being emptied",
    Idle.OFFLINE: "the machine was asleep or switched off",
    Idle.BROKEN: "the slot called itself broken",
    Idle.EXCLUDED: "the negotiator was set not to offer them",
    Idle.BETWEEN_JOBS: "a job was starting or ending",
    Idle.STRANDED: "the machine had too little memory, disk or GPUs left",
    Idle.FRAGMENTED: "too few cores were free together",
    Idle.RESERVED: "the machine was kept for other jobs",
    Idle.HELD_BACK: "a quota or a limit kept the jobs out",
    Idle.NEXT_CYCLE: "jobs were waiting for the next cycle",
    Idle.NOT_STARTING: "jobs fitted, and did not start",
    Idle.UNWANTED: "no waiting job wanted them",
    Idle.UNKNOWN: "the input does not show why",
}


def title_of(row: UsageRow) -> str:
    return {WHOLE_POOL: "The whole pool", ROOT: "Those in no group"}.get(row.name, short(row.name))


def verdict(row: UsageRow, whole: UsageRow) -> str:
    """What it used, against what it was due or what there was."""
    if row.used is None:
        return f"The input does not show how much {_name(row)} used."
    used = f"{title_of(row)} used {roughly(row.used)} core-hours"
    if row.name == WHOLE_POOL and row.offered:
        return f"{used}, {row.used / row.offered:.0%} of the {roughly(row.offered)} that it had."
    if row.name == WHOLE_POOL:
        return f"{used}. How many it had is unknown."
    if row.due:
        sentences = [f"{used}, {row.used / row.due:.0%} of the {roughly(row.due)} that were due."]
    elif row.due is None:
        sentences = [f"{used}. How many were due is unknown."]
    else:
        sentences = [f"{used}, and none were due."]
    mean, size = row.mean("used"), whole.mean("offered")
    if mean and size:
        sentences.append(
            f"On average that is {_cores(mean)}, or {part_in_words(mean / size)} of the pool."
        )
    return " ".join(sentences)


def _name(row: UsageRow) -> str:
    return "the whole pool" if row.name == WHOLE_POOL else short(row.name)


def _cores(amount: float) -> str:
    return f"{roughly(amount)} core{'s' * (roughly(amount) != '1')}"


def due_in_words(rows: list[UsageRow]) -> str:
    if all(row.due is None for row in rows):
        return "What was due is unknown, since the input does not have the pool's policy."
    text = (
        "What is due is, at each moment, as much of what the jobs wanted as the quota or the fair "
        "share allowed. Cores that others leave idle can bring use above it."
    )
    if any(row.due_by is DueBy.TODAY for row in rows):
        text += " Where the quotas of the time are not known, it goes by today's."
    return text


def before_in_words(whole: UsageRow, covered: float) -> str:
    text = f"The period before ran {from_to(whole.since, whole.until)}."
    if covered >= WHOLE:
        return text
    return f"{text} {coverage_in_words(covered)} So compare the mean cores, and not the totals."


def trend(row: UsageRow, earlier: UsageRow | None) -> str:
    """By mean cores, since the input may cover more of one period than of the other."""
    now, then = row.mean("used"), earlier.mean("used") if earlier else None
    if now is None or then is None:
        return f"Whether {_name(row)} used more or less than in the period before is unknown."
    held = f"{title_of(row)} held {_cores(now)} on average"
    if not then:
        return f"{held}, and none in the period before."
    change = now / then - 1
    if abs(change) < _ALIKE:
        return f"{held}, about as many as in the period before."
    direction = "up" if change > 0 else "down"
    return f"{held}, {direction} {abs(change):.0%} from {roughly(then)} in the period before."


def waits_in_words(row: UsageRow) -> str:
    if row.wait_median is None:
        if row.starts == 0:
            return f"No job of {_name(row)} started."
        return f"How long the jobs of {_name(row)} waited is unknown: that takes a job history."
    sentences = [
        f"Half of the jobs of {_name(row)} waited {span(row.wait_median)} or less, and nine in ten "
        f"{span(row.wait_90)} or less."
    ]
    if row.starts is not None:
        sentences.append(f"Jobs started {count(row.starts, 'time')}.")
    if row.evicted:
        cost = f", which cost {roughly(row.lost)} core-hours" if row.lost else ""
        sentences.append(f"Evictions and holds cut {count(row.evicted, 'run')} short{cost}.")
    return " ".join(sentences)


def shortfall(row: UsageRow) -> str:
    if row.short is None:
        return f"Whether {_name(row)} fell short of its due is unknown."
    if not row.short:
        return f"{title_of(row)} was never well below its due."
    hours = sum(row.short.values())
    part = part_in_words(min(1, hours / (row.hours * row.covered)))
    return f"{title_of(row)} was below its due for {span(hours * HOUR)}, {part} of the time."


def no_shortfall(rows: list[UsageRow]) -> str:
    if all(row.short is None for row in rows):
        return "Whether anyone fell short of their due is unknown."
    return "Nobody was ever well below their due."


def cause_in_words(cause: Cause) -> str:
    """Of a job that waited."""
    return "the input does not show why" if cause is Cause.UNKNOWN else cause.summary


def idle_in_words(whole: UsageRow) -> Iterator[str]:
    if whole.idle is None or not whole.offered:
        yield "How many cores were idle is unknown: that takes the pool, or a recording of it."
        return
    idle = sum(whole.idle.values())
    yield (
        f"Of the whole pool's {roughly(whole.offered)} core-hours, {roughly(idle)} were idle, or "
        f"{part_in_words(idle / whole.offered)}."
    )
    yield coverage_in_words(whole.covered)
    if whole.gpu_hours_offered and whole.gpu_hours is not None:
        yield (
            f"Jobs held {roughly(whole.gpu_hours)} of its {roughly(whole.gpu_hours_offered)} "
            "GPU-hours."
        )


def size_in_words(whole: UsageRow) -> str:
    cores = whole.mean("offered")
    return f", in a pool of {number(round(cores))} cores" if cores else ""
