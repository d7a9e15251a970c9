"""Finds the recording that the service on this machine writes."""

import os
from contextlib import suppress
from pathlib import Path

from negotop.errors import NegotopError
from negotop.moments import age_of
from negotop.store.files import open_recording
from negotop.store.recording import LOG, Recording

_USUAL = "/var/lib/negotop/pool.negotop"  # as in deploy/negotop.service
_GROWING = 300  # seconds since its last cycle


def service_recording() -> Recording | None:
    """If there is one that this user can read."""
    path = Path(os.environ.get("NEGOTOP_RECORDING", _USUAL))
    with suppress(NegotopError, OSError):
        recording = open_recording(path) if path.is_file() else None
        if isinstance(recording, Recording) and recording.source == LOG and len(recording):
            return recording
    return None


def is_growing(recording: Recording) -> bool:
    """While the negotiator is down, the service keeps an alarm in it."""
    age = age_of(recording.mark(len(recording) - 1).moment)
    return bool(recording.alarm()) or (age is not None and abs(age) <= _GROWING)
