"""Findings about jobs that the negotiator never got to try."""

from collections.abc import Iterator

from negotop.explain.outcomes import HOLDS
from negotop.explain.scene import Scene, Story
from negotop.model.codes import Basis, Cause, Code, Hold, Level
from negotop.model.concluded import Finding
from negotop.model.observed import Withheld
from negotop.words import count, number, short

_REASONS = {
    Hold.COOL_DOWN: (
        "The schedd {schedd} keeps back {jobs} until a cool-down ends (JobCoolDownExpiration)."
    ),
    Hold.START_VANILLA: (
        "The schedd {schedd} does not offer {jobs}: its START_VANILLA_UNIVERSE is false for them."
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


def withheld(scene: Scene, story: Story) -> Iterator[Finding]:
    by_cause: dict[Cause, list[Withheld]] = {}
    for each in story.withheld:
        by_cause.setdefault(HOLDS[each.hold], []).append(each)
    for cause, parts in by_cause.items():
        yield Finding(
            code=Code(cause.value),
            subject=story.name,
            text=" ".join(map(_reason, parts)),
            basis=Basis.INFERRED,
            figures={"jobs": sum(each.jobs for each in parts), "limit": parts[0].limit},
        )


def _reason(withheld: Withheld) -> str:
    text = _REASONS[withheld.hold].format(
        schedd=withheld.schedd,
        jobs=f"{count(withheld.jobs, 'job')} of {short(withheld.submitter)}",
        limit=number(withheld.limit),
    )
    if withheld.assumed:
        text += " That is HTCondor's default: this schedd's own config was not to be had."
    return text


def no_machines(scene: Scene) -> Iterator[Finding]:
    if any(story.causes[0] is Cause.NO_MACHINES for story in scene.stories.values()):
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
