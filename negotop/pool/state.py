"""A pool at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from negotop.classad.classads import Ad
from negotop.model.codes import Reality
from negotop.model.observed import Account
from negotop.pool.config.settings import Config
from negotop.pool.jobs import Job, is_waiting, offer_order
from negotop.pool.notes import Note, Topic
from negotop.pool.schedds import Schedd
from negotop.pool.submitters import SubmitterAd


@dataclass(frozen=True)
class Pool:
    slots: tuple[Ad, ...]
    jobs: tuple[Job, ...]
    submitters: tuple[SubmitterAd, ...]
    schedds: Mapping[str, Schedd]  # every one that a job or a submitter ad names
    accounts: Mapping[str, Account]
    config: Config  # the negotiator's
    now: int
    remarks: tuple[str, ...] = ()
    # Idle jobs that a submitter's ads count and that are not among `jobs`.
    unseen: Mapping[str, int] = field(default_factory=dict)
    silent_schedds: tuple[str, ...] = ()  # those that did not answer
    spelling: Mapping[str, str] = field(default_factory=dict)  # of attribute names
    reality: Reality = Reality.SIMULATED
    last_cycle: int | None = None  # when it began
    has_config: bool = True
    notes: tuple[Note, ...] = ()  # the text of each is among the remarks
    # The machine of each schedd that the collector lists, even of one with no jobs.
    schedd_hosts: Mapping[str, str] = field(default_factory=dict)
    other_negotiators: tuple[str, ...] = ()  # of the same pool

    @property
    def negotiator_trouble(self) -> str | None:
        return next((each.text for each in self.notes if each.topic is Topic.NEGOTIATOR_DOWN), None)

    @property
    def schedd_names(self) -> set[str]:
        """Even of those that have no jobs."""
        return {*self.schedds, *self.schedd_hosts, *self.silent_schedds}

    @property
    def out_of_sight(self) -> tuple[str, ...]:
        """The submitters that had idle jobs on a schedd which did not answer."""
        waiting = (ad for ad in self.submitters if ad.idle and ad.schedd in self.silent_schedds)
        return tuple(sorted({ad.name for ad in waiting}))

    def as_changed(self) -> "Pool":
        """What earlier cycles failed to do says nothing of a pool that has been changed since."""
        return replace(self, reality=Reality.CHANGED) if self.reality is Reality.OBSERVED else self

    def know_idle(self, queues: Mapping[tuple[str, str], list[Job]]) -> None:
        """Spares the sorting, for one that has kept its queues in order."""
        vars(self)["idle"] = {key: list(queues[key]) for key in sorted(queues) if queues[key]}

    @cached_property
    def unheard(self) -> set[tuple[str, str]]:
        """The queues of `idle` that no submitter ad counts. The negotiator gives them no turn."""
        return self.idle.keys() - {(ad.name, ad.schedd) for ad in self.submitters if ad.idle}

    @cached_property
    def idle(self) -> dict[tuple[str, str], list[Job]]:
        """The jobs that wait for a match, by submitter and schedd, in the order of their offer."""
        queues: dict[tuple[str, str], list[Job]] = {}
        for job in filter(is_waiting, self.jobs):
            queues.setdefault((job.submitter, job.schedd), []).append(job)
        return {key: sorted(queues[key], key=offer_order) for key in sorted(queues)}

    def place_of(self, job: Job) -> int:
        """As `places`, for one job."""
        return [each.id for each in self.idle[job.submitter, job.schedd]].index(job.id) + 1

    @cached_property
    def places(self) -> dict[tuple[str, str], int]:
        """By schedd and id: each waiting job's place in its owner's queue there, from 1."""
        queues = self.idle.values()
        return {(job.schedd, job.id): n for jobs in queues for n, job in enumerate(jobs, 1)}
