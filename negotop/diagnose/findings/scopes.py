"""Tells the pool's findings from a user's, which are counted beside them and wake nobody."""

from collections import Counter

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.model.codes import Code, Level, Scope
from negotop.model.concluded import Finding

_A_USERS = (
    Code.NEVER_FITS,
    Code.REFUSED,
    Code.UNKNOWN_GROUP,
    Code.HOLD_LOOP,
    Code.FAILING_JOBS,
    Code.HELD_JOBS,
    Code.OVER_REQUESTING,
)
# What one user gets by a typo, most of them get only from a fault in the machines.
_UNLESS_COMMON = (Code.NEVER_FITS, Code.REFUSED)
_FEWEST = 3  # submitters


def with_scopes(findings: list[Finding], view: CycleView) -> list[Finding]:
    stopped = Counter(each.code for each in findings if each.code in _UNLESS_COMMON)
    the_pools = {code for code, users in stopped.items() if _is_common(code, users, view)}

    def is_a_users(finding: Finding) -> bool:
        is_competition = finding.level is Level.INFO and finding.subject in view.stories
        return is_competition or (finding.code in _A_USERS and finding.code not in the_pools)

    return [replace(each, scope=Scope.USER) if is_a_users(each) else each for each in findings]


def _is_common(code: Code, users: int, view: CycleView) -> bool:
    """Machines that run nothing and refuse whoever asks are broken, however few ask."""
    capacity = view.cycle.capacity
    waiting = [story for story in view.stories.values() if story.records]
    if code is Code.REFUSED and capacity and not capacity.cores.running and not view.cycle.matches:
        return users >= len(waiting)
    held_up = sum(story.outcome == code.value for story in waiting)
    return held_up >= _FEWEST and 2 * held_up > len(waiting)
