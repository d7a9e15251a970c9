"""Work that cycles on nearly the same pool have in common, such as the trials of one diagnosis."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Groundwork:
    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[tuple[object, ...], Any]] = {}

    def __reduce__(self) -> tuple[type["Groundwork"], tuple[()]]:
        """Another process begins its own."""
        return Groundwork, ()

    def call(self, purpose: Hashable, work: Callable[..., Result], *arguments: object) -> Result:
        """The result of the last call for this purpose, if that had equal arguments.

        Lists of the very same ads are quick to compare, however long.
        """
        done = self._done.get(purpose)
        if done is None or done[0] != arguments:
            done = self._done[purpose] = arguments, work(*arguments)
        result: Result = done[1]
        return result
