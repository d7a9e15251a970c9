"""One outcome for each submitter and group, by its cause and not by the daemon's wording."""

from negotop.explain.story import Scene, Story
from negotop.model import ROOT, Group, Reason, Rejection, Turn

LIMIT_WORDS = ("submitter limit exceeded", "group quota exceeded", "fair share exceeded")
BUSY_WORDS = ("PREEMPTION_REQUIREMENTS == False", "insufficient priority")
MISFITS = ("never-fits", "fits-if-drained", "refused")
_SLACK = 1e-3  # the log rounds


def unmet(group: Group) -> float | None:
    """The slot weight that the group still wants after the cycle, at least."""
    if group.requested is None:
        return None
    held = group.final_usage if group.final_usage is not None else max(group.usage or 0, group.cap or 0)
    return max(0.0, group.requested - held)


def is_starved(group: Group) -> bool:
    return group.passed_over and (group.requested or 0) > (group.usage or 0) + _SLACK


def takes_surplus(group: Group) -> bool:
    given = max(group.allocated or 0, min(group.cap or 0, group.requested or float("inf")))
    regrouping = group.name == ROOT and group.autoregroup
    return group.quota is not None and given >= group.quota + 1 and not regrouping


class Outcomes:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._quota_bound = self._find_quota_bound()

    def _find_quota_bound(self) -> set[str]:
        """The groups whose cap, rather than a lack of slots, left their jobs waiting."""
        scene, cycle = self._scene, self._scene.cycle
        stopped = {group.name for group in cycle.groups if group.halted}
        last_spins: dict[str, list[Turn]] = {}
        for turn in cycle.turns:
            if turn.group and turn.announced:
                spin = last_spins.setdefault(turn.group, [])
                came_round = spin and (spin[0].submitter, spin[0].schedd) == (turn.submitter, turn.schedd)
                if came_round or (spin and spin[0].spin != turn.spin):
                    spin.clear()
                spin.append(turn)
        # A last spin that matches nothing yet keeps a submitter on its list had slots left, but no quota for them.
        for name, spin in last_spins.items():
            if not any(turn.matched for turn in spin) and any(turn.stayed and turn.stop != "deadline" for turn in spin):
                stopped.add(name)
        stopped.update(cycle.turns[r.turn].group or "" for r in cycle.rejections if r.reason == "group quota exceeded")
        bound = set()
        for group in cycle.groups:
            left = unmet(group)
            wants_more = any(s.rejections or s.waiting for s in scene.members[group.name]) or (left or 0) > _SLACK
            has_the_pool = group.cap is not None and group.cap >= (cycle.weight or float("inf"))
            if group.name in stopped and wants_more and not has_the_pool:
                bound.add(group.name)
        return bound

    def of_group(self, group: Group) -> tuple[str, ...]:
        members = self._scene.members[group.name]
        surplus = ("surplus",) if takes_surplus(group) else ()
        if is_starved(group):
            return ("starved",)
        if group.name in self._quota_bound:
            return ("group-quota", *surplus)
        if surplus:
            return surplus
        if any(story.causes[0] not in ("served", "running", "filled") for story in members):
            return ("under-quota",) if self._scene.cycle.origin != "collector" else ("unknown",)
        if any(story.matched for story in members):
            return ("served",)
        return ("running",) if group.requested is not None and group.requested <= (group.usage or 0) else ("unknown",)

    def of_submitter(self, story: Story, reasons: tuple[Reason, ...]) -> tuple[str, ...]:
        """The deciding cause, then the others that also hold."""
        causes = self._deciding(story, reasons)
        if causes[0] in ("served", "filled", "running"):
            return causes
        return tuple(dict.fromkeys([*causes, *(reason.cause for reason in reasons)]))

    def _deciding(self, story: Story, reasons: tuple[Reason, ...]) -> tuple[str, ...]:
        cycle = self._scene.cycle
        stops = {turn.stop for turn in story.last_turns}
        if "error" in stops:
            return ("schedd-error",)
        if "deadline" in stops:
            return ("time-limit",)
        if not story.turns or stops <= {"no-jobs", "opted-out"}:
            return self._without_a_turn(story, stops == {"no-jobs"})
        if not self._has_jobs_left(story):
            return ("served",) if cycle.origin == "engine" or self._ran_out_of_requests(story) else ("filled",)
        if "ceiling" in stops:
            return ("ceiling",)
        held_back = (self._limit(story),) if any(turn.stayed for turn in story.last_turns) else ()
        if not reasons:
            unlogged = sum(turn.tried for turn in story.turns) > story.matched and not cycle.reasons_logged
            return held_back or (("no-reason",) if unlogged else ("unknown",))
        accounted_for = sum(reason.jobs or 0 for reason in reasons) >= story.waiting
        if accounted_for and all(reason.cause in (*MISFITS, "concurrency-limit") for reason in reasons):
            return (reasons[0].cause, *held_back)
        if not held_back and reasons[0].cause == "busy" and self._lost_out_by_share(story):
            return ("over-share", "busy")
        return held_back or (reasons[0].cause,)

    def _lost_out_by_share(self, story: Story) -> bool:
        """Its share stopped it while there were slots, and by its next turn others had taken them."""
        last_match = max((n for n, turn in enumerate(story.turns) if turn.matched), default=0)
        held = any(turn.stayed and turn.stop not in ("deadline", "ceiling") for turn in story.turns[last_match:])
        return held and len(self._scene.cycle.matches) > story.matched and self._limit(story) == "over-share"

    def _without_a_turn(self, story: Story, said_to_have_no_jobs: bool) -> tuple[str, ...]:
        cycle = self._scene.cycle
        # With preemption on, the first spin gives a turn to everyone on its list who has idle jobs.
        listed = cycle.complete and not story.turns and story.name in cycle.prefetched
        passed_by = listed and not self._scene.switched_off("NEGOTIATOR_CONSIDER_PREEMPTION")
        if said_to_have_no_jobs or passed_by or (story.account and story.account.idle == 0):
            return ("running",)
        misfits = tuple(d.verdict for d in story.diagnoses.values() if d.verdict in MISFITS)
        if story.group and is_starved(story.group):
            return ("starved", *misfits)
        if story.group and story.group.name in self._quota_bound:
            return ("group-quota", *misfits)
        if misfits and len(misfits) == len(story.diagnoses):
            return misfits
        was_due = cycle.origin == "engine" or listed or story.turns
        return ("not-reached" if cycle.complete and was_due else "unknown", *misfits)

    def _has_jobs_left(self, story: Story) -> bool:
        if self._scene.cycle.origin == "engine" and story.account:
            return bool(story.account.idle)
        # Only a submitter with idle jobs gets a turn.
        return bool(story.waiting or story.rejections or not story.matched)

    def _ran_out_of_requests(self, story: Story) -> bool:
        unfinished = self._scene.cycle.turns[-1] if not self._scene.cycle.complete else None
        return all(turn.announced and turn is not unfinished for turn in story.last_turns) and all(
            any(not turn.stop for turn in story.turns if turn.schedd == last.schedd) for last in story.last_turns
        )

    def _limit(self, story: Story) -> str:
        """What its limit stood for."""
        if story.group and story.group.name in self._quota_bound:
            return "group-quota"
        return "busy" if self._scene.cycle.submitter_ads == 1 and not story.group else "over-share"

    def reasons(self, story: Story) -> tuple[Reason, ...]:
        """The submitter's rejections by cause, the one with the most jobs first."""
        jobs: dict[tuple[str, str], int] = {}
        largest: dict[tuple[str, str], Rejection] = {}
        alike: object = None
        for rejection in story.rejections:
            if story.diagnoses or alike != (alike := (rejection.reason, rejection.turn, rejection.after)):
                key = (self._cause(story, rejection), rejection.reason)
            waiting = rejection.waiting or 0
            jobs[key] = jobs.get(key, 0) + waiting
            if key not in largest or waiting > (largest[key].waiting or 0):
                largest[key] = rejection
        reasons = [Reason(*key, min(total, story.waiting) or None, largest[key].job) for key, total in jobs.items()]
        return tuple(sorted(reasons, key=lambda reason: -(reason.jobs or 0)))

    def _cause(self, story: Story, rejection: Rejection) -> str:
        words, scene = rejection.reason, self._scene
        if words in BUSY_WORDS:
            return "busy"
        if words in LIMIT_WORDS:
            return self._limit(story)
        if words.startswith("concurrency limit"):
            return "concurrency-limit"
        diagnosis = scene.diagnosis(rejection)
        if diagnosis and diagnosis.verdict in MISFITS:
            return diagnosis.verdict
        if self._after_its_limit(rejection):
            return self._limit(story)
        # In the engine, a slot that was free when the cycle began has gone to someone else.
        if diagnosis and (diagnosis.verdict == "busy" or scene.cycle.origin == "engine"):
            return "busy"
        return "no-match"

    def _after_its_limit(self, rejection: Rejection) -> bool:
        """In the first spin a submitter at its limit is shown no free slot, and gets "no match found"."""
        scene = self._scene
        turn = scene.cycle.turns[rejection.turn]
        if turn.spin != 1 or not turn.stayed or turn.stop or scene.switched_off("NEGOTIATOR_CONSIDER_PREEMPTION"):
            return False
        known = turn.limit is not None and "limit" not in turn.queried
        return (turn.rank_only or not known) and rejection.after == turn.matched
