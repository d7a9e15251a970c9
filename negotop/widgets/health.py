"""The health line, and the bar of the pool's cores under it."""

from negotop.model.capacity import Capacity, ResourceUse
from negotop.model.codes import Idle
from negotop.readable import MARKS, clip, span
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.charts import shares
from negotop.words.cores import idle_in_words
from negotop.words.health import Health

_HEALTHY = Ink("✔ ", "good")
_SHORTEST_BAR = 12


def health_lines(health: Health, capacity: Capacity | None, width: int) -> list[Line]:
    """The idle cores are told on the first line if there is room, and else beside the bar."""
    mark = Ink(f"{MARKS[health.level]} ", health.level) if health.level else _HEALTHY
    room = width - len(mark.text) - len(health.troubles) - 2
    load, idle = health.load, idle_in_words(capacity) if capacity else ""
    if idle and len(load) + 1 + len(idle) <= room:
        load, idle = f"{load} {idle}", ""
    troubles = Ink(f"  {health.troubles}", health.level or "dim")
    first = [mark, Ink(clip(load, max(1, room)).ljust(room), "strong"), troubles]
    return [first, _bar_line(capacity, bool(idle), width)] if capacity else [first]


def _bar_line(capacity: Capacity, tells_the_idle: bool, width: int) -> Line:
    age = f"  slots {span(capacity.age)} old" if capacity.age else ""
    idle = ""
    if tells_the_idle:
        forms = [f"  {idle_in_words(capacity, most)}" for most in range(len(Idle), 0, -1)]
        room = width - len(age) - _SHORTEST_BAR
        idle = next((form for form in forms if len(form) <= room), forms[-1])
    return [*_bar(capacity.cores, width - len(idle) - len(age)), Ink(idle), Ink(age, "dim")]


def _bar(cores: ResourceUse, width: int) -> Line:
    harmless = sum(idle for cause, idle in cores.idle.items() if cause.is_harmless)
    wasted = cores.total - cores.running - harmless
    running, lost, spare = shares([cores.running, wasted, harmless], max(0, width))
    return [Ink("█" * running, "accent"), Ink("▒" * lost, "warning"), Ink("░" * spare, "dim")]
