"""Makes a PastJob of a job's ad, from a history or from the queue."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil, log10

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number, string
from negotop.errors import NegotopError
from negotop.past.history import PastJob, Run
from negotop.pool.jobs import (
    RUNNING,
    UNMATCHED_UNIVERSES,
    charged_name,
    is_parallel,
    schedd_named_by,
)
from negotop.pool.slot_ads import amount

OF_ITS_LIFE = frozenset(
    """
    clusterid procid globaljobid qdate jobstatus lastjobstatus enteredcurrentstatus completiondate
    jobstartdate joblaststartdate jobcurrentstartdate firstjobmatchdate remotewallclocktime
    lastremotewallclocktime numshadowstarts lastholdreasoncode deferraltime remotehost
    numvacatespreexecution
    lastremotehost remotepool lastremotepool managed cpusprovisioned memoryprovisioned
    diskprovisioned machineattrcpus0 machineattrslotweight0 jobmaterializedate numjobcompletions
    """.split()  # noqa: SIM905
)
OF_ITS_OWNER = frozenset(
    """
    owner user accountinggroup acctgroup jobuniverse wantparallelscheduling maxhosts requestcpus
    jobmaterializelimit jobmaterializemaxidle
    """.split()  # noqa: SIM905
)
FOR_MATCHING = frozenset(
    """
    requirements rank requestmemory requestdisk requestgpus concurrencylimits scheduler jobprio
    prejobprio1 prejobprio2 postjobprio1 postjobprio2 projectname maxjobretirementtime
    """.split()  # noqa: SIM905
)
REMOVED, _COMPLETED, _HELD = "3", "4", "5"
_SPOOLING = "16"  # a hold that lasts for seconds
_PLAIN_NUMBERS = {name.lower(): name for name in ("ClusterId", "ProcId", "JobStatus", "QDate")}
_RESOURCES = ("cpus", "memory", "disk")
_LONGEST_LEAD = 120  # seconds; after a longer time, the first match cannot have led to the start
_MOST_RUNS = 100  # more are merged into this many
_MOST_REMEMBERED = 20_000
_LATEST = 2**33


class PastJobs:
    def __init__(self, wanted: Iterable[str] | None, left_out: Counter[str]) -> None:
        """`wanted` are the attributes that the pool's expressions read. None keeps no ads."""
        self._roots = OF_ITS_OWNER if wanted is None else OF_ITS_OWNER.union(FOR_MATCHING, wanted)
        self.names = set(OF_ITS_LIFE | self._roots)  # grows with what the jobs' expressions name
        self._kept = tuple(sorted(self._roots - OF_ITS_LIFE))
        self.left_out = left_out  # jobs, by the reason
        self._kinds: dict[tuple[str | None, ...], tuple[Ad, str]] = {}
        self._by_texts: dict[tuple[str | None, ...], tuple[Ad, str]] = {}  # as they were written
        self._checked: set[str] = set()
        self._numbers: dict[int, int] = {}
        self._weights: dict[float, float] = {}

    @property
    def kinds(self) -> list[Ad]:
        """An ad for each kind of job so far."""
        return [ad for ad, _ in self._kinds.values()]

    def learn(self, ad: Ad) -> bool:
        """Whether its expressions name attributes that were not being read."""
        texts = tuple(map(ad.get, self._kept))
        if texts in self._by_texts:
            return False
        unknown = set()
        for name, text in zip(self._kept, texts, strict=True):
            if text is None or text.isdecimal() or text in self._checked:
                continue
            problem = classads.fault(text)
            if problem:
                raise NegotopError(f"{name}: {problem}")
            self._checked.add(text)
            unknown |= {each for scope, each in syntax.references(text) if scope != "target"}
        unknown -= self.names
        if unknown:
            self.names |= unknown
            self._kept += tuple(sorted(unknown))
        return bool(unknown)

    def of(self, ads: Iterable[Ad], now: int | None = None) -> Iterator[PastJob]:
        """`now` is when a queue was read. The ads of a history need none."""
        for ad in ads:
            if ad.get("jobuniverse") in UNMATCHED_UNIVERSES or ad.get("managed") == '"External"':
                continue
            queued = _time(ad, "qdate")
            left = _left(ad, now)
            misspelt = _misspelt_number(ad)
            if misspelt:
                self.left_out[misspelt] += 1
            elif not queued or not left or not ("user" in ad or "owner" in ad):
                self.left_out["with no owner or no dates"] += 1
            elif "lastremotepool" in ad or "remotepool" in ad:
                self.left_out["that flocked to another pool"] += 1
            else:
                yield self._job(ad, queued, max(queued, left))

    def _job(self, ad: Ad, queued: int, left: int) -> PastJob:
        kind, submitter = self._kind(ad)
        status = ad.get("jobstatus")
        start, evicted = _runs(ad, left)
        match = _time(ad, "firstjobmatchdate")
        lead = start - match if start and match and not evicted else -1
        slot = string(ad, "remotehost") or string(ad, "lastremotehost")
        given = number(ad, "cpusprovisioned") or number(ad, "machineattrcpus0")
        cores = max(1, ceil(given or number(kind, "requestcpus", 1)))
        nodes = max(1, int(number(kind, "maxhosts"))) if is_parallel(kind) else 1
        weight = number(ad, "machineattrslotweight0", cores) * nodes
        completions = int(number(ad, "numjobcompletions")) - (status == _COMPLETED)
        queued = min(max(queued, _time(ad, "jobmaterializedate")), left)
        if "deferraltime" in ad:
            queued = min(max(queued, _time(ad, "deferraltime")), start or left)
        return PastJob(
            schedd=sys.intern(schedd_named_by(ad)),
            cluster=self._shared(int(number(ad, "clusterid"))),
            proc=self._shared(int(number(ad, "procid"))),
            submitter=submitter,
            ad=kind,
            cores=cores * nodes,
            weight=self._weights.setdefault(weight, weight),
            queued=self._shared(queued),
            left=left,
            start=start,
            slot=slot and sys.intern(slot),
            lead=lead if 0 <= lead <= _LONGEST_LEAD else None,
            evicted=evicted,
            completed=max(0, completions),
            is_over=status in (REMOVED, _COMPLETED),
            was_held=_was_held(ad),
        )

    def _shared(self, value: int) -> int:
        return self._numbers.setdefault(value, value)

    def _kind(self, ad: Ad) -> tuple[Ad, str]:
        """The ad that like jobs share, and their submitter."""
        texts = tuple(map(ad.get, self._kept))
        if texts not in self._by_texts:
            if len(self._by_texts) > _MOST_REMEMBERED:
                self._by_texts.clear()
            self._by_texts[texts] = self._new_kind(ad)
        return self._by_texts[texts]

    def _new_kind(self, ad: Ad) -> tuple[Ad, str]:
        sizes = {f"request{name}": _request(ad, name) for name in _RESOURCES}
        own = {**ad, **{name: text for name, text in sizes.items() if text}}
        needed = classads.needed_by(own, self._roots & own.keys())
        key = tuple(map(needed.get, self._kept))
        if key not in self._kinds:
            kind = {name: sys.intern(needed[name]) for name in self._kept if name in needed}
            if "numjobstarts" in kind:
                kind["numjobstarts"] = "0"
            kind.setdefault("user", kind.get("owner", '""'))
            kind.setdefault("requirements", "true")
            self._kinds[key] = (kind, sys.intern(charged_name(kind)))
        return self._kinds[key]


