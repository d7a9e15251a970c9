"""Opens the cases that the dashboard asks about. All that is slow to import waits until then."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from negotop.commands.options import InputOptions
from negotop.pipeline.desk import Case, Tell, View
from negotop.pipeline.history import History
from negotop.store.recording import Recording

if TYPE_CHECKING:
    from negotop.commands.desk_pools import PoolAtHand
    from negotop.commands.inputs import Inputs
    from negotop.whatif.experiments import Experimenter

FindPool = Callable[[View, Tell], "PoolAtHand | None"]


class Named(NamedTuple):
    """The logs, recordings and pool of a command line."""

    inputs: "Inputs"
    options: InputOptions


class HelpDesk:
    def __init__(
        self,
        history: History,
        find_pool: FindPool | None,
        inputs: "Inputs | None" = None,
        is_live: bool = False,
    ) -> None:
        """A pool that `is_live` is asked afresh for each case."""
        self._history = history
        self._find_pool = find_pool
        self._inputs = inputs
        self._is_live = is_live
        self._last: tuple[object, Case] | None = None

    def open(self, view: View) -> Case:
        from negotop.commands.desk_case import OpenCase

        moment = (self._history.generation, view.position, view.is_the_newest)
        if self._is_live or not self._last or self._last[0] != moment:
            self._last = moment, OpenCase(self._history, view, self._find_pool, self._inputs)
        return self._last[1]


def desk_for(
    history: History, named: Named | None, experimenter: "Experimenter | None"
) -> HelpDesk:
    if named:
        return _on_inputs(history, *named)
    return _on_a_simulation(history, experimenter) if experimenter else HelpDesk(history, None)


def _on_inputs(history: History, inputs: "Inputs", options: InputOptions) -> HelpDesk:
    recording = inputs.recording
    wants_its_own = not (options.pool or options.no_pool)
    if isinstance(recording, Recording) and wants_its_own and recording.pool.facts():
        options = replace(options, pool=recording.name)
    elif not inputs.asks_pool:
        return HelpDesk(history, None, inputs)

    def find_pool(view: View, tell: Tell) -> "PoolAtHand | None":
        from negotop.commands.desk_pools import of_the_inputs

        return of_the_inputs(options, view, tell)

    return HelpDesk(history, find_pool, inputs, inputs.asks_pool and not inputs.pools.is_saved)


def _on_a_simulation(history: History, experimenter: "Experimenter") -> HelpDesk:
    def find_pool(view: View, tell: Tell) -> "PoolAtHand":
        from negotop.commands.desk_pools import of_the_simulation

        return of_the_simulation(experimenter, view, tell)

    return HelpDesk(history, find_pool)
