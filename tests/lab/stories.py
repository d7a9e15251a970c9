"""Whole pools over time: a real startd runs real `sleep` jobs while a story unfolds."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tests.lab.sandbox import DOMAIN, USERS, Pool, wait_for

QUICK = {
    "NEGOTIATOR_INTERVAL": 5,
    "NEGOTIATOR_CYCLE_DELAY": 2,
    "NEGOTIATOR_MIN_INTERVAL": 2,
    "SCHEDD_INTERVAL": 5,
}
GROUPS = {
    "GROUP_NAMES": "group_astro, group_bio",
    "GROUP_QUOTA_DYNAMIC_group_astro": 0.6,
    "GROUP_QUOTA_DYNAMIC_group_bio": 0.4,
}


def static_slots(count: int) -> dict[str, object]:
    layout = {
        "SLOT_TYPE_1": "cpus=1",
        "SLOT_TYPE_1_PARTITIONABLE": "false",
        "NUM_SLOTS_TYPE_1": count,
    }
    return {"NUM_CPUS": count, "MEMORY": 2048 * count, **layout}


def submit(
    pool: Pool, user: str, count: int, sleep: int, schedd: str | None = None, **commands: object
) -> None:
    commands = {
        "executable": "/bin/sleep",
        "arguments": sleep,
        "transfer_executable": "false",
        **commands,
    }
    text = "".join(f"{k} = {v}\n" for k, v in commands.items()) + f"queue {count}\n"
    where = ("-name", schedd) if schedd else ()
    pool.run("condor_submit", "-terse", *where, "-", user=user, text=text)


def busy(pool: Pool) -> Iterator[float]:
    """Two groups and some loners keep a 16-core machine oversubscribed."""
    rng = random.Random(1)
    for user in itertools.cycle(USERS[:6]):
        group = {
            "alice": "group_astro",
            "bob": "group_astro",
            "carol": "group_bio",
            "dave": "group_bio",
        }.get(user)
        asks = {"request_cpus": rng.choice([1, 1, 1, 4, 64])} | (
            {"accounting_group": group} if group else {}
        )
        submit(pool, user, rng.randint(1, 5), rng.randint(8, 30), **asks)
        yield 4


def cycle_delay(pool: Pool) -> Iterator[float]:
    """With default timing, two jobs start at once and the next sixteen wait 20 seconds."""
    yield 21
    submit(pool, "alice", 2, 90)
    wait_for("the first matches", lambda: "Matched" in pool.log("MatchLog"))
    submit(pool, "alice", 28, 90)


def claim_reuse(pool: Pool) -> Iterator[float]:
    """Five jobs on three slots: two are rejected, then run with no match of their own."""
    submit(pool, "alice", 5, 8)
    yield 0


def parallel_groups(pool: Pool) -> Iterator[float]:
    """A parallel job names a group, yet its scheduler negotiates in <none>, and busy groups leave
    that nothing.
    """
    submit(pool, "bob", 20, 300, accounting_group="group_astro")
    submit(pool, "carol", 20, 300, accounting_group="group_bio")
    yield 10
    submit(
        pool, "alice", 1, 5, universe="parallel", machine_count=2, accounting_group="group_astro"
    )


def claim_refused(pool: Pool) -> Iterator[float]:
    """START holds only inside the negotiator, so the same job is matched again and again."""
    submit(pool, "alice", 1, 5)
    yield 0


@dataclass
class Story:
    act: Callable[[Pool], Iterator[float]]
    config: dict[str, object]


STORIES = {
    "busy": Story(
        busy,
        QUICK
        | GROUPS
        | {"NUM_CPUS": 16, "MEMORY": 32768, "GROUP_ACCEPT_SURPLUS": "true", "CLAIM_WORKLIFE": 10},
    ),
    "cycle_delay": Story(cycle_delay, static_slots(18)),
    "claim_reuse": Story(claim_reuse, QUICK | static_slots(3)),
    "parallel_groups": Story(
        parallel_groups,
        QUICK
        | GROUPS
        | static_slots(10)
        | {
            "DedicatedScheduler": f'"DedicatedScheduler@cm.{DOMAIN}"',
            "STARTD_ATTRS": "DedicatedScheduler",
        },
    ),
    # Outside the negotiator it is undefined. One that is false there crashes the startd of 23.9.6.
    "claim_refused": Story(
        claim_refused, QUICK | static_slots(1) | {"START": "TARGET.SubmitterUserPrio > 0"}
    ),
}


def start(pool: Pool, story: Story, settings: dict[str, object]) -> None:
    settings = {"UPDATE_INTERVAL": 3, "EVENT_LOG": "$(LOG)/EventLog"} | story.config | settings
    pool.configure(settings)
    pool.start_collector()
    pool.start("schedd")
    pool.start("startd")
    for query in (["-schedd"], []):
        names = partial(pool.run, "condor_status", *query, "-af", "Name", check=False)
        wait_for("the daemons", lambda names=names: names().strip())
    pool.start("negotiator")
    wait_for("the first cycle", lambda: "Finished Negotiation Cycle" in pool.log("NegotiatorLog"))


def play(pool: Pool, story: Story, over: Callable[[], bool]) -> None:
    for pause in itertools.chain(story.act(pool), itertools.repeat(1.0)):
        resume = time.monotonic() + pause
        while time.monotonic() < resume and not over():
            time.sleep(0.1)
        if over():
            return
