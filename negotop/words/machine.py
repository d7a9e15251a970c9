"""One machine in words: who has its cores, and why the free ones are free."""

from collections import Counter

from negotop.model.answers import ITEM
from negotop.model.capacity import Machine, Portion
from negotop.readable import agree, count, listing, number, sentence, short, size


def machine_lines(machine: Machine) -> list[str]:
    portions = machine.portions
    running: Counter[str] = Counter()
    for portion in portions:
        if not portion.cause:
            running[short(portion.holder or "someone unknown")] += int(portion.cores)
    has = _amounts(
        machine.cores, sum(each.gpus for each in portions), sum(each.memory for each in portions)
    )
    text = f"{machine.name} has {has}."
    if running:
        holders = [f"{name} ({number(cores)})" for name, cores in running.most_common()]
        busy = running.total()
        text += f" {count(busy, 'core')} {agree(busy, 'run')} jobs of {listing(holders, 4)}."
    else:
        text += " It runs no job."
    idle = [each for each in machine.idle if each.cores or each.gpus]
    return [text, *(f"{ITEM}{_idle(portion)}" for portion in idle)]


def _amounts(cores: float, gpus: float, memory: float) -> str:
    amounts = [count(cores, "core")] if cores or not gpus else []
    if gpus:
        amounts.append(count(gpus, "GPU"))
    return listing([*amounts, size(memory)])


def _idle(portion: Portion) -> str:
    assert portion.cause
    whose = f", claimed by {short(portion.holder)}" if portion.holder else ""
    amounts = _amounts(portion.cores, portion.gpus, portion.memory)
    text = f"Idle, {portion.cause.label}: {amounts}{whose}."
    if portion.detail:
        text += f" {sentence(portion.detail)}"
    if portion.gpu_cause and portion.gpu_cause is not portion.cause:
        text += f" The GPUs are {portion.gpu_cause.label}."
    return text
