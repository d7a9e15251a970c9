"""Answers that are shared by all the jobs which agree on what was read of them."""

from collections.abc import Callable, Hashable, Iterable
from operator import methodcaller
from typing import Generic, TypeVar

from negotop.classad.classads import Ad

Answer = TypeVar("Answer")


class Memo(Generic[Answer]):
    """A job's answer is `answers.get(key_of(job))`."""

    __slots__ = ("_most", "answers", "key_of", "names", "seen")

    def __init__(self, most: int) -> None:
        """It forgets all its answers when it has the `most` that it may."""
        self.names: frozenset[str] = frozenset()  # all that have been read for any answer
        self.seen: set[str] = set()  # the same of the slots, and CurrentTime
        self.answers: dict[Hashable, Answer] = {}
        self.key_of = _NO_KEY
        self._most = most

    def put(self, job: Ad, read: set[str], seen: set[str], answer: Answer) -> None:
        """To get the answer, `read` were looked up in the job and `seen` in the slots."""
        self.seen |= seen
        if not read <= self.names:
            self.names |= read
            self.key_of = _key_of(tuple(self.names))
            self.answers.clear()
        elif len(self.answers) >= self._most:
            self.answers.clear()
        self.answers[self.key_of(job)] = answer


def forget(memos: Iterable[Memo[Answer]], changed: set[str]) -> None:
    """Drops the answers that rest on those attributes of the slots."""
    for memo in memos:
        if memo.answers and not changed.isdisjoint(memo.seen):
            memo.answers.clear()


def _key_of(names: tuple[str, ...]) -> Callable[[Ad], Hashable]:
    if len(names) == 1:
        return methodcaller("get", names[0])
    return lambda job: tuple(map(job.get, names))


_NO_KEY = _key_of(("",))  # no attribute has this name
