"""Why a job does not get a slot that is free for it: a limit on its owner, or other jobs."""

from negotop.classad import syntax
from negotop.diagnose.jobs.trial import Trial
from negotop.match.analysis import Analyst, Fit
from negotop.match.census import Census
from negotop.match.masks import mask_of, members, without
from negotop.model.causes import Cause
from negotop.pool.jobs import Job


class Rivalry:
    def __init__(self, analyst: Analyst) -> None:
        self._analyst = analyst
        self._won: dict[Trial, dict[str | None, int]] = {}
        self._leftovers: dict[tuple[Fit, Trial, int], str | None] = {}

    def cause_of(self, job: Job, fit: Fit, trial: Trial) -> Cause:
        limit = self.limit_on(job, trial)
        if limit:
            return limit
        won = self._units_won(trial)
        unmatched = fit.fits & self.unmatched(trial)
        others_gain = fit.fits != unmatched | (fit.fits & won.get(job.submitter, 0))
        is_passed_over = bool(unmatched) and not trial.story(job).matched
        # With no rival, a share that affords no whole slot is all that can be in the way.
        is_alone = is_passed_over and unmatched == fit.fits
        if (others_gain or is_passed_over) and trial.has_had_its_share(job, is_alone):
            return Cause.OVER_SHARE
        return Cause.UNKNOWN if is_alone else Cause.QUEUED

    def limit_on(self, job: Job, trial: Trial) -> Cause | None:
        """What would keep its owner from having more, however much room there was."""
        limit = trial.limit_on(job)
        is_capped = limit is not Cause.CONCURRENCY_LIMIT and self.capped(job, trial)
        return Cause.CEILING if is_capped else limit

    def capped(self, job: Job, trial: Trial) -> Census | None:
        """Matches again with the owner's real usage. None if a machine still accepts the job."""
        story = trial.story(job)
        if not self._analyst.caps or not story.account:
            return None
        usage = {"submitteruserresourcesinuse": repr(story.account.usage or 0.0)}
        if story.group:
            usage["submittergroupresourcesinuse"] = repr(story.group.final_usage or 0.0)
            usage["submittergroupquota"] = repr(story.group.quota or 0.0)
            usage["submittergroup"] = syntax.quote(story.group.name)
        census = self._analyst.census(job, usage)
        return None if census.fits or census.takes else census

    def takers(self, job: Job, trial: Trial) -> dict[str | None, int]:
        """How many of the free slots that fit it go to each submitter. None is to nobody."""
        fits = self._analyst.fit(job).fits
        won = {who: units & fits for who, units in self._units_won(trial).items()}
        return {who: units.bit_count() for who, units in won.items() if units}

    def unmatched(self, trial: Trial) -> int:
        return self._units_won(trial).get(None, 0)

    def leftover(self, job: Job, fit: Fit, trial: Trial, among: int) -> str | None:
        """A matched slot of those that still has room for it once the trial's jobs are on it."""
        inventory = self._analyst.inventory
        matched = among and without(among & fit.fits & inventory.divisible, self.unmatched(trial))
        if not matched:
            return None
        alike = (fit, trial, matched)
        if alike not in self._leftovers:
            names = (inventory.units[row].name for row in members(matched))
            with_room = (name for name in names if trial.leaves_room(job, name))
            self._leftovers[alike] = next(with_room, None)
        return self._leftovers[alike]

    def _units_won(self, trial: Trial) -> dict[str | None, int]:
        if trial not in self._won:
            rows: dict[str | None, list[int]] = {}
            for row, unit in self._analyst.inventory.units.items():
                match = trial.match_of.get(unit.name)
                rows.setdefault(match.submitter if match else None, []).append(row)
            self._won[trial] = {who: mask_of(each) for who, each in rows.items()}
        return self._won[trial]
