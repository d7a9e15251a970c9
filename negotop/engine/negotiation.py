"""Everything that changes during one cycle, and the record of what was decided."""

from collections import Counter
from typing import NamedTuple

from negotop.engine.accountant import Accountant
from negotop.engine.autoclusters import Autoclusters, significant_names
from negotop.engine.concurrency import ConcurrencyLimits
from negotop.engine.policy import Policy
from negotop.engine.quotas import GroupTree
from negotop.engine.requests import Queue
from negotop.engine.search import Search
from negotop.engine.slots import Slots
from negotop.model.observed import Match, Rejection, Turn
from negotop.pool import syntax
from negotop.pool.classads import Ad
from negotop.pool.state import Job, Pool, SubmitterAd


class Assignment(NamedTuple):
    """A match as the schedd sees it: with the job that it will really run."""

    job: Job
    slot: str
    evicts: tuple[str, ...]


class Negotiation:
    def __init__(self, pool: Pool) -> None:
        self.policy = Policy.of(pool.config)
        self.groups = GroupTree(pool.config)
        self.accountant = Accountant(pool.accounts, pool.config, self.groups.named)
        self.slots = Slots(pool, self.policy, self.accountant, self.groups)
        self.concurrency = ConcurrencyLimits(pool.config, self.slots.visible)
        self.search = Search(self.slots, self.policy, self.concurrency)

        job_names: set[str] = set().union(*(job.ad for job in pool.jobs))
        autoclusters = Autoclusters(significant_names(self.slots.visible, self.policy, job_names))
        self._nobody = Queue([], autoclusters)
        self.queues = {key: Queue(jobs, autoclusters) for key, jobs in pool.idle.items()}
        self._most_running = pool.config.number("MAX_JOBS_RUNNING")
        self.running: Counter[str] = Counter()  # by schedd, counting this cycle's matches
        for ad in pool.submitters:
            self.running[ad.schedd] += ad.running
        policy_names = {
            name for text in self.policy.expressions for _, name in syntax.references(text)
        }
        self._watches_holders = not policy_names.isdisjoint(
            ("remoteuserresourcesinuse", "remotegroupresourcesinuse")
        )

        self.turns: list[Turn] = []
        self.matches: list[Match] = []
        self.rejections: list[Rejection] = []
        self.assignments: list[Assignment] = []

    def queue(self, ad: SubmitterAd) -> Queue:
        return self.queues.get((ad.name, ad.schedd), self._nobody)

    def room_on(self, schedd: str) -> float:
        return self._most_running - self.running[schedd]

    def about_submitter(self, name: str, serving: str | None) -> Ad:
        """What the negotiator adds to a request, for policy expressions to use."""
        accountant = self.accountant
        about = {
            "submitteruserprio": repr(accountant.priority(name)),
            "submitteruserresourcesinuse": repr(accountant.usage[name]),
        }
        if self.groups.active:
            group = self.groups.named[accountant.group(name)]
            about["submittergroup"] = syntax.quote(group.name)
            about["submittergroupquota"] = repr(group.quota)
            about["submittergroupresourcesinuse"] = repr(accountant.group_usage[group.key])
            about["submitternegotiatinggroup"] = syntax.quote(serving or group.name)
            about["submitterautoregroup"] = str(serving != group.name)
        return about | self.slots.live_usage(accountant) if self._watches_holders else about
