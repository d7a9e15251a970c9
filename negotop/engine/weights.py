"""What a slot weighs."""

from negotop.classad import classads
from negotop.classad.classads import Ad, number
from negotop.engine.policy import Policy
from negotop.engine.trimming import as_fetched
from negotop.model import versions
from negotop.pool.config.settings import Config


class Weights:
    def __init__(self, config: Config, policy: Policy, now: int) -> None:
        self._policy = policy
        self._negotiators = config.expression("SLOT_WEIGHT") or "Cpus"
        can_force = config.version >= versions.FORCED_SLOT_WEIGHT
        self._forced = can_force and config.flag("FORCE_NEGOTIATOR_SLOT_WEIGHT")
        self._now = now

    def of(self, slot: Ad) -> float:
        return self._evaluate(slot) if self._policy.use_weights else 1.0

    def in_the_pool(self, slot: Ad, weight: float) -> float:
        """An offline ad may stand for many machines that could be started."""
        if "ghostmultiplier" not in slot or not self._policy.use_weights:
            return weight
        return weight * int(number(slot, "ghostmultiplier", 1))

    def difference(self, before: Ad, after: Ad) -> float:
        return self._evaluate(before) - self._evaluate(after)

    def _evaluate(self, slot: Ad) -> float:
        """By its own SlotWeight if that is a number, else by the negotiator's SLOT_WEIGHT."""
        own = slot.get("slotweight")
        weight = self._value(own, slot) if own and not self._forced else None
        if weight is None:
            weight = self._value(self._negotiators, as_fetched(slot, self._policy) if own else slot)
        return 1.0 if weight is None or weight < 0 else weight

    def _value(self, text: str, slot: Ad) -> float | None:
        named = slot.get(text.lower(), "")  # nearly always just Cpus
        if named.isdecimal():
            return float(named)
        return classads.as_number(classads.evaluate(text, slot, {}, self._now))
