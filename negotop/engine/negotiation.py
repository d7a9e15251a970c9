"""Everything that changes during one cycle, and the record of what was decided."""

from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.engine import autoclusters
from negotop.engine.accountant import Accountant
from negotop.engine.autoclusters import Autoclusters
from negotop.engine.concurrency import ConcurrencyLimits
from negotop.engine.groundwork import Groundwork
from negotop.engine.offering import Offering
from negotop.engine.policy import Policy
from negotop.engine.quotas import GroupTree
from negotop.engine.search import Search
from negotop.engine.slots import Slots
from negotop.model.codes import Rejected
from negotop.model.names import ROOT
from negotop.model.observed import Match, Rejection, Turn
from negotop.pool.jobs import Job, in_batches
from negotop.pool.state import Pool

_HOLDERS_USAGE = ("remoteuserresourcesinuse", "remotegroupresourcesinuse")


class Assignment(NamedTuple):
    """A match as the schedd sees it: with the job that it will really run."""

    job: Job
    slot: str
    evicts: tuple[str, ...]


class _Waiting(NamedTuple):
    """The jobs of one queue."""

    batches: list[list[Job]]
    names: set[str]  # of their attributes
    clustered: list[Ad]  # those that their schedd has put in an autocluster


def _sorted_out(jobs: list[Job]) -> _Waiting:
    batches = list(in_batches(jobs))
    ads = [batch[0].ad for batch in batches]
    names: set[str] = set().union(*ads)
    clustered = (
        [ad for ad in ads if "autoclusterattrs" in ad] if "autoclusterattrs" in names else []
    )
    return _Waiting(batches, names, clustered)


class Negotiation:
    def __init__(self, pool: Pool, groundwork: Groundwork) -> None:
        self.policy = Policy.of(pool.config)
        self.groups = GroupTree(pool.config)
        self.accountant = Accountant(pool.accounts, pool.config, self.groups.named)
        self.slots = Slots(pool, self.policy, self.accountant, self.groups, groundwork)
        self.concurrency = ConcurrencyLimits(pool.config, self.slots.stock.holding_limits)
        self.search = Search(self.slots, self.policy, self.concurrency)
        self.schedds = self._offerings(pool, groundwork)
        references = (each for text in self.policy.expressions for each in syntax.references(text))
        self._watches_holders = any(name in _HOLDERS_USAGE for _, name in references)

        self.turns: list[Turn] = []
        self.matches: list[Match] = []
        self.rejections: list[Rejection] = []
        self.last_rejection: dict[tuple[str, str, int], Rejected] = {}  # by queue and autocluster
        self.assignments: list[Assignment] = []

    def _offerings(self, pool: Pool, groundwork: Groundwork) -> dict[str, Offering]:
        call = groundwork.call
        queues = {
            queue: call(("jobs", queue), _sorted_out, jobs) for queue, jobs in pool.idle.items()
        }
        job_names: set[str] = set().union(*(each.names for each in queues.values()))
        arguments = (self.slots.stock.visible, self.policy, job_names)
        looked_up = call("names", autoclusters.names_looked_up, *arguments)
        asked = autoclusters.asked_for(looked_up, pool.config)

        offerings = {}
        for name, schedd in pool.schedds.items():
            own = (each for (_, where), each in queues.items() if where == name)
            before = autoclusters.asked_before(ad for each in own for ad in each.clustered)
            significant = autoclusters.significant_on(schedd.config, asked | before) & job_names
            kinds = call(("schedd", name), Autoclusters, significant, looked_up)
            offerings[name] = Offering(schedd, kinds, self.policy.job_constraint, pool.now)
        for (submitter, name), each in queues.items():
            offerings[name].enqueue(submitter, each.batches, groundwork)
        return offerings

    def about_submitter(self, name: str, serving: str | None) -> Ad:
        """What the negotiator adds to a request, for policy expressions to use."""
        accountant, groups = self.accountant, self.groups
        priority = repr(accountant.priority(name))
        about = {
            "submitteruserprio": priority,
            "submittorprio": priority,
            "submitteruserresourcesinuse": repr(accountant.usage[name]),
            "submitternegotiatinggroup": syntax.quote(serving or ROOT),
            "submitterautoregroup": str(groups.root.autoregroup and serving in (None, ROOT)),
        }
        if groups.active:
            group = groups.named[accountant.group(name)]
            about["submittergroup"] = syntax.quote(group.name)
            about["submittergroupquota"] = repr(group.quota)
            about["submittergroupresourcesinuse"] = repr(accountant.group_usage[group.key])
        return about | self.slots.live_usage(accountant) if self._watches_holders else about
