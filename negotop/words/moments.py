"""Which moment an answer in the dashboard is about, and what it had to do without."""

from datetime import datetime

from negotop.readable import stamp


def simulated(cycle: str, has_its_pool: bool) -> str:
    """The jobs that the cycle starts are still waiting in its pool."""
    what = "the pool just before the cycle" if has_its_pool else "the cycle"
    return f"SIMULATED: this is about {what} at {cycle}."


def earlier(cycle: str) -> str:
    return f"This is about the cycle at {cycle}, and not about the present."


def of_another_time(cycle: str, pool: int) -> str:
    moment = stamp(datetime.fromtimestamp(pool))
    return f"This is about the pool as of {moment}, with the log up to the cycle at {cycle}."


def without_a_pool(may_be_had: bool) -> str:
    lacks = "Clusters, machines and start times need the pool"
    if may_be_had:
        return f"{lacks}, of which only the newest state is kept."
    return f"{lacks} (--pool); a log names only the first of like jobs."
