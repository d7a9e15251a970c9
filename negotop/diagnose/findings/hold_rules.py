"""Findings about jobs that the negotiator never got to try."""

from collections.abc import Iterator

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.from_turns import LONG_UNOFFERED
from negotop.model.causes import (
    OF_A_HOLD,
    Cause,
)
from negotop.model.codes import Basis, Code, Hold, Level
from negotop.model.concluded import Finding
from negotop.model.observed import Withheld
from negotop.readable import count, number, short, span

_REASONS = {
    Hold.COOL_DOWN: (
        "The schedd {schedd} keeps back {jobs} until a cool-down ends (JobCoolDownExpiration)."
    ),
    Hold.START_VANILLA: (
        "The schedd {schedd} does not offer {jobs}: its START_VANILLA_UNIVERSE is false."
    ),
    Hold.USER_LIMIT: (
        "The schedd {schedd} keeps back {jobs}: the user's record there has a MaxJobsRunning. "
        "`condor_qusers -long` shows it."
    ),
    Hold.PROJECT_LIMIT: (
        "The schedd {schedd} keeps back {jobs}: the project is at its own MaxJobsRunning."
    ),
    Hold.MAX_JOBS_RUNNING: (
        "The schedd {schedd} keeps back {jobs}: it may run {limit} at once (MAX_JOBS_RUNNING)."
    ),
    Hold.CURBED: (
        "The schedd {schedd} keeps back {jobs}: its CURB_MATCHMAKING is true, so it offers none."
    ),
    Hold.OFFERS_PER_TURN: (
        "The schedd {schedd} keeps back {jobs}: it offers a submitter at most {limit} in a turn, "
        "less any that are sending their input (MAX_CONCURRENT_UPLOADS_PER_USER; 0 lifts it)."
    ),
    Hold.JOB_CONSTRAINT: "NEGOTIATOR_JOB_CONSTRAINT leaves out {jobs} on {schedd}.",
    Hold.SUBMITTER_CONSTRAINT: "NEGOTIATOR_SUBMITTER_CONSTRAINT leaves out {jobs} on {schedd}.",
    Hold.OPTED_OUT: (
        "The negotiator leaves out {jobs} on {schedd}: the submitter ad has SkipMatchmaking."
    ),
}


def withheld(view: CycleView, story: Story) -> Iterator[Finding]:
    by_cause: dict[Cause, list[Withheld]] = {}
    for each in story.withheld:
        by_cause.setdefault(OF_A_HOLD[each.hold], []).append(each)
    for cause, parts in by_cause.items():
        yield Finding(
            code=Code(cause.value),
            subject=story.name,
            text=" ".join(hold_in_words(each, _jobs_of(each)) for each in parts),
            basis=Basis.INFERRED,
            figures={"jobs": sum(each.jobs for each in parts), "limit": parts[0].limit},
        )


def _jobs_of(withheld: Withheld) -> str:
    return f"{count(withheld.jobs, 'job')} of {short(withheld.submitter)}"


def hold_in_words(withheld: Withheld, jobs: str) -> str:
    template = _REASONS[withheld.hold]
    text = template.format(schedd=withheld.schedd, jobs=jobs, limit=number(withheld.limit))
    if withheld.assumed:
        text += " That is HTCondor's default: negotop does not have this schedd's config."
    return text


def offered_nothing(view: CycleView, story: Story) -> Iterator[Finding]:
    seconds = view.unoffered_for(story.name)
    if seconds < LONG_UNOFFERED or story.withheld:
        return
    yield Finding(
        code=Code.SCHEDD_LIMIT,
        subject=story.name,
        text=nothing_offered(story, seconds),
        basis=Basis.INFERRED,
        level=Level.WARNING,
        evidence=story.turns[0].evidence[:1],
        figures={"seconds": seconds},
    )


def nothing_offered(story: Story, seconds: float) -> str:
    text = (
        f"The schedd on {story.turns[0].schedd_called} says that {short(story.name)} has idle "
        "jobs, but offered the negotiator none"
    )
    if seconds:
        text += f" in any turn for {span(seconds)}"
    text += (
        ". It does so at MAX_JOBS_RUNNING or a user's own limit, under CURB_MATCHMAKING, "
        "START_VANILLA_UNIVERSE or NEGOTIATOR_JOB_CONSTRAINT, and for jobs that are cooling down"
    )
    if seconds < LONG_UNOFFERED:
        text += "; or the jobs have just started or left"
    return f"{text}. Its SchedLog says which."


def no_machines(view: CycleView) -> Iterator[Finding]:
    if any(story.outcome is Cause.NO_MACHINES for story in view.stories.values()):
        yield Finding(
            code=Code.NO_MACHINES,
            subject=None,
            text=(
                "The negotiator sees no machines, so nothing can be matched. Either none is in "
                "the pool, or NEGOTIATOR_SLOT_CONSTRAINT hides them all; `condor_status` tells."
            ),
            basis=Basis.OBSERVED,
            level=Level.FAULT,
        )
