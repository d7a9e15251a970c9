"""A search for a setting in words, the same on the screen and in text."""

from collections.abc import Callable, Iterator

from negotop.model.aims import Aim, Measure
from negotop.model.comparison import LEAST_SCATTER
from negotop.model.search import Attempt, Search
from negotop.readable import listing, roughly, short

_MOST_NAMES = 4
_TITLES = {Measure.RUNNING: "cores", Measure.SHARE: "share", Measure.WAIT: "median wait"}
Cell = Callable[[Attempt], str]


def columns(search: Search) -> dict[str, Cell]:
    """Of the table of values, by title."""
    runs = search.comparison.runs
    cells: dict[str, Cell] = {"value": lambda each: each.label + " (today)" * each.is_today}
    if search.aim:
        cells[_TITLES.get(search.measure, "pool busy")] = lambda each: (
            _over(each) + search.measure.show(each.figure)
        )
        cells["range"] = lambda each: _range(each, search.measure)
        cells["meets it"] = lambda each: f"{each.runs_meeting} of {runs} runs"
    cells.setdefault("pool busy", lambda each: f"{each.busy:.0%}")
    for name in [] if search.aim else _most_moved(search.attempts):
        cells[short(name)] = _cores_of(name)
    return cells


def _over(attempt: Attempt) -> str:
    return "over " * attempt.is_a_lower_bound


def _told(attempt: Attempt, search: Search) -> str:
    return _over(attempt) + search.measure.in_words(attempt.figure)


def _range(attempt: Attempt, measure: Measure) -> str:
    ends = (min(attempt.figures, default=None), max(attempt.figures, default=None))
    return " to ".join(dict.fromkeys(map(measure.show, ends)))


def _cores_of(name: str) -> Cell:
    return lambda attempt: roughly(attempt.running.get(name, 0))


def _most_moved(attempts: list[Attempt]) -> list[str]:
    def movement(name: str) -> float:
        cores = [each.running.get(name, 0) for each in attempts]
        return max(cores) - min(cores)

    names = sorted({name for each in attempts for name in each.running})
    return sorted(sorted(names, key=movement, reverse=True)[:_MOST_NAMES])


def verdict(search: Search) -> Iterator[str]:
    aim, runs = search.aim, search.comparison.runs
    if not aim:
        yield f"Under each name are its mean cores, the median of {runs} runs. These moved most."
        scatter = max(each.scatter for each in search.attempts)
        if scatter:
            yield f"Runs of one value differ by up to {roughly(scatter)}, so less may be chance."
    elif search.today.meets:
        state = f"with {', '.join(search.given)} alone" if search.given else "as things are"
        figure = _told(search.today, search)
        yield f"The aim is met {state}, at {figure}, so {search.setting} needs no change."
        yield from _near_thing(search, search.today)
    elif search.best:
        yield from _found(search, search.best)
    else:
        yield from _not_found(search, aim)
    if any(each.is_a_lower_bound for each in search.attempts):
        yield 'Where a wait is "over" a time, most jobs would still be waiting at the end.'


def _found(search: Search, best: Attempt) -> Iterator[str]:
    yield (
        f"The least change that would meet the aim is {search.setting} = {best.label}: "
        f"{_told(best, search)} instead of {_told(search.today, search)}."
    )
    yield from _near_thing(search, best)
    here, today = search.attempts.index(best), search.attempts.index(search.today)
    further = search.attempts[here:] if here > today else search.attempts[:here]
    failing = [each.label for each in further if not each.meets]
    if failing:
        yield f"Going further does not always help: it is not met with {listing(failing)}."
    if not search.today.is_in_range and abs(here - today) == 1:
        yield "It is at the end of the range, so a smaller change may do too."


def steps(search: Search) -> list[str]:
    """To deploy the best. The last may be a line to copy."""
    others = f"It holds only together with {', '.join(search.given)}."
    return [others, *search.deployment] if search.given else list(search.deployment)


def _near_thing(search: Search, attempt: Attempt) -> Iterator[str]:
    runs = search.comparison.runs
    if attempt.runs_meeting != runs:
        surer = search.surest.label if search.surest else "no value"
        met = f"met in {attempt.runs_meeting} of {runs} runs"
        yield f"That is a near thing, {met}; {surer} meets it in all."


def _not_found(search: Search, aim: Aim) -> Iterator[str]:
    tried = [each for each in search.attempts if each.is_in_range]
    yield f"No value from {tried[0].label} to {tried[-1].label} would meet the aim."
    closest, today = search.closest, search.today
    if not closest or closest.figure is None:
        yield f"{short(aim.name)} has no job in that time, so it has no wait."
    elif _is_better(closest, today, aim):
        yield f"The closest is {closest.label}, with {_told(closest, search)}."
    else:
        yield (
            f"In that range {search.setting} does not help: no value does better than today's "
            f"{_told(today, search)} by more than the runs differ among themselves."
        )


def _is_better(attempt: Attempt, today: Attempt, aim: Aim) -> bool:
    if today.figure is None:
        return True
    gain = aim.shortfall(today.figure) - aim.shortfall(attempt.figure)
    ranges = [max(each.figures) - min(each.figures) for each in (attempt, today)]
    return gain > max(sum(ranges) / 2, LEAST_SCATTER * today.figure)
