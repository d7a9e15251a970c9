"""Asked for against used in words, the same in a terminal and on the page."""

from collections.abc import Callable, Iterator, Sequence

from negotop.model.waste import RESOURCES, SETTLED, Choice, Replay, Request, Waste, WasteRow
from negotop.readable import UNKNOWN, agree, count, listing, roughly, sentence, short, size, span
from negotop.words.comparison import fidelity
from negotop.words.usage import from_to, part_in_words

_IN_PART = "*"
_NEARLY_ALL = 0.9  # of the running time
_WORTH_SAYING = 0.0005  # of the pool
_LEAST = 0.005  # core-hours; less is shown as 0
_TITLES = {"memory": "memory", "cores": "cores", "gpus": "GPUs"}
_HOURS = {"cores": "core-hours", "gpus": "GPU-hours"}
_CHOICES = {
    Choice.WORST: "To save time it is of the {} in which they stranded most.",
    Choice.LAST: "To save time it is of the last {} alone.",
}
_HOW_MEASURED = {
    "memory": f"a MemoryUsage above 0 from a run of {span(SETTLED)} or more",
    "cores": "a measured RemoteUserCpu from a finished run of a minute or more",
    "gpus": "a GPUsAverageUsage, which takes a machine that monitors its GPUs",
}


def _used_of_asked(row: WasteRow, resource: str) -> str:
    """Such as "700 MB of 7 GB". Empty if none was asked for."""
    request: Request = getattr(row, resource)
    if request.asked is None:
        return ""
    show = _in_whole_megabytes if resource == "memory" else roughly
    if request.used is None:
        return f"{UNKNOWN} of {show(request.asked)}"
    mark = _IN_PART if request.measured < _NEARLY_ALL else ""
    return f"{mark}{show(request.used)} of {show(request.asked)}"


def _in_whole_megabytes(memory: float) -> str:
    return size(round(memory))


def waste_in_words(waste: Waste) -> Iterator[str]:
    """A paragraph for each resource that was asked for."""
    for resource in RESOURCES:
        request: Request = getattr(waste.total, resource)
        title = _TITLES[resource]
        if not request.asked:
            continue
        if request.used is None:
            yield f"The use of {title} is unknown: no job has {_HOW_MEASURED[resource]}."
            continue
        jobs, part = _jobs(request), part_in_words(request.used / request.asked)
        if resource == "memory":
            peak = f"At their peak, {jobs} used {part} of the memory that they asked for."
            yield " ".join([peak, *_stranded(waste), *_enough(waste)])
        else:
            mean = f"On average, {jobs} kept {part} of their {title} busy."
            yield " ".join([mean, *_unused(waste, resource)])


def _jobs(request: Request) -> str:
    if request.measured >= _NEARLY_ALL:
        return "the jobs"
    return f"the measured jobs ({part_in_words(request.measured)} of the running time)"


def _stranded(waste: Waste) -> Iterator[str]:
    stranded = waste.total.stranded
    if stranded is None:
        return
    if stranded < _LEAST:
        yield "No core was found idle for want of the rest."
        return
    part = stranded / waste.offered if waste.offered else 0
    share = f", {part:.1%} of the pool" if part >= _WORTH_SAYING else ""
    yield (
        f"The difference stranded about {roughly(stranded)} core-hours{share}: cores stood idle "
        "while jobs waited for memory."
    )
    yield from _whose(waste, lambda row: row.stranded)


def _enough(waste: Waste) -> Iterator[str]:
    for name, (memory, runs, exceeded_by) in list(waste.enough.items())[:1]:
        measured = f"the {count(runs, 'measured run')}"
        if exceeded_by:
            measured = f"all but {exceeded_by:,} of the {runs:,} measured runs"
        yield f"A request of {size(memory)} would have sufficed for {measured} of {short(name)}."


def _unused(waste: Waste, resource: str) -> Iterator[str]:
    unused = getattr(waste.total, resource).unused
    if unused >= _LEAST:
        yield f"That left {roughly(unused)} {_HOURS[resource]} held and unused."
        yield from _whose(waste, lambda row: getattr(row, resource).unused)


def _whose(waste: Waste, amount: Callable[[WasteRow], float | None]) -> Iterator[str]:
    if len(waste.rows) > 1:
        worst = max(waste.rows, key=lambda row: amount(row) or 0)
        part = (amount(worst) or 0) / (amount(waste.total) or 1)
        which = "All of it" if part > 1 - 1e-9 else f"The largest part, {min(part, 0.99):.0%},"
        yield f"{which} is due to {short(worst.name)}."


def waste_cells(row: WasteRow) -> dict[str, str]:
    """By the title of their column."""
    return {
        "": short(row.name) or "together",
        "memory": _used_of_asked(row, "memory"),
        "enough": size(row.enough.memory) if row.enough else "",
        "cores": _used_of_asked(row, "cores"),
        "GPUs": _used_of_asked(row, "gpus"),
        "unused": roughly(row.cores.unused),
        "stranded": roughly(row.stranded),
    }


def legend(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """For a table of `waste_cells`."""
    cells = [cell for _, *figures in rows for cell in figures]
    text = "Each pair is what a job used, of what it asked for."
    amounts = [title for title in titles if title in ("unused", "stranded")]
    if amounts:
        text += " " + sentence(f"{listing(amounts)} {agree(len(amounts), 'are')} in core-hours")
    if any(cell.startswith(UNKNOWN) for cell in cells):
        text += f" {UNKNOWN} is unknown."
    if any(cell.startswith(_IN_PART) for cell in cells):
        text += f" {_IN_PART} was measured for under {_NEARLY_ALL:.0%} of the running time."
    return text


def replay_in_words(replay: Replay) -> str:
    """What was run, and how far to trust it."""
    first, *others = [(short(name), size(memory)) for name, memory in replay.requests.items()]
    asks = ["{} had asked for {}".format(*first), *(" for ".join(each) for each in others)]
    what = f"replay {from_to(replay.since, replay.until)}"
    condition = f"if {listing(asks, most=len(asks))}"
    if not replay.comparison:
        return f"A {what}, as {condition}, was given up: {replay.failure}."
    sentences = [f"A {what}: as it was → {condition}."]
    if replay.choice:
        length = span((replay.until - replay.since).total_seconds())
        sentences.append(_CHOICES[replay.choice].format(length))
    if replay.comparison.errors:
        sentences.append(fidelity(replay.comparison.errors))
    return " ".join(sentences)
