"""Shares the height of the main screen among its panes, by how much each has to show."""

from typing import NamedTuple

_LEAST_WHY, _MOST_WHY = 4, 14


class Heights(NamedTuple):
    """With their borders. The Why pane has the rest."""

    submitters: int
    events: int


def share_out(room: int, border: int, submitters: int, events: int, why: int = 0) -> Heights:
    """`submitters` and `events` are the rows that those tables have, and `border` is a pane's.

    While the Why pane is being read it gets room for its `why` lines, as far as there is any.
    """
    wanted = Heights(
        submitters=border + 1 + max(1, submitters),
        events=border + (1 + events if events else 0),
    )
    for_why = border + max(_LEAST_WHY, min(room // 5, _MOST_WHY), min(why, room * 3 // 5))
    least_events = min(wanted.events, border + max(3, room // 6))
    if why:
        least_events = min(least_events, max(border, room - for_why - border - 3))
    for_submitters = max(border + 2, min(wanted.submitters, room - for_why - least_events))
    spare = max(0, room - for_submitters - for_why - least_events)
    return Heights(for_submitters, min(wanted.events, least_events + spare * 2 // 3))
