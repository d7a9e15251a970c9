"""Draws the run times that are not known, from those of like jobs in the history."""

from collections.abc import Hashable
from math import exp, sqrt
from random import Random
from statistics import median

from negotop.classad.classads import Ad, number
from negotop.sim.setup import Setup
from negotop.sim.track_records import Record, Records, Times, size_of

# A cluster's jobs weigh 1 each, and a submitter's about 10 in all. Beside them the wider likeness
# weighs this much.
_BESIDE_A_CLUSTER, _BESIDE_A_SIZE, _BESIDE_A_SUBMITTER = 1.0, 0.5, 0.1
_SPREAD = 0.5  # of the logarithms of one submitter's run times, where none is known
_SHORTEST_GUESS = 600  # seconds
# How far off a submitter's run times may be, as logarithms: always, and with no finished job.
_LEAST_DOUBT, _MOST_DOUBT = 0.1, 0.5
_DOUBT_OF_A_GUESS = 0.8
_OUTLASTING = 3  # a job that has outlasted all its like runs up to so many times as long again
_Likenesses = list[tuple[Times, float]]


def records_of(setup: Setup) -> Records:
    return setup.groundwork.call("track records", Records, setup.history)


class Runtimes:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._records = records_of(setup)
        self._knows_any = bool(self._records.experienced)
        self._paces: dict[str, float] = {}
        self._guesses: dict[str, float] = {}
        self._models: dict[str, Record] = {}
        self._likenesses: dict[Hashable, _Likenesses] = {}

    def draw(self, submitter: str, schedd: str, ad: Ad, age: float, random: Random) -> float:
        """The length of a run that has lasted for `age` already. Checkpoints may shorten it."""
        if not self._knows_any:
            whole = self._guess(submitter, random)
            return age + random.random() * whole if age else whole
        kept, pace = max(0, number(ad, "committedtime") - age), self._pace(submitter)
        age = (age + kept) / pace
        for times, wider in self._like(submitter, schedd, ad):
            age, has_ended = times.draw(age, wider, random)
            if has_ended:
                return pace * age - kept
        return pace * age * (1 + _OUTLASTING * random.random()) - kept

    def _like(self, submitter: str, schedd: str, ad: Ad) -> _Likenesses:
        """The closest first. Where its own say nothing, it is like one other all through a run."""
        key = (submitter, schedd, ad.get("clusterid"), size_of(ad))
        if key not in self._likenesses:
            record = self._records.of(submitter)
            own = (
                (record.of_cluster(schedd, int(number(ad, "clusterid"))), _BESIDE_A_CLUSTER),
                (record.of_size(size_of(ad)), _BESIDE_A_SIZE),
                (record.of_all, _BESIDE_A_SUBMITTER),
            )
            model = self._model_of(submitter)
            self._likenesses[key] = [*own, (model.of_all, 0)]
        return self._likenesses[key]

    def _model_of(self, submitter: str) -> Record:
        if submitter not in self._models:
            random = Random(f"{self._setup.seed}-{submitter}-model")
            self._models[submitter] = random.choice(self._records.experienced)
        return self._models[submitter]

    def _pace(self, submitter: str) -> float:
        """In one run of a forecast, all of a submitter's jobs are slower or faster together."""
        if not self._setup.is_forecast:
            return 1
        if submitter not in self._paces:
            most = _MOST_DOUBT if self._knows_any else _DOUBT_OF_A_GUESS
            doubt = sqrt(_LEAST_DOUBT**2 + most**2 / (1 + self._records.of(submitter).finished))
            random = Random(f"{self._setup.seed}-{submitter}-pace")
            self._paces[submitter] = exp(random.gauss(0, doubt))
        return self._paces[submitter]

    def _guess(self, submitter: str, random: Random) -> float:
        """A running job is, on average, half-way through."""
        if not self._setup.is_forecast:
            return self._setup.runtime
        if submitter not in self._guesses:
            ages = [run.seconds for run in self._records.of(submitter).runs]
            guess = max(_SHORTEST_GUESS, 2 * median(ages)) if ages else self._setup.runtime
            self._guesses[submitter] = guess
        return self._pace(submitter) * self._guesses[submitter] * random.lognormvariate(0, _SPREAD)
