"""Everything that changes during one cycle, and the record of what was decided."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.engine import autoclusters
from negotop.engine.accountant import Accountant
from negotop.engine.autoclusters import Autocluster, Autoclusters
from negotop.engine.backlog import Backlog
from negotop.engine.concurrency import ConcurrencyLimits
from negotop.engine.groundwork import Groundwork
from negotop.engine.offering import Offering
from negotop.engine.policy import Policy
from negotop.engine.prospects import Prospects
from negotop.engine.quotas import GroupTree
from negotop.engine.search import Search
from negotop.engine.slots import Slots
from negotop.engine.stock import Stock
from negotop.model.codes import Rejected
from negotop.model.names import ROOT
from negotop.model.observed import Match, Rejection, Turn
from negotop.pool.jobs import Job
from negotop.pool.state import Pool

_HOLDERS_USAGE = ("remoteuserresourcesinuse", "remotegroupresourcesinuse")


class Assignment(NamedTuple):
    """A match as the schedd sees it: with the job that it will really run."""

    job: Job
    slot: str
    evicts: tuple[str, ...]


class Waiting(NamedTuple):
    """A pool's idle jobs, by schedd."""

    backlogs: Mapping[str, Mapping[str, Backlog]]  # and by submitter; none is empty
    autoclusters: Mapping[str, Autoclusters]


def autoclusters_for(
    backlogs: Mapping[str, Mapping[str, Backlog]],
    visible: Sequence[Ad],
    job_names: set[str],
    pool: Pool,
    groundwork: Groundwork,
) -> dict[str, Autoclusters]:
    """How each schedd sorts its jobs, given what those slots and the policy look up."""
    arguments = (visible, Policy.of(pool.config), job_names.copy())
    looked_up = groundwork.call("names", autoclusters.names_looked_up, *arguments)
    asked = autoclusters.asked_for(looked_up, pool.config)
    found = {}
    for name, schedd in pool.schedds.items():
        before = autoclusters.asked_before(
            ad for each in backlogs[name].values() for ad in each.clustered
        )
        significant = autoclusters.significant_on(schedd.config, asked | before) & job_names
        found[name] = groundwork.call(("schedd", name), Autoclusters, significant, looked_up)
    return found


class Negotiation:
    def __init__(self, pool: Pool, stock: Stock, waiting: Waiting, groundwork: Groundwork) -> None:
        """The pool's own slots and jobs are not looked at."""
        self.policy = policy = Policy.of(pool.config)
        self.groups = groundwork.call("groups", GroupTree, pool.config)
        self.groups.divide(stock.totals.quota_total)
        self.accountant = Accountant(pool.accounts, pool.config, self.groups)
        self.accountant.open_with(stock.totals.usage)
        self.slots = Slots(stock, pool.now, policy, self.accountant, self.groups, groundwork)
        self.concurrency = ConcurrencyLimits(pool.config, stock.totals.limits)
        self.search = Search(self.slots, policy, self.concurrency)
        self.schedds = {
            name: Offering(
                schedd,
                waiting.backlogs[name],
                waiting.autoclusters[name],
                policy.job_constraint,
                pool.now,
            )
            for name, schedd in pool.schedds.items()
        }
        self.prospects: Prospects | None = None  # if only the matches are wanted
        self.may_end_early = False  # the same, and nothing but them lasts
        self._watches_holders = not policy.named.isdisjoint(_HOLDERS_USAGE)

        self.turns: list[Turn] = []
        self.matches: list[Match] = []
        self.rejections: list[Rejection] = []
        self.last_rejection: dict[tuple[str, str, Autocluster], Rejected] = {}  # by queue too
        self.assignments: list[Assignment] = []

    @property
    def has_nothing_left(self) -> bool:
        return self.may_end_early and self.prospects is not None and self.prospects.are_over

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
