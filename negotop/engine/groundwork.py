"""Work that cycles on nearly the same pool have in common, as the trials of one diagnosis do."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Groundwork:
    """It is not for two threads."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[tuple[object, ...], Any]] = {}

    def call(self, purpose: Hashable, work: Callable[..., Result], *arguments: object) -> Result:
        """The result of the last call for this purpose, if that had equal arguments.

        Lists of the very same ads are quick to compare, however long.
        """
        if purpose not in self._done or self._done[purpose][0] != arguments:
            self._done[purpose] = arguments, work(*arguments)
        result: Result = self._done[purpose][1]
        return result
