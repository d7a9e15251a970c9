"""Findings about machines that fail their jobs, and about jobs that keep failing."""

from collections.abc import Iterator
from datetime import datetime

from negotop.diagnose.by_submitter import CycleView
from negotop.model.codes import Basis, Code, Level
from negotop.model.concluded import Finding
from negotop.model.observed import Symptom
from negotop.model.runs import LATEST
from negotop.readable import agree, clock, count, listing, matches, number, short, size, span

# By HoldReasonCode.
_HOLDS = {
    1: "someone asked for it",
    3: "its own policy asked for it",
    6: "its program could not be started",
    12: "its output could not be transferred",
    13: "its input could not be transferred",
    14: "its working directory could not be used",
    15: "it was submitted on hold",
    26: "the site's policy asked for it",
    34: "it used more memory or disk than it asked for",
    46: "it ran for longer than allowed",
    47: "it ran for longer than allowed",
}
_OF_A_MACHINE = (Code.BLACK_HOLE, Code.CLAIMS_FAILING)


def symptoms(view: CycleView) -> Iterator[Finding]:
    return (finding_of(each) for each in view.cycle.symptoms if each.code in _WORDS)


def finding_of(symptom: Symptom) -> Finding:
    is_inferred = symptom.code in (*_OF_A_MACHINE, Code.OVER_REQUESTING)
    return Finding(
        code=symptom.code,
        subject=symptom.subject,
        job=symptom.job,
        text=_WORDS[symptom.code](symptom),
        basis=Basis.INFERRED if is_inferred else Basis.OBSERVED,
        level=Level.FAULT if symptom.code in _OF_A_MACHINE else Level.WARNING,
        figures=dict(symptom.figures),
    )


def exit_in_words(code: int) -> str:
    return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"


def hold_code_in_words(code: int) -> str:
    """To follow "held"."""
    return f"because {_HOLDS[code]} (code {code})" if code in _HOLDS else f"with code {code}"


def _figure(symptom: Symptom, name: str) -> int:
    return round(symptom.figures.get(name, 0))


def _since(symptom: Symptom) -> str:
    return clock(datetime.fromtimestamp(min(max(0, _figure(symptom, "since")), LATEST)))


def _whose(symptom: Symptom) -> str:
    return listing([f"{short(name)} ({jobs:,})" for name, jobs in symptom.jobs_of.items()], 4)


def failures_in_words(symptom: Symptom) -> str:
    """Of a black hole."""
    jobs = _figure(symptom, "jobs")
    if "hold_code" in symptom.figures:
        fate = f"was held {hold_code_in_words(_figure(symptom, 'hold_code'))}"
    else:
        fate = exit_in_words(_figure(symptom, "exit_code"))
    which = "Each" if _figure(symptom, "with_that_code") == jobs else "The usual one"
    seconds = symptom.figures.get("seconds", 0)
    took = f"after about {span(seconds)}" if seconds >= 1 else "at once"
    return (
        f"From {_since(symptom)} on, {count(jobs, 'job')} in a row failed on it, while like jobs "
        f"succeeded on other machines. {which} {fate}, {took}. They were jobs of "
        f"{_whose(symptom)}, such as {symptom.job}."
    )


def _black_hole(symptom: Symptom) -> str:
    failures = failures_in_words(symptom)
    return f"{symptom.subject} is a black hole. {failures} Its StarterLog may say why."


def _claims_failing(symptom: Symptom) -> str:
    return (
        f"{symptom.subject} has had {matches(_figure(symptom, 'matches'))} in "
        f"{count(_figure(symptom, 'cycles'), 'cycle')} since {_since(symptom)}, and no job has "
        f"started on it, although jobs start elsewhere. The matches were for {_whose(symptom)}. "
        "Its StartLog says whether it refuses the claims; if that is silent, the startd is stuck "
        "or cannot be reached."
    )


def _also(symptom: Symptom) -> str:
    others = _figure(symptom, "jobs") - 1
    return f" {count(others, 'other job')} {agree(others, 'do')} the same." if others else ""


def _hold_loop(symptom: Symptom) -> str:
    return (
        f"Job {symptom.job} of {short(symptom.subject)} has been held "
        f"{number(_figure(symptom, 'times'))} times, and is released to fail again. It was last "
        f"held {hold_code_in_words(_figure(symptom, 'hold_code'))}.{_also(symptom)} `condor_q -af "
        "LastHoldReason` gives the details."
    )


def _failing_jobs(symptom: Symptom) -> str:
    return (
        f"Job {symptom.job} of {short(symptom.subject)} has ended "
        f"{number(_figure(symptom, 'times'))} times, and is run again each time. It last "
        f"{exit_in_words(_figure(symptom, 'exit_code'))}.{_also(symptom)}"
    )


def _held_jobs(symptom: Symptom) -> str:
    text = f"{short(symptom.subject)} has {count(_figure(symptom, 'jobs'), 'job')} on hold."
    if _figure(symptom, "hold_code"):
        alike = _figure(symptom, "with_that_code")
        which = "Each" if alike == _figure(symptom, "jobs") else f"Each of {alike:,}"
        text += f" {which} was held {hold_code_in_words(_figure(symptom, 'hold_code'))}."
    return f"{text} `condor_q -hold` gives the reasons."


def _over_requesting(symptom: Symptom) -> str:
    cores = _figure(symptom, "cores")
    return (
        f"{count(cores, 'core')} {agree(cores, 'are')} idle for lack of memory that "
        f"{count(_figure(symptom, 'jobs'), 'running job')} of {short(symptom.subject)} "
        f"{agree(_figure(symptom, 'jobs'), 'hold')}. On average each has "
        f"{size(_figure(symptom, 'asked'))}, and has used {size(_figure(symptom, 'used'))} so far."
    )


_WORDS = {
    Code.BLACK_HOLE: _black_hole,
    Code.CLAIMS_FAILING: _claims_failing,
    Code.HOLD_LOOP: _hold_loop,
    Code.FAILING_JOBS: _failing_jobs,
    Code.HELD_JOBS: _held_jobs,
    Code.OVER_REQUESTING: _over_requesting,
}
