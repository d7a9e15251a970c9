"""The log's own lines, for a finding to show."""

from negotop.model.observed import Cycle, Match, Rejection
from negotop.readable import squeeze


def quote(cycle: Cycle, *events: Match | Rejection | None) -> tuple[str, ...]:
    lines = (_line_of(cycle, event) for event in events if event)
    return tuple(line for line in lines if line)


def first_line(cycle: Cycle) -> tuple[str, ...]:
    if not cycle.text:
        return ()
    return (squeeze(cycle.text[1:1000].partition("\n")[0]),)


def last_line(cycle: Cycle) -> tuple[str, ...]:
    if not cycle.text:
        return ()
    return (squeeze(cycle.text[cycle.text.rfind("\n") :]),)


def lines_with(cycle: Cycle, *phrases: str) -> tuple[str, ...]:
    """The first line that has each."""
    places = map(cycle.text.find, phrases)
    return tuple(_line_at(cycle.text, place) for place in places if place >= 0)


def _line_at(text: str, place: int) -> str:
    start = text.rfind("\n", 0, place)
    end = text.find("\n", place)
    return squeeze(text[start:end] if end >= 0 else text[start:])


def _line_of(cycle: Cycle, event: Match | Rejection) -> str | None:
    if isinstance(event, Match):
        opening, ending = f"Matched {event.job} ", f" {event.slot}"
    else:
        opening, ending = f"Rejected {event.job} ", f" {event.reason}"
    text, turn = cycle.text, cycle.turns[event.turn]
    place = text.find(opening, turn.at, turn.until)
    if place < 0:
        return None
    line = _line_at(text, place)
    head, found, _ = line.rpartition(ending)  # a pasted line may run on into prose
    return head + ending if found else line
