"""In words: what has happened to a job before, by its own ad."""

from collections.abc import Iterator

from negotop.pool.tries import Tries
from negotop.readable import clip

_LONGEST_REASON = 400
_FIRST_VACATE_CODE = 1000  # a lower one is a hold code
_HOLD_CODES = {
    1: "someone ran condor_hold",
    3: "its own periodic_hold or on_exit_hold was true",
    6: "its executable could not be started",
    12: "its output could not be transferred",
    13: "its input could not be transferred",
    14: "its initial directory could not be reached",
    15: "it was submitted on hold",
    16: "its input is being spooled",
    20: "it missed its deferral time",
    21: "a machine's WANT_HOLD was true",
    26: "the schedd's SYSTEM_PERIODIC_HOLD was true",
    34: "it used more than it asked for",
}
_VACATE_CODES = {
    1000: "its own policy vacated it",
    1001: "the schedd's policy vacated it",
    1002: "its shadow failed",
    1003: "it did not start",
    1004: "someone ran condor_vacate_job",
    1006: "the machine would not activate the claim",
    1007: "the starter failed",
    1008: "the link to the machine was lost",
    1011: "the machine's PREEMPT was true",
    1013: "the startd shut down",
    1014: "the machine was drained",
    1018: "the machine's RANK preferred another job",
    1019: "a user with a better priority preempted it",
    1021: "its container failed",
    1024: "its scratch directory could not be set up",
}


def hold_reason_in_words(reason: str | None, code: int) -> str:
    if reason:
        return f'"{clip(reason, _LONGEST_REASON)}"'
    return _HOLD_CODES.get(code, f"hold code {code}" if code else "not known here")


def tries_in_words(tries: Tries) -> Iterator[str]:
    if tries.tries:
        yield _runs(tries)
    if tries.holds:
        reason = hold_reason_in_words(tries.hold_reason, tries.hold_code)
        yield f"It has been held and released {_times(tries.holds)}. The last reason: {reason}."
    if tries.exits:
        yield (
            f"It has exited and gone back to the queue {_times(tries.exits)}{_last_exit(tries)}, "
            "by its max_retries or on_exit_remove."
        )
    elif tries.vacate_code >= _FIRST_VACATE_CODE or (tries.vacate_reason and not tries.holds):
        yield f"The last try ended because {_vacating(tries)}."
    elif tries.starts < tries.tries and not tries.holds:
        yield "The ShadowLog and that machine's StarterLog say why."


def _times(times: int) -> str:
    return {1: "once", 2: "twice"}.get(times, f"{times:,} times")


def _runs(tries: Tries) -> str:
    text = f"It has been tried {_times(tries.tries)}"
    if tries.last_slot:
        text += f", last on {tries.last_slot}"
    if not tries.starts:
        return f"{text}, and its program has never started."
    failed = tries.tries - tries.starts
    return f"{text}, and failed to start {_times(failed)}." if failed > 0 else f"{text}."


def _last_exit(tries: Tries) -> str:
    if tries.exit_signal is not None:
        return f", last on signal {tries.exit_signal}"
    return "" if tries.exit_code is None else f", last with exit code {tries.exit_code}"


def _vacating(tries: Tries) -> str:
    if tries.vacate_reason:
        return f'of this: "{clip(tries.vacate_reason, _LONGEST_REASON)}"'
    return _VACATE_CODES.get(tries.vacate_code, f"of VacateReasonCode {tries.vacate_code}")
