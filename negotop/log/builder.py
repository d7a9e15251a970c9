"""Builds one cycle from its messages."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from sys import intern

from msgspec.structs import replace

from negotop import limits
from negotop.errors import NegotopError
from negotop.log.groups import GroupLines
from negotop.log.header import Calendar, first_time
from negotop.log.messages import OVER_LIMIT
from negotop.log.turns import OpenTurn, deduce_who_stayed
from negotop.model import versions
from negotop.model.clock import seconds_between
from negotop.model.codes import State, Stop
from negotop.model.names import host_of, schedd_of
from negotop.model.observed import Cycle, Match, Rejection
from negotop.readable import squeeze

_LIMIT_REASONS = {OVER_LIMIT, "group quota exceeded", "fair share exceeded"}
_SKIPS = {"of": Stop.DEADLINE, "MAX_TIME_PER_CYCLE": Stop.DEADLINE, "pieLeft": Stop.NO_SHARE}
_OPENING = 2000  # characters; a cycle's first line may have lost its stamp
_schedd = lru_cache(maxsize=1024)(schedd_of)
_host = lru_cache(maxsize=1024)(host_of)


class CycleBuilder(GroupLines):
    """The reader sets `header`, `raw_line` and `at`, then calls the message's own method."""

    def __init__(self, calendar: Calendar, header: str, from_its_start: bool) -> None:
        super().__init__()
        self.header = header
        self.at = self.length = 0
        self.start = calendar.read(header)
        self.from_its_start = from_its_start
        self.settings: dict[str, str] = {}
        self._calendar = calendar
        self._text: list[str] = []
        self._turns: list[OpenTurn] = []
        self._matches: list[Match] = []
        self._rejections: list[Rejection] = []
        self._prefetched: dict[str, None] = {}
        self._trouble: list[str] = []
        self._slots: int | None = None
        self._submitter_ads: int | None = None
        self._weight: float | None = None
        self._pie: float | None = None
        self._serving: str | None = None
        self._spin: int | None = None
        self._pass_start = 0
        self._pass_halted = False
        self._halted_at_once = self._was_full = False
        self._turn: OpenTurn | None = None
        self._job: str | None = None
        self._jobs_left: int | None = None
        self._victim: str | None = None
        self._awaiting_success = False
        self._answers_logged = False
        self._silent_matches = False
        self._link_failure: str | None = None

    def add_text(self, text: str) -> None:
        self._text.append(text)
        self.length += len(text)
        if self.length > limits.CYCLE_TEXT:
            raise NegotopError(
                f"one cycle has more than {limits.CYCLE_TEXT // limits.MB} MB of log"
            )

    def build(self, state: State, settings: Mapping[str, str]) -> Cycle:
        if state is not State.RUNNING:
            deduce_who_stayed(self._turns[self._pass_start :], None, False)
        if state is State.FINISHED and not self.from_its_start:
            state = State.PARTIAL
        text = "".join(self._text)
        self._text = [text]
        end = self._calendar.read(self.header)
        is_whole = self.from_its_start and state is not State.PARTIAL
        may_be_pending = 0 if state is State.FINISHED else 1
        unanswered = sum(turn.tried for turn in self._turns) > may_be_pending
        return Cycle(
            start=self.start or first_time(text[:_OPENING], self._calendar),
            duration=_between(self.start, end) if is_whole else None,
            state=state,
            negotiator=negotiator_of(settings),
            slots=self._slots,
            weight=self._weight,
            submitter_ads=self._submitter_ads,
            turns=tuple(turn.freeze(self.length) for turn in self._turns),
            matches=tuple(self._matches),
            rejections=tuple(self._rejections),
            groups=self.groups(),
            prefetched=tuple(self._prefetched),
            reasons_logged=self._answers_logged or not (unanswered or self._silent_matches),
            was_full=self._was_full and not self._turns,
            trouble=tuple(self._trouble),
            settings={**settings, **self.settings},
            remarks=_about_the_version(settings),
            text=text,
        )

    # The cycle and its passes

    def phase(self) -> None:
        self._end_turn()

    def spin(self, number: str) -> None:
        self._end_turn()
        self._spin = int(number)
        if self._spin == 1:
            self._end_pass(None)

    def ads(self, submitters: str, slots: str) -> None:
        self._submitter_ads, self._slots = int(submitters), int(slots)

    def fetch_failed(self) -> None:
        self._trouble.append(self.line)

    def no_preemption(self) -> None:
        self.settings["NEGOTIATOR_CONSIDER_PREEMPTION"] = "false"

    def halting(self) -> None:
        """It is about shares, not slots. Only the whole pool's are used up by its being full."""
        self._halted_at_once = not self._turns and not self._serving and bool(self._slots)

    def pool_weight(self, weight: str, weighted: str | None) -> None:
        self._weight = float(weight)
        if not weighted:
            self.settings["NEGOTIATOR_USE_SLOT_WEIGHTS"] = "false"

    def pie(self, weight: str) -> None:
        self._pie = float(weight)
        if self._serving is None and self.from_its_start:
            self._weight = self._pie

    def prefetch(self, submitter: str) -> None:
        self._end_turn()
        self._prefetched[submitter] = None

    def group_begins(self, name: str, cap: str | None) -> None:
        self._end_pass(None)
        self._serving = self.begin(name, cap)

    def group_halted(self, name: str, cap: str) -> None:
        self._end_turn()
        self._pass_halted = True
        super().group_halted(name, cap)

    def pass_ended(self, left: str) -> None:
        self._was_full |= self._halted_at_once and int(left) > 0  # else nobody has idle jobs
        self._end_pass(int(left))

    def _end_pass(self, left: int | None) -> None:
        self._end_turn()
        deduce_who_stayed(self._turns[self._pass_start :], left, self._pass_halted)
        self._pass_start, self._pass_halted = len(self._turns), False

    # Turns

    def turn(self, submitter: str, schedd: str) -> None:
        turn = self._open_turn(submitter, _schedd(schedd))
        turn.schedd_name = _host(schedd)
        turn.evidence.append(squeeze(self.raw_line))

    def no_jobs(self, submitter: str) -> None:
        self._open_turn(submitter)
        self._stop(Stop.NO_JOBS, stayed=False)

    def opted_out(self, submitter: str) -> None:
        self._open_turn(submitter)
        self._stop(Stop.OPTED_OUT, stayed=False)

    def skipped(self, submitter: str, why: str) -> None:
        if self._turn_of(submitter).tried:
            self._open_turn(submitter)
        stop = _SKIPS.get(why.split()[0], Stop.CEILING)
        self._stop(stop, stayed=stop is Stop.NO_SHARE)

    def time_spent(self, knob: str, seconds: str) -> None:
        if self._turn:
            self._turn.evidence.append(self.line)

    def figure(self, name: str, value: str) -> None:
        if self._turn:
            self._turn.figures[name] = float(value)
            self._turn.evidence.append(self.line)

    def cost(self, weight: str) -> None:
        figures = self._turn.figures if self._turn else {}
        if "Usage" in figures:
            figures["Final"] = figures.get("Final", figures["Usage"]) + float(weight)

    def final_usage(self, weight: str) -> None:
        if self._turn:
            self._turn.figures["Final"] = float(weight)

    def limit_reached(self) -> None:
        self._stop(Stop.LIMIT, stayed=True)

    limit_hit = limit_reached

    def deadline(self) -> None:
        self._stop(Stop.DEADLINE, stayed=True)

    def ceiling(self) -> None:
        self._stop(Stop.CEILING, stayed=True)

    def rank_only(self) -> None:
        if self._turn and not self._turn.rank_only:
            self._turn.rank_only = True
            self._turn.evidence.append(self.line)

    def kept(self) -> None:
        if self._turn:
            self._turn.stayed = True

    def removed(self, submitter: str) -> None:
        turn = self._turn_of(submitter)
        turn.stayed = False
        turn.evidence.append(self.line)

    def link_failed(self) -> None:
        self._link_failure = self._link_failure or self.line

    def dropped(self) -> None:
        if self._turn and self._link_failure:
            self._turn.evidence.append(self._link_failure)
        self._stop(Stop.ERROR, stayed=False)

    def _stop(self, stop: Stop, stayed: bool) -> None:
        if self._turn:
            self._turn.stop, self._turn.stayed = stop, stayed
            self._turn.evidence.append(self.line)

    def _open_turn(self, submitter: str, schedd: str | None = None) -> OpenTurn:
        self._end_turn()
        self._turn = OpenTurn(
            submitter=intern(submitter),
            group=self._serving,
            spin=self._spin,
            pie=self._pie,
            schedd=schedd,
            announced=schedd is not None,
            at=self.at,
            began=self._calendar.read(self.header),
        )
        self._turns.append(self._turn)
        return self._turn

    def _turn_of(self, submitter: str) -> OpenTurn:
        """The open turn if it is this submitter's, else a new one: an excerpt or a MatchLog
        announces none.
        """
        turn = self._turn
        if turn and not turn.submitter:
            turn.submitter = submitter
        if turn and turn.submitter == submitter:
            return turn
        job, left = self._job, self._jobs_left
        turn = self._open_turn(submitter)
        self._job, self._jobs_left = job, left
        return turn

    def _end_turn(self) -> None:
        turn = self._turn
        if turn:
            turn.until = self.at
            turn.seconds = _between(turn.began, self._calendar.read(self.header))
        self._turn = self._job = self._jobs_left = self._link_failure = None

    # Requests and their answers

    def request(self, cluster: str, proc: str, nth: str | None, count: str | None) -> None:
        turn = self._turn or self._open_turn("")
        job = f"{int(cluster)}.{int(proc)}"
        left = _jobs_left(nth, count) if nth and count else 1
        if job != self._job or nth == "1":
            turn.offered += left
        turn.tried += 1
        self._job, self._jobs_left = job, left
        self._victim = None
        self._awaiting_success = False

    def preempting(self, victim: str, submitter: str, priority: str) -> None:
        self._turn_of(submitter).figures.setdefault("Prio", float(priority))
        self._victim = victim

    def matched(
        self, job: str, submitter: str, holder: str, slot: str | None, offline: str | None
    ) -> None:
        self._turn_of(submitter).matched += 1
        victim = None if holder == "none" else self._victim or _holder(holder)
        self._add_match(job, submitter, slot, victim, offline)
        self._awaiting_success = self._answers_logged = True

    def succeeded(self, slot: str, offline: str | None) -> None:
        if self._awaiting_success:
            if self._matches[-1].slot is None:
                self._matches[-1] = replace(self._matches[-1], slot=slot)
        else:  # D_MATCH is off, and this is all that is said of the match
            turn = self._turn or self._open_turn("")
            turn.matched += 1
            self._silent_matches = bool(turn.tried)
            self._add_match(self._job, turn.submitter, slot, self._victim, offline)
        self._awaiting_success = False

    def _add_match(
        self, job: str | None, who: str, slot: str | None, victim: str | None, offline: str | None
    ) -> None:
        match = Match(
            job=job,
            submitter=who or None,
            slot=slot,
            preempted=victim,
            offline=bool(offline),
            turn=len(self._turns) - 1,
        )
        self._matches.append(match)

    def rejected(self, job: str, submitter: str, reason: str) -> None:
        turn, reason = self._turn_of(submitter), squeeze(reason)
        if reason in _LIMIT_REASONS:
            turn.stayed = True
        rejection = Rejection(
            job=job,
            submitter=submitter,
            reason=reason,
            waiting=self._jobs_left if job == self._job else None,
            turn=len(self._turns) - 1,
            after=turn.matched,
        )
        self._rejections.append(rejection)
        self._answers_logged = True

    def plain_requests(
        self, found: re.Match[str], rest: Iterator[re.Match[str]], offset: int
    ) -> re.Match[str] | None:
        """Does what `request` and then `matched` or `rejected` would, for a run of what `scanner`
        takes whole.

        Returns the line after the run. `offset` is where in the scanned text the cycle's own text
        has reached.
        """
        matches, rejections, job = self._matches, self._rejections, self._job
        turn, number = self._turn, len(self._turns) - 1
        line: re.Match[str] | None = found
        while line and line.lastindex:
            nth, count, matched, who, slot, refused, whose, reason = line.groups()
            if turn is None or turn.submitter != (who or whose):
                self.at = self.length - offset + line.start()
                turn, number = self._turn_of(who or whose), len(self._turns) - 1
            turn.tried += 1
            # Equal names share one string, which makes all that later hashes or copies them
            # quicker.
            if (matched or refused) != job or nth == "1":
                job = matched or refused
                turn.offered += _jobs_left(nth, count)
            if matched:
                turn.matched += 1
                matches.append(Match(job=job, submitter=turn.submitter, slot=slot, turn=number))
            else:
                if reason == OVER_LIMIT:
                    turn.stayed = True
                rejection = Rejection(
                    job=refused,
                    submitter=turn.submitter,
                    reason=intern(reason),
                    waiting=_jobs_left(nth, count),
                    turn=number,
                    after=turn.matched,
                )
                rejections.append(rejection)
            line = next(rest, None)
        self._job = job
        self._victim = None
        self._awaiting_success = False
        self._answers_logged = True
        return line


def negotiator_of(settings: Mapping[str, str]) -> str | None:
    """Only its start-up banner names it."""
    host, name = settings.get("FULL_HOSTNAME"), settings.get("LOCALNAME")
    return f"{name}@{host}" if name and host else host or name


@lru_cache(maxsize=4096)
def _jobs_left(nth: str, count: str) -> int:
    """In a request, this one included. A count of 0 means that the schedd sent none."""
    return max(1, int(count) - int(nth) + 1)


def _holder(who: str) -> str:
    """Whom the accountant charged for the slot, from "USER (AccountingGroup=G)" or "USER"."""
    return who.partition("(AccountingGroup=")[2].rstrip(")") or " ".join(who.split())


def _between(start: datetime | None, end: datetime | None) -> float | None:
    if start is None or end is None or end < start:  # the clock was set back
        return None
    return seconds_between(start, end)


def _about_the_version(settings: Mapping[str, str]) -> tuple[str, ...]:
    """The wording of older logs is known from their source; that of a newer one cannot be."""
    version = versions.parse_version(settings.get("CONDOR_VERSION"))
    if not version or version <= versions.NEWEST_TESTED:
        return ()
    return (versions.untested(version, "the negotiator") or "",)
