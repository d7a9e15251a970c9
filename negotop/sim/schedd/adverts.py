"""The submitter ads. The negotiator goes by those that each schedd last sent, however old."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from random import Random

from negotop.model.names import DEDICATED
from negotop.pool.submitters import SubmitterAd
from negotop.sim.clock import Clock
from negotop.sim.schedd.access_point import AccessPoint
from negotop.sim.schedd.queues import Queues


class Adverts:
    def __init__(
        self,
        earlier: Sequence[SubmitterAd],
        points: Mapping[str, AccessPoint],
        queues: Queues,
        clock: Clock,
    ) -> None:
        self._points, self._queues, self._clock = points, queues, clock
        self._others = {(ad.name, ad.schedd): ad.ad for ad in earlier}  # all but the counts
        self._sent = {name: [ad for ad in earlier if ad.schedd == name] for name in points}
        self._due: dict[str, int] = {}

    def start(self, random: Random, afresh: bool) -> None:
        """Unless `afresh`, the pool's own ads stand until each schedd's next are due."""
        for name, ads in self._sent.items():
            interval = self._interval(name)
            age = self._clock.now - max((ad.heard for ad in ads), default=0)
            if afresh or not 0 <= age < interval:
                self._sent[name] = list(self._counted(name))
                age = random.randrange(int(interval))
            self._send_in(name, interval - age)

    def ads(self) -> tuple[SubmitterAd, ...]:
        return tuple(ad for ads in self._sent.values() for ad in ads)

    def send(self, schedd: str) -> None:
        self._sent[schedd] = list(self._counted(schedd))
        self._send_in(schedd, self._interval(schedd))

    def _interval(self, schedd: str) -> float:
        return self._points[schedd].policy.schedd.config.number("SCHEDD_INTERVAL", least=1)

    def _send_in(self, schedd: str, seconds: float) -> None:
        self._due[schedd] = self._clock.now + round(seconds)
        self._clock.after(seconds, partial(self._send_if_due, schedd))

    def _send_if_due(self, schedd: str) -> None:
        if self._due[schedd] == self._clock.now:
            self.send(schedd)

    def _counted(self, schedd: str) -> Iterator[SubmitterAd]:
        point = self._points[schedd]
        waiting = {name: line for (name, on), line in self._queues.idle.items() if on == schedd}
        for name in dict.fromkeys([*waiting, *point.jobs_running]):
            each = waiting[name].cores if name in waiting else []
            if not each and not point.jobs_running.get(name):
                continue
            cores, is_parallel = sum(each), name.startswith(DEDICATED)
            idle = cores if is_parallel else len(each)
            # A parallel job runs under its owner's name.
            running = 0 if is_parallel else point.jobs_running[name]
            if idle or running:
                yield SubmitterAd(
                    name=name,
                    schedd=schedd,
                    idle=int(idle),
                    running=running,
                    weighted=cores + (point.cores_running[name] if running else 0),
                    ad=self._others.get((name, schedd), {}),
                )
