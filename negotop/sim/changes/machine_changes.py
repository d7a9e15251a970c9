"""What if the machines were others: more, fewer, drained, or under another policy."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import cycle, islice

from negotop import limits
from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number, string
from negotop.errors import UsageError, suggest
from negotop.pool.empty_slots import emptied
from negotop.pool.jobs import IDLE, is_running
from negotop.pool.slot_ads import amount, is_claimed, is_draining, is_dynamic, name_of
from negotop.pool.state import Pool
from negotop.pool.submitters import count_submitters
from negotop.readable import host
from negotop.sim.changes.amounts import shape_in
from negotop.sim.changes.shapes import model_for, reshaped
from negotop.sim.startd import closing
from negotop.sim.startd.machines import retirement_of

ITS_OWN = "negotop_its_own"  # what $(START) stands for, in a new START
_Hosts = dict[str, list[Ad]]


def with_policy(pool: Pool, expressions: Mapping[str, str]) -> Pool:
    """Each is an attribute of every slot, by its lower-cased name."""
    jobs = {job.ad.get("globaljobid"): job.ad for job in pool.jobs if is_running(job)}
    slots = []
    for slot in pool.slots:
        ad = dict(slot)
        for name, text in expressions.items():
            if name != "start" or not is_draining(slot):
                own = slot.get(name, when_unset(name))
                ad[name] = text.replace(ITS_OWN, f"({own})")
        if is_claimed(ad):
            ad |= _judged_anew(ad, jobs.get(ad.get("globaljobid", ""), {}), expressions, pool.now)
        slots.append(ad)
    return replace(pool, slots=tuple(slots))


def when_unset(expression: str) -> str:
    """What a slot goes by in place of one of its policy's expressions."""
    return "True" if expression.lower() == "start" else "False"


def _judged_anew(slot: Ad, job: Ad, changed: Mapping[str, str], now: int) -> dict[str, str]:
    anew = {}
    if "rank" in changed:
        rank = classads.as_number(classads.evaluate("MY.Rank", slot, job, now))
        anew["currentrank"] = repr(rank or 0.0)
    if "maxjobretirementtime" in changed:
        age = now - number(slot, "jobstart", now)
        anew["retirementtimeremaining"] = amount(max(0, retirement_of(slot, job, now) - age))
    return anew


def is_a_host(pool: Pool, choice: str) -> bool:
    return bool(_named(_hosts(pool), choice))


def with_drains(pool: Pool, choice: str) -> Pool:
    chosen = _chosen(pool, choice)
    slots = (
        closing.closed(slot, closing.WHAT_IF) if _host_of(slot) in chosen else slot
        for slot in pool.slots
    )
    return replace(pool, slots=tuple(slots))


def machines_chosen(pool: Pool, choice: str | None) -> _Hosts:
    return _chosen(pool, choice) if choice else _hosts(pool)


def with_machines(pool: Pool, choice: str | None, value: str) -> Pool:
    """More are empty copies of the chosen ones, in turn. Fewer loses the last of them.

    A shape may follow the number of those that are added.
    """
    machines = machines_chosen(pool, choice)
    value, has_a_shape, shape = (part.strip() for part in value.partition(":"))
    if has_a_shape and not value.startswith("+"):
        raise UsageError("only added machines have a shape: machines=+2:cpus=64,memory=512G")
    if not re.fullmatch(r"[-+]?\d{1,9}", value, re.ASCII):
        raise UsageError(f"machines must be a number such as {len(machines)}, +10 or -10")
    wanted = int(value)
    if value[0] in "+-":
        wanted += len(machines)
    slots = sum(map(len, machines.values()))
    if not machines or not 0 <= wanted * slots / len(machines) <= limits.SIMULATED_ADS:
        kind = "such machines" if choice else "machines"
        raise UsageError(f"the pool has {len(machines)} {kind}, and cannot be given {wanted:,}")
    if wanted < len(machines):
        return _without(pool, set(islice(machines, wanted, None)))
    in_use = [each for each in machines.items() if not any(map(is_draining, each[1]))]
    if not in_use and wanted > len(machines):
        raise UsageError("every machine is draining, so none shows what a new one would take")
    if has_a_shape and in_use:
        sizes = shape_in(shape)
        model = model_for(sizes, (list(emptied(own)) or own for _, own in in_use))
        in_use = [(_host_of(model[0]), list(reshaped(model, sizes)))]
        like = (
            f"but for their size, the added machines are like {host(in_use[0][0])}, START included"
        )
        pool = replace(pool, remarks=(*pool.remarks, like))
    first = 1 + sum(name.startswith("new") for name in _hosts(pool))
    originals = enumerate(islice(cycle(in_use), wanted - len(machines)), first)
    added = (slot for n, (name, own) in originals for slot in _empty_copy(own, f"new{n}.{name}"))
    return replace(pool, slots=(*pool.slots, *added))


def _without(pool: Pool, hosts: set[str]) -> Pool:
    """Their jobs go back to the queue."""
    slots = tuple(slot for slot in pool.slots if _host_of(slot) not in hosts)
    lost = {slot.get("globaljobid", "") for slot in pool.slots if _host_of(slot) in hosts}
    again = {"jobstatus": IDLE, "enteredcurrentstatus": str(pool.now)}
    jobs = tuple(
        job._replace(ad={**job.ad, **again})
        if is_running(job) and job.ad.get("globaljobid") in lost
        else job
        for job in pool.jobs
    )
    submitters = count_submitters(jobs, slots, pool.submitters)
    return replace(pool, slots=slots, jobs=jobs, submitters=submitters)


def _empty_copy(slots: list[Ad], name: str) -> Iterator[Ad]:
    for slot in emptied(slots):
        called = f"{name_of(slot).partition('@')[0]}@{name}"
        yield {**slot, "name": syntax.quote(called), "machine": syntax.quote(name)}


def _host_of(slot: Ad) -> str:
    return string(slot, "machine") or name_of(slot).rpartition("@")[2]


def _hosts(pool: Pool) -> _Hosts:
    hosts: _Hosts = {}
    for slot in pool.slots:
        hosts.setdefault(_host_of(slot), []).append(slot)
    return hosts


def _named(hosts: _Hosts, choice: str) -> _Hosts:
    return {
        name: own
        for name, own in hosts.items()
        if choice.lower() in (name.lower(), host(name.lower()))
    }


def _chosen(pool: Pool, choice: str) -> _Hosts:
    """By a host's name, or by a constraint that one of its slots would meet if it were empty."""
    hosts = _hosts(pool)
    chosen = _named(hosts, choice)
    if not chosen and not classads.fault(choice):
        for name, own in hosts.items():
            slots = emptied(own) if not all(map(is_dynamic, own)) else own
            if any(classads.holds(classads.evaluate(choice, each, {}, pool.now)) for each in slots):
                chosen[name] = own
    if not chosen:
        near = suggest(choice, map(host, hosts))
        raise UsageError(f"no machine is called `{choice}`, or meets it as a constraint{near}")
    return chosen
