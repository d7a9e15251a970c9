"""Asks a live pool's schedds for their job histories, once."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from negotop.classad import classads
from negotop.classad.classads import Ad, number, string
from negotop.inputs.pools.directory import LOCATION, Patience, Query
from negotop.inputs.pools.queues import Queues
from negotop.inputs.pools.schedd_history import ScheddHistory
from negotop.inputs.pools.survey import Survey
from negotop.model.runs import Bookmark, NewRuns
from negotop.past.history_ads import PastJobs, may_leave_late
from negotop.pool.notes import text_of

if TYPE_CHECKING:
    from negotop.past.gathering import Gathering

WEEK = 7 * 86400
_NAMING_A_JOB = ("clusterid", "procid", "qdate")
Answer = TypeVar("Answer")


class Answers(NamedTuple, Generic[Answer]):
    of_each: list[Answer]
    failures: list[str]


def ask_each_schedd(
    survey: Survey,
    ask: Callable[[ScheddHistory], Answer],
    wanted: Collection[str] | None = None,
    is_asked: Callable[[str], bool] = lambda _: True,
    patience: Patience = Patience.BULK,
) -> Answers[Answer]:
    """`wanted` are the job attributes that the pool's expressions read."""
    classads.load()
    [listed] = survey.directory.ads(Query("schedd", LOCATION))
    schedds = [ad for ad in listed if is_asked(string(ad, "name") or "")]
    queues = Queues(survey.directory, schedds, survey.roll, call_all=patience is Patience.BULK)

    def ask_one(schedd: Ad) -> Answer:
        return ask(ScheddHistory(survey.directory, schedd, PastJobs(wanted, Counter()), patience))

    of_each = [answer for _, answer in queues.ask_each(ask_one)]
    return Answers(of_each, list(map(text_of, queues.failures("the history of {} is missing"))))


def gather_from_schedds(
    survey: Survey, gathering: "Gathering", since: float, bookmarks: Mapping[str, Bookmark]
) -> None:
    """The jobs that have left the queues since then, or since a schedd's bookmark."""

    def ask(history: ScheddHistory) -> tuple[NewRuns, ScheddHistory]:
        return history.ended_since(since, bookmarks.get(history.name)), history

    answers = ask_each_schedd(survey, ask, gathering.wanted)
    for news, history in answers.of_each:
        gathering.add_news(news)
        gathering.left_out += history.left_out
    gathering.remarks += answers.failures


def ads_since(survey: Survey, wanted: set[str], since: float) -> tuple[list[Ad], list[str]]:
    """For a snapshot, with what is missing from them."""

    def ask(history: ScheddHistory) -> list[Ad]:
        overlapping = (ad for page in history.pages_since(since) for ad in page.ads)
        ads = {tuple(map(ad.get, _NAMING_A_JOB)): ad for ad in overlapping}.values()
        older = [ad for ad in ads if number(ad, "enteredcurrentstatus") < since]
        # One older job shows that the history goes back that far.
        proof = [ad for ad in older if not may_leave_late(ad)][:1]
        return [*(ad for ad in ads if number(ad, "enteredcurrentstatus") >= since), *proof]

    answers = ask_each_schedd(survey, ask, wanted)
    return [ad for ads in answers.of_each for ad in ads], answers.failures
