"""What a schedd lets run, whatever the negotiator would give it."""

from collections.abc import Container
from math import inf

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number
from negotop.model import versions
from negotop.model.codes import Hold
from negotop.pool.jobs import Job, user_of
from negotop.pool.schedds import Load, Schedd, project_of

_COOL_DOWN = "jobcooldownexpiration"


class ScheddPolicy:
    def __init__(self, schedd: Schedd, load: Load) -> None:
        """`load` may change afterwards."""
        config = schedd.config
        self.schedd = schedd
        self._load = load
        self._cools_down = config.version >= versions.COOL_DOWN
        self._has_own_limits = config.version >= versions.USERS_OWN_LIMITS and bool(
            schedd.user_limits or schedd.project_limits
        )
        self._start = config.expression("START_VANILLA_UNIVERSE")
        self.most_running = config.number("MAX_JOBS_RUNNING", least=-inf)
        self.offers_singly = config.flag("NEGOTIATE_ALL_JOBS_IN_CLUSTER")

    def is_curbed(self, now: int) -> bool:
        curb = self.schedd.config.expression("CURB_MATCHMAKING") or "false"
        return classads.holds(classads.evaluate(curb, self.schedd.ad, {}, now))

    def offers_per_turn(self) -> float:
        """To one submitter. It holds even when no file is transferred."""
        config = self.schedd.config
        if config.version < versions.OFFERS_PER_TURN:
            return inf
        if not config.flag("SCHEDD_ENABLE_PER_USER_MATCH_LIMITS"):
            return inf
        most = int(config.number("MAX_CONCURRENT_UPLOADS_PER_USER", least=-inf))
        if most == -1:
            most = int(config.number("MAX_CONCURRENT_UPLOADS")) // 5
        return most if most > 0 else inf

    def may_hold(self, names: Container[str]) -> bool:
        """Whether `hold_on` may find anything, for jobs that have these attributes."""
        return bool(self._start or self._has_own_limits or _COOL_DOWN in names)

    def hold_on(self, job: Job, now: int) -> Hold | None:
        """What keeps this job from any slot."""
        ad = job.ad
        if self._cools_down and number(ad, _COOL_DOWN, -1) >= now:
            return Hold.COOL_DOWN
        if self._has_own_limits:
            if self.room_for_user(ad) <= 0:
                return Hold.USER_LIMIT
            project = project_of(ad)
            if self._load.of_project[project] >= self.schedd.project_limits.get(project, inf):
                return Hold.PROJECT_LIMIT
        if self._start and not job.parallel:
            without_a_slot = classads.evaluate(self._start_for(ad, "undefined"), ad, {}, now)
            if classads.as_number(without_a_slot) == 0:
                return Hold.START_VANILLA
        return None

    def room_for_user(self, job: Ad) -> float:
        if not self._has_own_limits:
            return inf
        user = user_of(job)
        return self.schedd.user_limits.get(user, inf) - self._load.of_user[user]

    def request_ad(self, job: Job) -> Ad:
        """The job's ad, with what the schedd adds to its Requirements."""
        if job.parallel:  # it runs only on slots set aside for its scheduler
            added: str | None = f"TARGET.DedicatedScheduler =?= {syntax.quote(job.submitter)}"
        else:
            added = self.condition_for(job.ad)
        if not added:
            return job.ad
        return {**job.ad, "requirements": f"({added}) && ({job.ad.get('requirements', 'false')})"}

    def condition_for(self, job: Ad) -> str | None:
        """What START_VANILLA_UNIVERSE asks of a slot for this job."""
        return self._start_for(job) if self._start else None

    def _start_for(self, job: Ad, for_the_slot: str | None = None) -> str:
        """START_VANILLA_UNIVERSE, with its four scopes put as a job's Requirements would."""
        user = user_of(job)
        owner = {"name": syntax.quote(user), "jobsrunning": str(self._load.of_user[user])}

        def translated(scope: str, name: str) -> str | None:
            if scope == "job":
                return f"MY.{name}"
            if scope == "owner":
                return owner.get(name, "undefined")
            if scope == "schedd":
                return f"({self.schedd.ad.get(name, 'undefined')})"
            if scope == "slot":
                return for_the_slot or f"TARGET.{name}"
            return None if name == "currenttime" else for_the_slot

        return syntax.rewritten(self._start or "true", translated)
