"""NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD: a slot that is about to shut down is not offered."""

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number
from negotop.errors import NegotopError
from negotop.pool.config.settings import Config

_SHUTDOWNS = ("daemonshutdown", "daemonshutdownfast")


def shutdown_threshold(config: Config) -> float | None:
    """None if it depends on the negotiator's own ad, as it may."""
    try:
        return config.number("NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD", least=float("-inf"))
    except NegotopError:
        return None


def shuts_down_within(slot: Ad, seconds: int, now: int) -> bool:
    """Only CurrentTime is set ahead for this test. time() gives the present."""
    soon = str(int(number(slot, "mycurrenttime", now, now)) + seconds)

    def ahead(scope: str, name: str) -> str | None:
        return soon if name == "currenttime" else None

    needed = classads.needed_by(slot, _SHUTDOWNS)
    ad = {name: syntax.rewritten(text, ahead) for name, text in needed.items()}
    verdict = 0.0
    for name in _SHUTDOWNS:  # the second overrules the first
        verdict = number(ad, name, verdict, now)
    return bool(verdict)
