"""Compares waiting jobs with the pool's machines: could each run, and what is in the way."""

from functools import cached_property

from msgspec import Struct

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.match.census import SIZES, Census
from negotop.match.inventory import Inventory
from negotop.match.objections import opens_at, reads_the_clock
from negotop.match.questions import Side
from negotop.model.codes import Verdict
from negotop.model.names import ROOT, group_of
from negotop.pool.holds import Holds
from negotop.pool.jobs import Job, stands_for
from negotop.pool.state import Pool

FORBIDDING = (Verdict.NEVER_FITS, Verdict.REFUSED)
OUT_OF_REACH = "having no IP version in common with its schedd"
BY_ITS_SCHEDD = "START_VANILLA_UNIVERSE"
LIVE_USAGE = ("SubmitterUserResourcesInUse", "SubmitterGroupResourcesInUse")
# A policy that caps what a submitter holds does not make a job unfit, so it is judged without.
_HOLDING_NOTHING = dict.fromkeys(map(str.lower, LIVE_USAGE), "0") | {"submittergroupquota": "1e9"}
_OF_A_KIND = {*SIZES, "user", "requirements", "concurrencylimits", "maxhosts"}
_NEWCOMERS_PRIORITY = 500.0


class Fit(Struct, frozen=True, eq=False, gc=False):
    """The little that is kept of a census. Like jobs share one. Its masks are of units."""

    verdict: Verdict
    fits: int
    takes: int
    kept_from: int
    too_wide: str | None = None  # in words, if the pool has too few slots for all its nodes


class Analyst:
    def __init__(self, pool: Pool, earlier: Inventory | None = None) -> None:
        """An `earlier` inventory is used if it is of the same slots. It is not for two threads."""
        self.pool = pool
        if earlier and earlier.is_of(pool.slots, pool.now):
            self.inventory = earlier
        else:
            self.inventory = Inventory(pool.slots, pool.now)
        self.holds = Holds(pool)
        self._groups = {name.lower(): name for name in pool.config.names("GROUP_NAMES")}
        self._about: dict[str, Ad] = {}
        self._names: tuple[str, ...] = ()  # the attributes by which `_fits` tells jobs apart
        self._names_looked_up = -1
        self._fits: dict[tuple[str | None, ...], Fit] = {}
        self._masks: dict[int, int] = {}  # equal ones are kept once

    @cached_property
    def hidden(self) -> dict[str, int]:
        return self.inventory.hidden_by(self.pool.config)

    @cached_property
    def _by_cluster(self) -> dict[tuple[str, str], list[Job]]:
        clusters: dict[tuple[str, str], list[Job]] = {}
        for job in self.pool.jobs:
            clusters.setdefault((job.submitter, job.id.partition(".")[0]), []).append(job)
        return clusters

    @cached_property
    def parallel_jobs(self) -> list[Job]:
        return [job for jobs in self.pool.idle.values() if jobs[0].parallel for job in jobs]

    def find(self, submitter: str, job_id: str, schedd: str | None) -> Job | None:
        """The job's ad.

        `schedd` is a name or an address, and matters when several have a job of that id.
        """
        cluster, _, proc = job_id.partition(".")
        jobs = [
            job for job in self._by_cluster.get((submitter, cluster), []) if stands_for(job, proc)
        ]
        if len(jobs) > 1:
            names = {schedd, *(ad.schedd for ad in self.pool.submitters if ad.address == schedd)}
            jobs = [job for job in jobs if job.schedd in names]
        return jobs[0]._replace(id=job_id) if jobs else None

    def fit(self, job: Job) -> Fit:
        key = self._key(job)
        fit = self._fits.get(key)
        if fit is None:
            fit = self._judge(job)
            looked_up = self.inventory.table.job_names()
            if len(looked_up) != self._names_looked_up:
                self._names_looked_up = len(looked_up)
                self._names = tuple(looked_up | _OF_A_KIND | self._names_in_size_checks)
                self._fits.clear()
                key = self._key(job)
            self._fits[key] = fit
        return fit

    @cached_property
    def _names_in_size_checks(self) -> set[str]:
        """They decide which units refuse a job, though matching may not get as far as to them."""
        checks = self.inventory.table.expressions_named("withinresourcelimits")
        return {name for scope, name in syntax.references_in(checks) if scope == "target"}

    def refusing(self, job: Job) -> int:
        """The units that suit it, and whose own policy is all that is in the way."""
        is_too_wide = self.fit(job).too_wide
        return 0 if is_too_wide else self.census(job).refuses

    def _key(self, job: Job) -> tuple[str | None, ...]:
        return (job.submitter, job.schedd, *map(job.ad.get, self._names))

    def _judge(self, job: Job) -> Fit:
        census = self.census(job)
        verdict, nodes = census.verdict, job.nodes
        if verdict in FORBIDDING and self._may_depend_on_time(job) and opens_at(census):
            verdict = Verdict.DEFERRED
        room = census.room_for(nodes) if nodes > 1 else 1
        if 0 < room < nodes:
            reason = f"It needs {nodes:,} slots at once, and the pool has {room:,} that suit it"
            return Fit(Verdict.NEVER_FITS, 0, 0, 0, reason)
        fits, takes, once = census.fits, census.takes, self._masks.setdefault
        return Fit(verdict, once(fits, fits), once(takes, takes), census.kept_from)

    def _may_depend_on_time(self, job: Job) -> bool:
        return self._a_start_reads_the_clock or reads_the_clock(job.ad["requirements"])

    @cached_property
    def _a_start_reads_the_clock(self) -> bool:
        return any(map(reads_the_clock, self.inventory.table.expressions_named("start")))

    def census(self, job: Job, usage: Ad = _HOLDING_NOTHING) -> Census:
        """`usage` is what the negotiator would say that its submitter and its group hold."""
        inventory, policy = self.inventory, self.holds.policies[job.schedd]
        own = policy.request_ad(job) if job.parallel else job.ad
        ad = {**own, **self._about_submitter(job.submitter), **usage}
        barred = self.hidden | {OUT_OF_REACH: inventory.out_of_reach(policy.schedd)}
        condition = None if job.parallel else policy.condition_for(job.ad)
        if condition:
            everyone = inventory.table.everyone
            allowed = inventory.table.where(condition, Side.JOB, ad, everyone)
            barred[BY_ITS_SCHEDD] = everyone ^ allowed
        return Census(inventory, ad, {name: rows for name, rows in barred.items() if rows})

    def _about_submitter(self, name: str) -> Ad:
        """What the negotiator adds to a request."""
        if name not in self._about:
            account = self.pool.accounts.get(name)
            priority = repr((account and account.priority) or _NEWCOMERS_PRIORITY)
            group = syntax.quote(self._groups.get(group_of(name, self._groups), ROOT))
            about = {"submitteruserprio": priority, "submittorprio": priority}
            about |= {"submitternegotiatinggroup": group, "submitterautoregroup": "false"}
            self._about[name] = about | {"submittergroup": group} if self._groups else about
        return self._about[name]

    @property
    def caps(self) -> tuple[str, ...]:
        """The names that change with each match, of those that matching has looked up."""
        looked_up = self.inventory.table.job_names()
        return tuple(name for name in LIVE_USAGE if name.lower() in looked_up)
