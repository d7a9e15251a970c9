"""Answers that are shared by all the jobs which agree on what was read of them."""

from collections.abc import Set
from typing import Generic, TypeVar

from negotop.classad.classads import Ad

Answer = TypeVar("Answer")


class Memo(Generic[Answer]):
    __slots__ = ("_answers", "_most", "names")

    def __init__(self, most: int) -> None:
        """It forgets all its answers when it has the `most` that it may."""
        self.names: tuple[str, ...] = ()  # all that have been read for any answer
        self._answers: dict[tuple[str | None, ...], Answer] = {}
        self._most = most

    def get(self, job: Ad) -> Answer | None:
        return self._answers.get(tuple(map(job.get, self.names)))

    def put(self, job: Ad, read: Set[str], answer: Answer) -> None:
        """`read` are the names that were looked up in the job to get the answer."""
        new = read - set(self.names)
        if new or len(self._answers) >= self._most:
            self.names += tuple(new)
            self._answers.clear()
        self._answers[tuple(map(job.get, self.names))] = answer
