"""Carries a source's cycles, through `diagnose`, to the recorder and the other subscribers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from threading import Event, Thread

from msgspec.structs import replace

from negotop.model.concluded import Explained
from negotop.pipeline.explaining import Explaining
from negotop.pipeline.messages import Requests, Source, Update
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.window import Window

Subscriber = Callable[[Update], object]
_PATIENCE = 2  # seconds: enough to finish a write, but not to wait on a dead server
_SIGNAL_POLL = 0.5  # seconds


def each_cycle(take: Callable[[Explained], object]) -> Subscriber:
    """A subscriber that wants only the settled cycles."""

    def subscriber(update: Update) -> None:
        for explained in update.settled:
            take(explained)

    return subscriber


class Route:
    def __init__(
        self,
        source: Source,
        subscribers: Sequence[Subscriber],
        recorder: Recorder | None = None,
        window: Window | None = None,
    ) -> None:
        self.requests = Requests()
        self.subscribers = list(subscribers)
        self.status = source.status
        self._source = source
        self._recorder = recorder
        self._window = window
        self._failure: Exception | None = None
        self._ended = Event()  # Ctrl-C in Thread.join can make a running thread seem to have ended

    def run(self) -> None:
        """Until the source ends, or it is asked to."""
        with self._recording():
            self._carry()

    def follow(self) -> None:
        """The same, but after Ctrl-C the source still gives the cycles that it was holding."""
        with self.running():
            # A signal that lands on another thread would never wake an endless wait.
            while not self.has_ended(within=_SIGNAL_POLL):
                pass

    @contextmanager
    def running(self) -> Iterator[None]:
        """In a thread, while the block runs. Whatever went wrong meanwhile is raised at its end."""
        with self._recording():
            Thread(target=self._carry, daemon=True).start()
            try:
                yield
            finally:
                self.stop()

    def finish(self) -> None:
        """Ask it to stop, but not before the recorder has all that is at hand."""
        if self._recorder:
            self.requests.finish.set()
        else:
            self.requests.stop.set()

    def stop(self) -> None:
        self.requests.stop.set()
        self.has_ended(within=_PATIENCE)

    def has_ended(self, within: float) -> bool:
        return self._ended.wait(within)

    @contextmanager
    def _recording(self) -> Iterator[None]:
        if self._recorder:
            self._recorder.open()
        try:
            yield
        finally:
            if self._recorder:
                self._recorder.close()
        if self._failure:
            raise self._failure

    def _carry(self) -> None:
        requests, explaining = self.requests, Explaining()
        try:
            with closing(self._source.batches(requests)) as batches:
                finishing = False
                for batch in batches:
                    self._pace(batch.status.loading)
                    update = explaining.update(batch)
                    for part in (
                        self._window.select(update, self._source) if self._window else [update]
                    ):
                        self._deliver(part)
                    self._pace(batch.status.loading)
                    # Only a batch that was begun after the request shows that nothing is left.
                    has_finished = finishing and not batch.status.behind
                    if has_finished or (self._window and self._window.has_closed):
                        requests.stop.set()
                    finishing = requests.finish.is_set()
        except Exception as error:  # it is raised again in the caller's thread
            self._failure = self._failure or error
            status = replace(self.status, problem=f"stopped: {error}", loading=None, failed=True)
            self._publish(Update(status=status))
        finally:
            self._ended.set()

    def _pace(self, loading: float | None) -> None:
        if loading is not None:
            self.requests.give_way()

    def _deliver(self, update: Update) -> None:
        """The recorder goes first, so that no other subscriber can keep a cycle from it."""
        if self._recorder:
            self._recorder.take(update)
            status = replace(update.status, recording_problem=self._recorder.problem)
            update = replace(update, status=status)
        self._publish(update)

    def _publish(self, update: Update) -> None:
        self.status = update.status
        for subscriber in self.subscribers:
            try:
                subscriber(update)
            except Exception as error:  # such as a pipe that its reader has closed
                self._failure = self._failure or error
                self.subscribers = [other for other in self.subscribers if other != subscriber]
                self.finish()
