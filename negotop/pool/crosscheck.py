"""Holds the parts of a pool against each other, since each was saved by a command of its own."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from negotop.classad.classads import Ad, number, string
from negotop.model.names import DEDICATED
from negotop.pool.jobs import Job, is_running, is_waiting, jobs_in
from negotop.pool.notes import Note, Topic
from negotop.pool.submitters import SubmitterAd
from negotop.readable import count, listing, short

_HEARD = ("lastheardfrom", "servertime")


def once_each(ads: list[Ad], kind: str, keys: Sequence[Hashable], remarks: list[str]) -> list[Ad]:
    """Of ads that describe one thing, the newest. `keys` say which thing each describes."""
    if len(set(keys)) == len(ads):
        return ads
    newest: dict[Hashable, Ad] = {}
    repeated: dict[Hashable, str] = {}
    for identity, ad in zip(keys, ads, strict=True):
        if identity in newest:
            repeated[identity] = string(ad, "name") or f"{ad['clusterid']}.{ad['procid']}"
        if _heard(ad) >= _heard(newest.get(identity, ad)):
            newest[identity] = ad
    are = "is" if len(repeated) == 1 else "are"
    remarks.append(
        f"{count(len(repeated), kind)} {are} listed twice ({listing(list(repeated.values()), 2)}), "
        "as when two dumps are joined or a daemon has changed its address; only the newest ad of "
        "each counts"
    )
    return list(newest.values())


def _heard(ad: Ad) -> float:
    return max(number(ad, name) for name in _HEARD)


class QueueCheck:
    """The submitter ads' counts against the job ads."""

    def __init__(
        self, submitters: Sequence[SubmitterAd], jobs: Sequence[Job], whole_queues: Container[str]
    ) -> None:
        """A queue that is known to be whole is fresher than its schedd's submitter ads."""
        self._whole_queues = whole_queues
        self._ads = [ad for ad in submitters if not ad.name.startswith(DEDICATED)]
        self._idle: Counter[tuple[str, str]] = Counter()
        self._running: Counter[tuple[str, str]] = Counter()
        self._listed: set[tuple[str, str]] = set()
        for queue, neighbours in groupby(jobs, attrgetter("submitter", "schedd")):
            self._listed.add(queue)
            for is_idle, alike in groupby(neighbours, is_waiting):
                if is_idle:
                    self._idle[queue] += sum(map(jobs_in, alike))
                else:
                    self._running[queue] += sum(map(is_running, alike))

    def unseen(self) -> Counter[str]:
        """Idle jobs that no job ad explains, by submitter."""
        unseen: Counter[str] = Counter()
        for ad in self._ads:
            unseen[ad.name] += self._lacking(ad)
        return +unseen

    def notes(self) -> Iterator[Note]:
        by_cause: dict[str, list[SubmitterAd]] = {}
        for ad in filter(self._lacking, self._ads):
            by_cause.setdefault(self._cause(ad), []).append(ad)
        for cause, ads in by_cause.items():
            jobs = count(sum(map(self._lacking, ads)), "idle job")
            text = (
                f"the submitter ads count {jobs} of {_names([ad.name for ad in ads])} that no job "
                f"ad explains, so what would become of those is not known: {cause}"
            )
            yield Note(text, Topic.JOB_COUNTS, tuple(ad.schedd for ad in ads))
        counted = {(ad.name, ad.schedd) for ad in self._ads if ad.idle}
        unheard = [key for key in self._idle.keys() - counted if not key[0].startswith(DEDICATED)]
        if unheard:
            names, schedds = zip(*sorted(unheard), strict=True)
            text = (
                f"no submitter ad counts the idle jobs of {_names(names)}, so the negotiator "
                "does not know of them: the schedd has not sent one since they came"
            )
            yield Note(text, Topic.JOB_COUNTS, schedds)

    def _lacking(self, ad: SubmitterAd) -> int:
        if ad.schedd in self._whole_queues:
            return 0
        key = (ad.name, ad.schedd)
        started_since = max(0, self._running[key] - ad.running)
        return max(0, ad.idle - self._idle[key] - started_since)

    def _cause(self, ad: SubmitterAd) -> str:
        if (ad.name, ad.schedd) in self._listed:
            return (
                "they have left the queue since the ads were sent, or the list of jobs was cut "
                "short, as by -limit, a constraint or RESTD_MAX_JOBS"
            )
        if any(schedd == ad.schedd for _, schedd in self._listed):
            return (
                "only other submitters' jobs are listed, as when condor_q lacks -allusers or "
                "RESTD_MAX_JOBS cuts the list short"
            )
        return (
            f"no job of the schedd {ad.schedd} is listed, as when condor_q lacks -global or "
            "-allusers, or the schedd does not answer"
        )


def _names(submitters: Sequence[str]) -> str:
    return listing(sorted(set(map(short, submitters))))
