"""Slow work for a screen, in a thread that never keeps a key or the app's exit waiting."""

import time
from collections.abc import Callable
from functools import partial
from threading import Event, Thread
from typing import TypeVar

from textual.message_pump import MessagePump

from negotop.errors import Abandoned, NegotopError
from negotop.pipeline.desk import Tell
from negotop.readable import MARKS, sentence
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph

Result = TypeVar("Result")
_BETWEEN_WORDS = 0.25  # seconds


class Errands:
    """One at a time. The callbacks are made in the screen's own thread."""

    def __init__(
        self,
        screen: MessagePump,
        on_progress: Callable[[str], object],
        on_failure: Callable[[str], object],
    ) -> None:
        self._screen = screen
        self._on_progress = on_progress
        self._on_failure = on_failure
        self._abandoned = Event()

    def begin(self, work: Callable[[Tell], Result], then: Callable[[Result], object]) -> None:
        self.abandon()
        self._abandoned = Event()
        Thread(target=self._run, args=[work, then, self._abandoned], daemon=True).start()

    def abandon(self) -> None:
        self._abandoned.set()

    def _run(
        self, work: Callable[[Tell], Result], then: Callable[[Result], object], abandoned: Event
    ) -> None:
        last_step, due = "", 0.0

        def hand_over(callback: Callable[[], object]) -> None:
            if not abandoned.is_set():
                self._screen.call_later(lambda: abandoned.is_set() or callback())

        def tell(text: str) -> None:
            nonlocal last_step, due
            if abandoned.is_set():
                raise Abandoned
            step = text.rstrip("0123456789%")
            if step != last_step or time.monotonic() >= due:
                last_step, due = step, time.monotonic() + _BETWEEN_WORDS
                hand_over(partial(self._on_progress, text))

        try:
            hand_over(partial(then, work(tell)))
        except Abandoned:
            return
        except (NegotopError, OSError) as error:
            hand_over(partial(self._on_failure, str(error)))
        except Exception as error:  # one question is not worth the dashboard, or its recording
            bug = f"a bug in negotop ({type(error).__name__}: {error})"
            hand_over(partial(self._on_failure, bug))


def under_way(step: str) -> Paragraph:
    return Paragraph(sentence(step).removesuffix(".") + "…" * ("…" not in step), "dim")


def failure(text: str) -> Paragraph:
    return Paragraph(text, "fault", Ink(f"{MARKS['fault']} ", "fault"))
