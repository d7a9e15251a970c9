"""The thread that carries updates into the dashboard's history, and into a recording if one is wanted."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from negotop.errors import NegotopError
from negotop.pipeline.history import History, Update
from negotop.store.recording import Recording

_GIVE_WAY = 0.4  # seconds after a key press; the two threads share one interpreter, so each halves the other's speed


class Feeder:
    def __init__(
        self,
        updates: Iterator[Update],
        history: History,
        stop: Event,
        open_recording: Callable[[], Recording | None] = lambda: None,
    ) -> None:
        self._updates, self._history, self._stop, self._open_recording = updates, history, stop, open_recording
        self._recording: Recording | None = None
        self._failure: Exception | None = None
        self._recording_failure: NegotopError | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Feeds while the block runs. Whatever went wrong meanwhile is raised at its end."""
        self._recording = self._open_recording()
        thread = Thread(target=self._feed, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            thread.join(2)  # long enough to finish a write, but not to wait on a dead server
        if failure := self._failure or self._recording_failure:
            raise failure

    def _feed(self) -> None:
        history = self._history
        try:
            for update in self._updates:
                self._give_way(update)
                self._record(update)
                if self._recording_failure:
                    update = update._replace(status=update.status._replace(problem=str(self._recording_failure)))
                history.apply(update)
                self._give_way(update)
        except Exception as error:  # it is raised again in the main thread
            self._failure = error
            history.apply(Update(history.status._replace(problem=f"stopped: {error}", loading=None, ended=True)))

    def _give_way(self, update: Update) -> None:
        if update.status.loading is not None:
            self._stop.wait(self._history.last_key + _GIVE_WAY - time.monotonic())

    def _record(self, update: Update) -> None:
        if self._recording is not None and not self._recording_failure:
            try:
                self._recording.append(update.settled, unless_present=True)
            except NegotopError as error:
                self._recording_failure = NegotopError(f"recording stopped, with its finished cycles intact: {error}")
