"""Finds an attribute in a changed expression that no ad has."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from negotop.classad import syntax
from negotop.errors import NEARLY, UsageError, nearest_word
from negotop.pool.config import knobs
from negotop.sim.setup import Setup

# The negotiator or a daemon adds these at times, so the pool's ads may happen not to show them.
_WELL_KNOWN = """
    SubmitterUserPrio SubmittorPrio SubmitterUserResourcesInUse SubmitterGroup SubmitterGroupQuota
    SubmitterGroupResourcesInUse SubmitterNegotiatingGroup SubmitterAutoregroup
    RemoteUserPrio RemoteUserResourcesInUse RemoteUserFloor RemoteGroup RemoteGroupQuota
    RemoteGroupResourcesInUse RemoteNegotiatingGroup RemoteAutoregroup RemoteUser RemoteOwner
    GroupQuota GroupResourcesInUse GroupResourcesAllocated AccountingGroup AcctGroup AcctGroupUser
    CurrentTime MyCurrentTime JobStart TotalJobRunTime TotalClaimRunTime RetirementTimeRemaining
    MaxJobRetirementTime EnteredCurrentState EnteredCurrentActivity EnteredCurrentStatus QDate
    PreemptingUser PreemptingRank CurrentRank Draining Offline PartitionableSlot DynamicSlot
    Cpus GPUs Memory Disk TotalCpus TotalGPUs TotalMemory TotalDisk TotalSlotCpus TotalSlotGPUs
    TotalSlotMemory DetectedCpus DetectedGPUs DetectedMemory RequestCpus RequestGPUs RequestMemory
    RequestDisk ConcurrencyLimits NiceUser JobPrio NumJobStarts KFlops Mips SlotWeight ProjectName
    ExpectedMachineGracefulDrainingBadput ExpectedMachineGracefulDrainingCompletion
    ExpectedMachineQuickDrainingBadput ExpectedMachineQuickDrainingCompletion
    """.split()  # noqa: SIM905
EXPRESSIONS = (
    *knobs.POLICY_EXPRESSIONS,
    *knobs.SLOT_EXPRESSIONS,
    *knobs.DEFRAG_EXPRESSIONS,
    *knobs.SHOWN_BY_A_SLOT,
    "NEGOTIATOR_JOB_CONSTRAINT",
    "GROUP_SORT_EXPR",
)


class NameCheck:
    def __init__(self, setup: Setup, also: Iterable[str] = ()) -> None:
        """`also` are names that the change itself gives the slots."""
        self._also = set(also)
        self._setup = setup

    def remarks_on(self, text: str, where: str, old: str = "") -> Iterator[str]:
        """Raises for a name that is nearly another. Those of the `old` expression stand."""
        if syntax.unquote(text):
            raise UsageError(f"{where}: in quotes it is text, not an expression; leave them out")
        names = {name for _, name in syntax.references(text)}
        names -= {name for _, name in syntax.references(old or "true")}
        for name in sorted(names.difference(map(str.lower, _WELL_KNOWN))):
            if name in self._known:
                continue
            spelt = syntax.spelling_in(text, name) or name
            near = nearest_word(name, self._known.values(), NEARLY)
            if near:
                raise UsageError(f"{where}: no slot or job has {spelt}; did you mean {near}?")
            yield f"none of these slots or jobs has {spelt}, so in {where} it is undefined"

    @cached_property
    def _known(self) -> dict[str, str]:
        pool = self._setup.pool
        names: set[str] = self._also.union(*pool.slots, *self._setup.job_ads())
        known = {name: pool.spelling.get(name, name) for name in names}
        return known | {name.lower(): name for name in _WELL_KNOWN}
