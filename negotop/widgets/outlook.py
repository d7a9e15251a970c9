"""When a submitter's or a group's waiting jobs should start, for the details screen."""

from collections.abc import Callable

from textual.worker import get_current_worker

from negotop.errors import Abandoned, NegotopError
from negotop.readable import stamp
from negotop.whatif.experiments import Experimenter
from negotop.whatif.forecasts import forecast_with
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph
from negotop.words.forecast import method, outlook

_LEAD = Ink("When: ", "accent")
Show = Callable[[list[Paragraph]], object]  # the forecast, and then what it rests on


def tell_outlook(experimenter: Experimenter, name: str, show: Show) -> None:
    """For a worker's thread. It stops when that is cancelled."""
    worker = get_current_worker()

    def watch(done: float) -> None:
        if worker.is_cancelled:
            raise Abandoned
        show([Paragraph(f"running the pool forward… {done:.0%}", "dim", _LEAD)])

    try:
        forecast = forecast_with(experimenter, name, watch)
    except Abandoned:
        return
    except NegotopError as error:
        show([Paragraph(f"there is no forecast: {error}.", "dim", _LEAD)])
        return
    if forecast and forecast.waits:
        text = Paragraph(" ".join(outlook(forecast)), lead=_LEAD)
        basis = f"Times count from {stamp(forecast.as_of)}. {method(forecast)}"
        show([text, Paragraph(basis, "dim")] if forecast.runs else [text])
    elif forecast:
        show([Paragraph(f"nothing waits in the pool as of {stamp(forecast.as_of)}.", "dim", _LEAD)])
