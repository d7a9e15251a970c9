"""The negotiator's configuration, checked once and put in the engine's terms."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from negotop.classad import syntax
from negotop.model import versions
from negotop.pool.config.settings import Config


@dataclass(frozen=True)
class Policy:
    preemption: bool
    early_preemption: bool
    pslot_preemption: bool
    preemption_requirements: str | None
    preemption_rank: str | None
    pre_job_rank: str | None
    post_job_rank: str | None
    job_constraint: str | None
    use_weights: bool
    discount_suspended: bool
    keep_match_list: bool
    requirements_are_stable: bool
    rank_is_stable: bool
    prefetch: bool
    depth_first: bool
    victims_keep_usage: bool
    shows_holders_floor: bool

    @staticmethod
    @lru_cache(maxsize=8)
    def of(config: Config) -> "Policy":
        return Policy(
            preemption=config.flag("NEGOTIATOR_CONSIDER_PREEMPTION"),
            early_preemption=config.flag("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION"),
            pslot_preemption=config.flag("ALLOW_PSLOT_PREEMPTION"),
            preemption_requirements=config.expression("PREEMPTION_REQUIREMENTS"),
            preemption_rank=config.expression("PREEMPTION_RANK"),
            pre_job_rank=config.expression("NEGOTIATOR_PRE_JOB_RANK"),
            post_job_rank=config.expression("NEGOTIATOR_POST_JOB_RANK"),
            job_constraint=config.expression("NEGOTIATOR_JOB_CONSTRAINT"),
            use_weights=config.flag("NEGOTIATOR_USE_SLOT_WEIGHTS"),
            discount_suspended=config.flag("NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES"),
            keep_match_list=config.flag("NEGOTIATOR_MATCHLIST_CACHING"),
            requirements_are_stable=config.flag("PREEMPTION_REQUIREMENTS_STABLE"),
            rank_is_stable=config.flag("PREEMPTION_RANK_STABLE"),
            prefetch=config.flag("NEGOTIATOR_PREFETCH_REQUESTS"),
            depth_first=config.flag("NEGOTIATOR_DEPTH_FIRST"),
            victims_keep_usage=config.version >= versions.VICTIMS_KEEP_USAGE,
            shows_holders_floor=config.version >= versions.HOLDERS_FLOOR,
        )

    @cached_property
    def named(self) -> set[str]:
        """The attributes that its expressions name."""
        return {name for _, name in syntax.references_in(self.expressions)}

    @property
    def expressions(self) -> list[str]:
        every = (
            self.pre_job_rank,
            self.post_job_rank,
            self.preemption_requirements,
            self.preemption_rank,
        )
        return [text for text in every if text]