def _misspelt_number(ad: Ad) -> str | None:
    """A reason to leave it out. A schedd writes these plainly, but an export may not."""
    for name, spelt in _PLAIN_NUMBERS.items():
        text = ad.get(name, "0")
        if not text.isdecimal():
            fault = "in quotes" if text.startswith('"') else "not a whole number"
            return f"whose {spelt} is {fault}"
    if len(ad.get("qdate", "")) > len(str(_LATEST)):
        return "whose QDate is not in seconds"
    return None


def _request(ad: Ad, resource: str) -> str | None:
    """In place of an expression, which reads usage that has grown since the job was matched."""
    text = ad.get(f"request{resource}")
    if text is None or text.isdecimal():
        return None
    asked, given = number(ad, f"request{resource}", -1), number(ad, f"{resource}provisioned", -1)
    known = [each for each in (asked, given) if each > 0]
    if not known:
        return None
    if resource != "disk":
        return amount(min(known))
    step = 10 ** int(log10(max(1, min(known))))  # or hardly two jobs would be alike
    return amount(ceil(min(known) / step) * step)


def _time(ad: Ad, name: str) -> int:
    text = ad.get(name, "0")
    moment = int(text) if text.isdecimal() and len(text) < 19 else int(number(ad, name))
    return moment if 0 < moment < _LATEST else 0


