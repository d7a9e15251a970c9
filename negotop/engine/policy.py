"""The pool's configuration, checked once and put in the engine's terms."""

from dataclasses import dataclass

from negotop.pool import knobs, syntax
from negotop.pool.config import Config
from negotop.pool.state import Pool


@dataclass(frozen=True)
class Policy:
    preemption: bool
    early_preemption: bool
    pslot_preemption: bool
    preemption_requirements: str | None
    preemption_rank: str | None
    pre_job_rank: str | None
    post_job_rank: str | None
    use_weights: bool
    keep_match_list: bool

    @classmethod
    def of(cls, config: Config) -> "Policy":
        return cls(
            preemption=config.flag("NEGOTIATOR_CONSIDER_PREEMPTION"),
            early_preemption=config.flag("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION"),
            pslot_preemption=config.flag("ALLOW_PSLOT_PREEMPTION"),
            preemption_requirements=config.expression("PREEMPTION_REQUIREMENTS"),
            preemption_rank=config.expression("PREEMPTION_RANK"),
            pre_job_rank=config.expression("NEGOTIATOR_PRE_JOB_RANK"),
            post_job_rank=config.expression("NEGOTIATOR_POST_JOB_RANK"),
            use_weights=config.flag("NEGOTIATOR_USE_SLOT_WEIGHTS"),
            keep_match_list=config.flag("NEGOTIATOR_MATCHLIST_CACHING"),
        )

    @property
    def expressions(self) -> list[str]:
        every = (
            self.pre_job_rank,
            self.post_job_rank,
            self.preemption_requirements,
            self.preemption_rank,
        )
        return [text for text in every if text]


def left_out(pool: Pool, expressions: set[str]) -> list[str]:
    """What this pool uses that the engine does not model.

    `expressions` are the ones that matching evaluated.
    """
    config = pool.config
    in_use = [knob for knob in knobs.UNMODELLED_SWITCHES if config.flag(knob)]
    in_use += [knob for knob in knobs.UNMODELLED_EXPRESSIONS if config.text(knob)]
    remarks = [
        f"{knob} is in use but not modelled, so real decisions may differ" for knob in in_use
    ]
    called = {name for text in expressions if "(" in text for name in syntax.functions(text)}
    for name in sorted(called & knobs.INEXACT_FUNCTIONS):
        remarks.append(
            f"{name}() is in use, and may not give here what it gives the real negotiator"
        )
    return remarks
