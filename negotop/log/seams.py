"""Where nothing else proves that one file of a log follows another, their stamps decide."""

from datetime import timedelta

from negotop.log.dates import first_stamp, last_stamp
from negotop.log.header import Calendar, headers
from negotop.model.clock import is_clock_change

_SEAMLESS = timedelta(seconds=2)  # the daemon stamps the end of one file and the start of the next
_BANNER = 1000  # characters


def is_seamless(before: str, after: str, calendar: Calendar) -> bool:
    if "EXITING WITH STATUS" in before[-_BANNER:] and "STARTING UP" in after[:_BANNER]:
        return True  # it was down, and wrote nothing
    unfinished = before.rpartition("\n")[2]
    if unfinished and not (headers(unfinished) and headers(after.partition("\n")[0])):
        return True  # one line goes on across it
    end = calendar.read(last_stamp(before) or "?")
    start = calendar.read(first_stamp(after) or "?")
    if end is None or start is None:
        return True
    return abs(start - end) <= _SEAMLESS or is_clock_change(end, start)