def _left(ad: Ad, now: int | None) -> int:
    if now is not None and ad.get("jobstatus") not in (REMOVED, _COMPLETED):
        return now
    return left_at(ad)


def left_at(ad: Ad) -> int:
    """When a job that is over left the queue; 0 if its ad does not say."""
    return _time(ad, "completiondate") or _time(ad, "enteredcurrentstatus")


def _was_held(ad: Ad) -> bool:
    if _HELD in (ad.get("jobstatus"), ad.get("lastjobstatus")):
        return True
    return ad.get("lastholdreasoncode", _SPOOLING) != _SPOOLING


def _runs(ad: Ad, left: int) -> tuple[int | None, tuple[Run, ...]]:
    """The start of the run that it ended with or is in, and the runs that were cut short."""
    status = ad.get("jobstatus")
    is_running = status in RUNNING
    latest = _time(ad, "jobcurrentstartdate")
    if not latest:
        latest = _time(ad, "enteredcurrentstatus" if is_running else "jobstartdate")
    if not latest:
        return None, ()
    latest = min(latest, left)
    # A claim that failed before the job began is no run, and so no eviction.
    runs = max(1, int(number(ad, "numshadowstarts", 1) - number(ad, "numvacatespreexecution")))
    seconds = number(ad, "remotewallclocktime")
    ended_running = status == _COMPLETED or (
        status == REMOVED and ad.get("lastjobstatus", "2") in RUNNING
    )
    if is_running:  # the present run is not in the total yet
        return latest, _earlier(ad, runs - 1, seconds, latest)
    if ended_running:
        return latest, _earlier(ad, runs - 1, seconds - (left - latest), latest)
    length = min(number(ad, "lastremotewallclocktime", seconds / max(1, runs)), left - latest)
    last = Run(latest, latest + round(length))
    return None, (*_earlier(ad, runs - 1, seconds - length, latest), last)


def _earlier(ad: Ad, runs: int, seconds: float, latest: int) -> tuple[Run, ...]:
    """An ad dates only the first start and the one before the latest, and none of the ends."""
    first = _time(ad, "jobstartdate")
    if runs < 1 or seconds < 1 or not 0 < first < latest:
        return ()
    runs = min(runs, _MOST_RUNS)
    previous = _time(ad, "joblaststartdate")
    if not first < previous < latest:
        previous = latest - (latest - first) // runs
    starts = [first + (previous - first) * n // max(1, runs - 1) for n in range(runs)]
    gaps = [(start, following - start) for start, following in pairwise([*starts, latest])]
    # No run can outlast the gap to the next, so the narrow gaps are filled first.
    found: list[Run] = []
    for start, gap in sorted(gaps, key=lambda each: each[1]):
        length = min(gap, round(seconds / (runs - len(found))))
        found.append(Run(start, start + length))
        seconds -= length
    return tuple(sorted(found))
