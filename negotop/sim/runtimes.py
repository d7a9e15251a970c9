"""Draws the run times that are not known, from those of like jobs in the history."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable
from math import exp, sqrt
from random import Random
from statistics import median

from negotop.classad.classads import Ad, number
from negotop.sim.setup import Setup

# At each likeness, the next wider one counts as this many jobs.
_WEIGHTS_OF_THE_WIDER = (5, 2, 1, 0)
_SPREAD = 0.5  # of the logarithms of one submitter's run times, where none is known
_SHORTEST_GUESS = 600  # seconds
# How far off a submitter's run times may be, as logarithms: always, and with no finished job.
_LEAST_DOUBT, _MOST_DOUBT = 0.1, 0.8
_Seen = tuple[int, bool]  # how long a job ran, and whether it then ended


def _likenesses(submitter: str, schedd: str, cluster: int, ad: Ad) -> tuple[Hashable, ...]:
    """The closest first."""
    size = (ad.get("requestcpus"), ad.get("requestgpus"))
    return (schedd, cluster), (submitter, size), submitter, None


class Runtimes:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._seen: defaultdict[Hashable, list[_Seen]] = defaultdict(list)
        self._finished: Counter[str] = Counter()
        self._leads: list[int] = []
        self._paces: dict[str, float] = {}
        self._guesses: dict[str, float] = {}
        for job in setup.history.jobs if setup.history else ():
            if job.lead is not None:
                self._leads.append(job.lead)
            if job.start is None or job.left <= job.start:
                continue
            self._finished[job.submitter] += job.is_over
            seen = (job.runtime or job.left - job.start, job.is_over)
            for likeness in _likenesses(job.submitter, job.schedd, job.cluster, job.kind.ad):
                self._seen[likeness].append(seen)
        for runs in self._seen.values():
            runs.sort()
        self._knows_any = setup.knows_run_times

    def draw(self, submitter: str, schedd: str, ad: Ad, age: float, random: Random) -> float:
        """The whole run time of a job that has run for `age` already."""
        if not self._knows_any and not self._setup.is_forecast:
            assumed = self._setup.runtime
            return age + random.random() * assumed if age else assumed
        pace = self._pace(submitter)
        if not self._knows_any:
            guess = pace * self._guess(submitter) * random.lognormvariate(0, _SPREAD)
            return age + random.random() * guess if age else guess
        likenesses = _likenesses(submitter, schedd, int(number(ad, "clusterid")), ad)
        return pace * self._like(likenesses, age / pace, random)

    def lead(self, random: Random) -> int | None:
        return random.choice(self._leads) if self._leads else None

    def _like(self, likenesses: tuple[Hashable, ...], age: float, random: Random) -> float:
        """Short jobs reach a history first, so those that still run count too (Kaplan-Meier)."""
        for likeness, wider in zip(likenesses, _WEIGHTS_OF_THE_WIDER, strict=True):
            runs = self._seen.get(likeness, [])
            while longer := len(runs) - bisect_right(runs, (age, True)):
                choice = random.randrange(longer + wider)
                if choice >= longer:
                    break
                age, has_ended = runs[-1 - choice]
                if has_ended:
                    return age
        return age * (1 + random.random())  # it has outlasted them all

    def _pace(self, submitter: str) -> float:
        """In one run of a forecast, all of a submitter's jobs are slower or faster together."""
        if not self._setup.is_forecast:
            return 1
        if submitter not in self._paces:
            doubt = sqrt(_LEAST_DOUBT**2 + _MOST_DOUBT**2 / (1 + self._finished[submitter]))
            random = Random(f"{self._setup.seed}-{submitter}-pace")
            self._paces[submitter] = exp(random.gauss(0, doubt))
        return self._paces[submitter]

    def _guess(self, submitter: str) -> float:
        """A running job is, on average, half-way through."""
        if submitter not in self._guesses:
            ages = [age for age, _ in self._seen.get(submitter, [])]
            guess = max(_SHORTEST_GUESS, 2 * median(ages)) if ages else self._setup.runtime
            self._guesses[submitter] = guess
        return self._guesses[submitter]
