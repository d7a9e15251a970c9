"""Fetches a whole pool: its slots, jobs, submitters, accounts and knobs."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad, number, string
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import (
    LOCATION,
    Directory,
    Query,
    choose_negotiator,
    published_by,
)
from negotop.inputs.pools.negotiator import Negotiator
from negotop.inputs.pools.queues import AT_ONCE, IDLE, NOT_IDLE, Queues
from negotop.inputs.pools.roll_call import RollCall
from negotop.inputs.pools.wanted import Wanted, read_of_jobs
from negotop.inputs.pools.worklives import worklives
from negotop.pool import cards
from negotop.pool.addresses import without_address
from negotop.pool.assemble import assemble
from negotop.pool.config.local_names import OTHER_NEGOTIATORS
from negotop.pool.config.settings import Config
from negotop.pool.dumps import Dumps
from negotop.pool.jobs import schedd_named_by
from negotop.pool.notes import NO_NEGOTIATOR, Note, Topic, text_of
from negotop.pool.slot_ads import WORKLIFE, machine_of
from negotop.pool.state import Pool
from negotop.readable import count, listing

_SAMPLES, _SAMPLES_A_QUERY = 30, 10
_SAMPLED_BY = ("slottype", "state", "requirements", "start", "machineresources", "condorversion")
_UPDATES = Query("accounting", ("name", "negotiatorname", "lastupdate"))
_ROUNDS = 8
_OF_A_SUBMITTER = {*allowlist.SUBMITTER, "scheddipaddr"}
_OF_A_DAEMON = sorted({"daemonstarttime", "daemonlastreconfigtime", *map(str.lower, LOCATION)})
_OF_A_SCHEDD = {*allowlist.SCHEDD, *_OF_A_DAEMON}
_CENTRAL_DAEMONS = (Query("negotiator", _OF_A_DAEMON), Query("collector", _OF_A_DAEMON))
_OF_THE_JOB_LISTS = (Topic.SILENT_SCHEDD, Topic.QUEUE_CUT_SHORT)
OtherJobs = Callable[[set[str]], Iterable[Ad]]


class _Asked(NamedTuple):
    of_slots: set[str]
    of_jobs: set[str]

    def suffices_for(self, dumps: Dumps) -> bool:
        """Whether these ads name only attributes that were asked for."""
        wanted = Wanted(dumps.config or Config(), dumps.schedd_configs.values(), dumps.slots)
        wanted.add_named_by(dumps.slots, dumps.jobs)
        return _public(wanted.of_slots) <= self.of_slots and _public(wanted.of_jobs) <= self.of_jobs


class Surveyed(NamedTuple):
    dumps: Dumps
    failures: list[str]  # those of its remarks that asking again may end
    asked: _Asked
    daemons: dict[str, list[Ad]]  # by their kind, with their addresses


@dataclass
class Survey:
    directory: Directory
    negotiator: str | None = None
    host: str | None = None  # where the negotiator is expected, if the pool has several
    grouped: bool = False  # idle jobs alone, and one ad for like ones: not enough to negotiate
    with_hold_reasons: bool = False  # and those of earlier holds and evictions
    # Given the job attributes that the pool reads, the ads of other jobs that it must be fit for.
    other_jobs: OtherJobs = lambda _: ()
    progress: Callable[[str], object] = lambda _: None
    macros: Collection[str] = ()  # of the negotiator's config, which a what-if refers to
    asks_machines: bool = False  # for what only a run over time needs
    roll: RollCall = field(init=False)
    # The host whose usual NegotiatorLog the chosen negotiator writes; "" if it writes another.
    log_host: str | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.roll = RollCall(self.directory)

    def of_every_job(self) -> "Survey":
        survey = replace(self, grouped=False)
        survey.roll = self.roll
        return survey

    def pool(self) -> Pool:
        return assemble(self.take().dumps, self.directory.name)

    def take(self) -> Surveyed:
        self.progress("asking the collector")
        negotiators, collectors, schedds, submitters, kinds, updates = self.directory.ads(
            *_CENTRAL_DAEMONS,
            Query("schedd", sorted(_OF_A_SCHEDD)),
            Query("submitter", sorted(_OF_A_SUBMITTER)),
            Query("startd", ("name", *_SAMPLED_BY)),
            _UPDATES,
        )
        daemons = {"negotiator": negotiators, "collector": collectors, "schedd": schedds}
        dumps = Dumps(spelling=self.directory.spelling)
        worth_asking = self._worth_asking(schedds, submitters)
        self.progress(f"asking {count(len(worth_asking), 'schedd')}")
        queues = Queues(self.directory, worth_asking, self.roll)
        of_the_negotiator = self._ask_negotiator(negotiators, dumps, queues)
        dumps.accounts = _dated(dumps, updates)
        dumps.schedd_configs = queues.configs()
        wanted = Wanted(dumps.config or Config(), dumps.schedd_configs.values(), kinds)
        lives = self._worklives()
        wanted.add_named_by([lives], [])
        asked = self._ask_for_slots_and_jobs(kinds, queues, wanted, dumps)
        dumps.slots = _with_worklives(dumps.slots, lives)
        waiting = (job for job in dumps.jobs if job.get("jobstatus", "1") == "1")
        dumps.user_records = queues.user_records(set(map(schedd_named_by, waiting)))

        # The submitters stay in the collector's order, which settles ties between them.
        named = wanted.of_submitters
        dumps.submitters = self._with("submitter", submitters, _OF_A_SUBMITTER, named)
        named = wanted.of_schedds(schedds)
        schedds = self._with("schedd", schedds, _OF_A_SCHEDD, named)
        dumps.schedds = allowlist.only(schedds, allowlist.SCHEDD | _public(named))
        failures = [*queues.failures(), *of_the_negotiator]
        dumps.add([*failures, *queues.remarks, *self._about_accounts(dumps)])
        if wanted.private:
            names = listing(wanted.private)
            dumps.remarks.append(f"{names}: named by an expression, but private, so left out")
        return Surveyed(dumps, list(map(text_of, failures)), asked, daemons)

    def refresh(self, earlier: Surveyed) -> Surveyed:
        """What changes with each cycle, with the attributes that an earlier survey asked for."""
        names = earlier.asked.of_slots
        negotiators, collectors, schedds, submitters, slots, updates = self.directory.ads(
            *_CENTRAL_DAEMONS,
            Query("schedd", sorted(_OF_A_SCHEDD.union(*earlier.dumps.schedds))),
            Query("submitter", sorted(_OF_A_SUBMITTER.union(*earlier.dumps.submitters or []))),
            _slot_query(names),
            _UPDATES,
        )
        daemons = {"negotiator": negotiators, "collector": collectors, "schedd": schedds}
        if _was_reconfigured(earlier.daemons, daemons):
            return self.take()
        worth_asking = self._worth_asking(schedds, submitters)
        queues = Queues(self.directory, worth_asking, self.roll, call_all=False)
        jobs = queues.jobs(IDLE, earlier.asked.of_jobs, self.grouped)
        slots = sorted(_kept_of(slots, names), key=_listed_order)
        outdated = {note.text for note in earlier.dumps.notes if note.topic in _OF_THE_JOB_LISTS}
        dumps = replace(
            earlier.dumps,
            slots=slots,
            accounts=_dated(earlier.dumps, updates),
            jobs=jobs,
            submitters=submitters,
            schedds=schedds,
            remarks=[text for text in earlier.dumps.remarks if text not in outdated],
            notes=[note for note in earlier.dumps.notes if note.text not in outdated],
        )
        dumps.add([*queues.failures(), *queues.remarks])
        if not earlier.asked.suffices_for(dumps):  # what was not asked for would seem undefined
            return self.take()
        return Surveyed(dumps, list(map(text_of, queues.failures())), earlier.asked, daemons)

    def widen(self, earlier: Surveyed) -> Surveyed:
        """An earlier survey, unless the other jobs read attributes that it did not ask for."""
        dumps = earlier.dumps
        read = read_of_jobs(dumps.config or Config(), dumps.schedd_configs.values(), dumps.slots)
        others = list(self.other_jobs(read))
        if earlier.asked.suffices_for(replace(dumps, jobs=[*dumps.jobs, *others])):
            if lives := self._worklives():
                dumps = replace(dumps, slots=_with_worklives(dumps.slots, lives))
                return earlier._replace(dumps=dumps)
            return earlier
        self.other_jobs = lambda _: others
        return self.take()

    def _worklives(self) -> dict[str, str]:
        if not self.asks_machines:
            return {}
        self.progress("asking the machines")
        self.directory.spelling.setdefault(WORKLIFE, WORKLIFE.upper())
        return worklives(self.directory)

    def _ask_negotiator(
        self, negotiators: list[Ad], dumps: Dumps, queues: Queues
    ) -> Sequence[Note | str]:
        """Returns what went wrong."""
        by_name = {string(ad, "name") or "": ad for ad in negotiators}
        name = choose_negotiator(set(by_name), self.negotiator, self.host)
        if name is None:
            return [NO_NEGOTIATOR]
        self.progress("asking the negotiator")
        machine = string(by_name[name], "machine")
        is_one_of_several = [string(ad, "machine") for ad in negotiators].count(machine) > 1
        self.log_host = "" if is_one_of_several and name != machine else machine
        is_local = self.host is not None and self.host == machine
        negotiator = Negotiator(self.directory, by_name[name], is_local, self.macros)
        with self.roll.waiting():
            failures = negotiator.ask(dumps, may_be_stuck=bool(queues.silent))
        others = " ".join(sorted(by_name.keys() - {name}))
        if dumps.config and others:
            dumps.config = dumps.config.changed({OTHER_NEGOTIATORS: others}, self.directory.name)
        return failures

    def _about_accounts(self, dumps: Dumps) -> Iterator[Note]:
        if dumps.has_every_account or dumps.accounts is None:
            return
        known = {string(ad, "name") for ad in dumps.accounts}
        waiting = (ad for ad in dumps.submitters or [] if number(ad, "idlejobs"))
        unknown = sorted({string(ad, "name") or "" for ad in waiting} - known)
        if unknown:
            text = f"the collector has no priority for {listing(unknown)}, so it is taken to be new"
            yield Note(text, Topic.PRIORITIES)

    def _worth_asking(self, schedds: list[Ad], submitters: list[Ad]) -> list[Ad]:
        """A submitter ad can lag behind its queue, so on a small pool every schedd is asked."""
        if not self.grouped or len(schedds) <= AT_ONCE:
            return schedds
        waiting = {ad.get("scheddname") for ad in submitters if ad.get("idlejobs") != "0"}
        return [ad for ad in schedds if ad.get("name") in waiting]

    def _with(self, kind: str, ads: list[Ad], asked: set[str], more: set[str]) -> list[Ad]:
        """The ads again, if a knob has since named more of their attributes."""
        names = asked | _public(more)
        if names != asked:
            [ads] = self.directory.ads(Query(kind, sorted(names)))
        return allowlist.only(ads, names)

    def _ask_for_slots_and_jobs(
        self, kinds: list[Ad], queues: Queues, wanted: Wanted, dumps: Dumps
    ) -> _Asked:
        """Each answer may name more attributes, so ask until none does."""
        samples = self._sample(kinds)
        wanted.add_expressions_of(samples)
        read = read_of_jobs(dumps.config or Config(), dumps.schedd_configs.values(), samples)
        wanted.add_named_by([], list(self.other_jobs(read)))
        dumps.slots = allowlist.only(samples, wanted.of_slots)
        reasons = allowlist.REASONS if self.with_hold_reasons else frozenset()
        asked_of_slots: set[str] = set()
        asked_of_jobs: set[str] = set()
        began = time.monotonic()
        for _ in range(_ROUNDS):
            wanted.add_named_by(dumps.slots, dumps.jobs)
            wanted.add_what_was_meant(samples, dumps.jobs)
            if _public(wanted.of_jobs) != asked_of_jobs:
                asked_of_jobs = _public(wanted.of_jobs)
                self.progress(f"fetching idle jobs from {count(len(queues), 'schedd')}")
                dumps.jobs = queues.jobs(IDLE, asked_of_jobs | reasons, self.grouped)
            elif _public(wanted.of_slots) != asked_of_slots:
                asked_of_slots = _public(wanted.of_slots)
                self.progress(f"fetching {count(len(kinds), 'slot')}")
                [ads] = self.directory.ads(_slot_query(asked_of_slots))
                dumps.slots = _kept_of(ads, asked_of_slots)
            else:
                break
        dumps.slots.sort(key=_listed_order)
        if not self.grouped:
            self.progress("fetching running and held jobs")
            # A job that has gone back to idle meanwhile would be in neither answer.
            lately = f"EnteredCurrentStatus >= time() - {time.monotonic() - began + 2:.0f}"
            others = queues.jobs(f"{NOT_IDLE} || {lately}", asked_of_jobs | reasons)
            dumps.jobs = _latest(dumps.jobs + others)
        return _Asked(asked_of_slots, asked_of_jobs)

    def _sample(self, kinds: list[Ad]) -> list[Ad]:
        one_of_each = {tuple(map(ad.get, _SAMPLED_BY)): ad["name"] for ad in kinds if "name" in ad}
        tests = [f"Name == {name}" for name in one_of_each.values()][:_SAMPLES]
        queries = [
            Query("startd", (), " || ".join(tests[start : start + _SAMPLES_A_QUERY]))
            for start in range(0, len(tests), _SAMPLES_A_QUERY)
        ]
        replies = self.directory.ads(*queries) if queries else []
        return cards.all_inlined([ad for reply in replies for ad in reply])


def _with_worklives(slots: list[Ad], lives: dict[str, str]) -> list[Ad]:
    own = (lives.get(machine_of(slot)) for slot in slots)
    return [
        {**slot, WORKLIFE: text} if text else slot for slot, text in zip(slots, own, strict=True)
    ]


def _was_reconfigured(before: dict[str, list[Ad]], now: dict[str, list[Ad]]) -> bool:
    """Whether a negotiator or a schedd has read its config again, or has started."""

    def times(daemons: dict[str, list[Ad]]) -> set[tuple[str | None, ...]]:
        ads = (*daemons["negotiator"], *daemons["schedd"])
        return {(ad.get("name"), ad.get("daemonlastreconfigtime")) for ad in ads}

    return not times(now) <= times(before)


def _dated(dumps: Dumps, published: list[Ad]) -> list[Ad] | None:
    """The accounts, with the time of the last cycle. The bindings leave that out of them."""
    name = dumps.config.text("NEGOTIATOR_NAME") if dumps.config else ""
    own = published_by({"name": syntax.quote(name)}, published)
    last = max((int(number(ad, "lastupdate")) for ad in own), default=0)
    if not last or not dumps.accounts:
        return dumps.accounts
    return [{**account, "lastupdate": str(last)} for account in dumps.accounts]


def _slot_query(names: set[str]) -> Query:
    return Query("startd", sorted({*names, "myaddress"}))


def _kept_of(ads: list[Ad], names: set[str]) -> list[Ad]:
    """The collector adds what the asked attributes refer to, such as the ads of GPU cards."""
    slots = allowlist.only(cards.all_inlined(ads), {*names, "myaddress"})
    return [without_address(slot, "myaddress") for slot in slots]


def _public(names: Iterable[str]) -> set[str]:
    return set(filterfalse(allowlist.is_private, names))


def _latest(jobs: list[Ad]) -> list[Ad]:
    """A job that started between the two questions is in both answers."""
    return list({job["globaljobid"]: job for job in jobs}.values())


def _listed_order(ad: Ad) -> list[str]:
    """As condor_status lists them, so that the engine breaks ties the same way with either dump."""
    names = [string(ad, key) or "" for key in ("machine", "name")]
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(10), name) for name in names]
