"""Says why a clause fails, with the values on both sides."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from itertools import islice

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, Value, number
from negotop.errors import NEARLY, nearest_word
from negotop.match.masks import lowest, members
from negotop.match.objections import Objection, reads_the_clock
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from negotop.pool.slot_ads import amount, resources
from negotop.readable import agree, clip, from_now, listing, quantity, resource_name, stamp

_LONGEST_CLAUSE, _MOST_NAMES, _MOST_VALUES = 240, 6, 3
_SAMPLED = 200  # slots whose values are looked at
_EPOCH = range(10**9, 2**32)


class Failure:
    def __init__(
        self, objection: Objection, table: SlotTable, job: Ad, spelling: Mapping[str, str]
    ) -> None:
        self.objection = objection
        self._text, self._side = objection.clause
        self._table = table
        self._job = job
        self._spelling = spelling
        self._richest_in: dict[str, int] = {}
        self._any_slot = table.slots[lowest(objection.rows)]

    @cached_property
    def slot(self) -> Ad:
        """The one that misses by least."""
        if self.resource:
            return self._table.ad(self._richest(self.resource))
        nearest = self._table.nearest(self._text, self._side, self._job, self.objection.rows)
        return self._table.ad(nearest)

    @cached_property
    def resource(self) -> str | None:
        """What the slots have too little of, if that is what the clause is about."""
        names = {name for _, name in syntax.references(self._text)}
        for name in dict.fromkeys([*resources(self._any_slot), "gpus"]):
            if names.isdisjoint((name, f"available{name}")) or f"request{name}" not in self._job:
                continue
            has = self._table.column(name)[self._richest(name)] or "0"
            if self.asked(name) > number({name: has}, name):
                return name
        return None

    def asked(self, resource: str) -> float:
        value = classads.evaluate(
            f"MY.Request{resource}", self._job, self._any_slot, self._table.now
        )
        return classads.as_number(value) or 0

    def _richest(self, resource: str) -> int:
        if resource not in self._richest_in:
            has_some, rows = f"MY.{resource} > 0", self.objection.rows
            self._richest_in[resource] = self._table.nearest(has_some, Side.SLOT, {}, rows)
        return self._richest_in[resource]

    @property
    def predicate(self) -> str:
        """What follows "3 machines"."""
        machines = self.objection.machines
        if self.resource:
            return f"{agree(machines, 'have')} {self._shortage(self.resource)}"
        if self._cards:
            free = " free" if self.objection.is_about_leftovers else ""
            return f"{agree(machines, 'have')} too few suitable GPUs{free}: {self._cards}"
        if self._side is Side.SLOT:
            return f"{agree(machines, 'refuse')} {self._refusal()}"
        if self._text.lower() == "my.requirements":
            return f"{agree(machines, 'fail')} its Requirements, which is never true"
        if self._is_one_name and self._lacking:
            return f"{agree(machines, 'lack')} {self._spelt(self._lacking[0])}{self._hint}"
        return f"{agree(machines, 'fail')} its requirement {self._with_values()}"

    def _shortage(self, resource: str) -> str:
        most, name = number(self.slot, resource), resource_name(resource)
        asked = self.asked(resource)
        asks = f"it asks for {quantity(resource, asked)}"
        if resource in ("memory", "disk"):
            asks += f" (Request{name.title()} = {amount(asked)})"
        left = " left" if self.objection.is_about_leftovers else ""
        if not most:
            return f"no {name}{left}: {asks}"
        little = "little" if resource in ("memory", "disk") else "few"
        who = "that machine has" if self.objection.machines == 1 else "the most on one is"
        has = quantity(resource, most, False)
        if has == quantity(resource, asked, False):
            has = f"a little less ({name.title()} = {amount(most)})"
        return f"too {little} {name}{left}: {asks}, and {who} {has}"

    def _refusal(self) -> str:
        """START is the only part of a slot's Requirements that a site writes."""
        if self._text.lower().removeprefix("my.") == "requirements":
            return "every job, as a startd that is shutting down does (Requirements is false)"
        if self.objection.clause.is_all_of_start:
            return "every job: START is false"
        knob = "NegotiatorRequirements" if "negotiatorrequirements" in self.slot else "START"
        return f"{'it' if self.reads_the_job else 'every job'}: {knob} needs {self._with_values()}"

    @property
    def reads_the_job(self) -> bool:
        names = self._table.question(self._text, self._side, self._job).job
        return bool(names.keys() - {"currenttime"})

    @property
    def _is_one_name(self) -> bool:
        return len(self._homes) == 1 and self._text.lower().rpartition(".")[2] in self._homes

    @cached_property
    def _homes(self) -> dict[str, Side]:
        """Whose attribute each name of the clause is."""
        own, other = self._side, Side(1 - self._side)
        ads = {Side.JOB: self._job, Side.SLOT: self.slot}
        homes = {}
        for scope, name in syntax.references(self._text):
            is_own = scope == "my" or (scope is None and name in ads[own])
            homes[name] = own if is_own else other
        homes.pop("currenttime", None)
        return homes

    @cached_property
    def _lacking(self) -> list[str]:
        """The names that none of these slots has."""
        return [
            name
            for name, home in self._homes.items()
            if home is Side.SLOT and self._of_slots(name) == [None]
        ]

    def _with_values(self) -> str:
        facts = [self._facts(Side.JOB), self._facts(Side.SLOT)]
        text = f"`{clip(self._text, _LONGEST_CLAUSE)}`"
        if any(facts):
            text += f", and {'; '.join(filter(None, facts))}"
        return text + self._hint

    def _facts(self, home: Side) -> str:
        has, lacks = [], []
        for name in [name for name in self._homes if self._homes[name] is home][:_MOST_NAMES]:
            values = self._of_slots(name) if home is Side.SLOT else [self._of_job(name)]
            if values == [None]:
                lacks.append(self._spelt(name))
            else:
                shown = [value or "undefined" for value in values]
                more = " or others" if len(shown) > _MOST_VALUES else ""
                has.append(f"{self._spelt(name)} = {' or '.join(shown[:_MOST_VALUES])}{more}")
        has += [f"no {name}" for name in lacks]
        if not has:
            return ""
        return f"{self._subject(home)} {listing(has, _MOST_NAMES)}"

    def _subject(self, home: Side) -> str:
        if home is Side.JOB:
            return "the job has"
        if self.objection.machines == 1:
            return "the machine has"
        if self._is_an_ordering:
            return "the nearest has"
        return "one of them has" if reads_the_clock(self._text) else "they have"

    @property
    def _is_an_ordering(self) -> bool:
        return syntax.shape(self._text).kind[0] in "<>"

    def _of_job(self, name: str) -> str | None:
        return self._value(name, self._job, self.slot)

    def _of_slots(self, name: str) -> list[str | None]:
        if self._is_an_ordering or reads_the_clock(self._text):  # a list would say less
            return [self._value(name, self.slot, self._job)]
        column = self._table.column(name)
        rows = {column[row]: row for row in islice(members(self.objection.rows), _SAMPLED)}
        ads = map(self._table.ad, islice(rows.values(), _MOST_VALUES + 1))
        return list(dict.fromkeys(self._value(name, ad, self._job) for ad in ads))

    def _value(self, name: str, ad: Ad, other: Ad) -> str | None:
        if name not in ad:
            return None
        value = classads.evaluate(f"MY.'{name}'", ad, other, self._table.now)
        if isinstance(value, int) and value in _EPOCH and reads_the_clock(self._text):
            return f"{stamp(datetime.fromtimestamp(value))} ({from_now(value - self._table.now)})"
        if value is None and ad[name][0] not in "{[":
            return "undefined"
        return clip(ad[name] if value is None else _as_written(value), 60)

    @cached_property
    def _cards(self) -> str:
        """For a test of the GPUs' properties: what is asked of them, and what they have."""
        test = self._job.get("requiregpus")
        if not test or "requiregpus" not in self._homes:
            return ""
        names = [name for _, name in syntax.references(test)]
        asks = [f"{self._spelt(n, test)} = {self._of_job(n)}" for n in names if n in self._job]
        text = f"it asks for {quantity('gpus', self.asked('gpus'))} with `{clip(test, 120)}`"
        if asks:
            text += f", where {listing(asks)}"
        column = self._table.column("availablegpus")
        lists = {column[row] for row in islice(members(self.objection.rows), _SAMPLED)}
        cards = {card for each in lists for card in syntax.members(each)}
        properties = [name for name in names if name not in self._job]
        kinds = sorted({self._card(card, properties, test) for card in cards})
        if not kinds:
            return f"{text}, and no card lists its properties"
        free = "free " if self.objection.is_about_leftovers else ""
        return f"{text}; the {free}cards have {', or '.join(kinds[:_MOST_VALUES])}"

    def _card(self, card: str, names: list[str], test: str) -> str:
        facts = []
        for name in names:
            value = classads.evaluate(f"MY.Card.'{name}'", {"card": card}, {}, 0)
            spelt = self._spelt(name, test)
            facts.append(f"no {spelt}" if value is None else f"{spelt} = {_as_written(value)}")
        return listing(facts)

    @cached_property
    def misspelling(self) -> tuple[str, str] | None:
        """A name that no ad has, and the one that it is nearly: the wrong one, then the right."""
        for name, home in self._homes.items():
            if name in self._job:
                continue
            if home is Side.JOB and self._side is Side.SLOT:  # the machines know what they want
                near = nearest_word(name, self._job, NEARLY)
                if near and not near.startswith(name) and near not in self._table.job_names():
                    return self._spelt(near), self._spelt(name)
            elif self._side is Side.JOB and not self._table.has(name):
                near = nearest_word(name, self._table.names, NEARLY)
                if near:
                    return self._spelt(name), self._spelt(near)
        return None

    @property
    def _hint(self) -> str:
        if not self.misspelling:
            return ""
        wrong, right = self.misspelling
        if self._side is Side.JOB:
            return f" (did you mean {right}?)"
        return f" (it has {wrong}; did you mean {right}?)"

    @property
    def missing_from_job(self) -> list[str]:
        """What the machines' policy asks of a job by name, and this one does not have."""
        if self._side is Side.JOB:
            return []
        references = syntax.references(self._text)
        names = [name for scope, name in references if scope == "target"]
        names = [name for name in names if not name.startswith(("request", "submitter"))]
        return [self._spelt(name) for name in names if name not in self._job]

    def _spelt(self, name: str, text: str = "") -> str:
        return syntax.spelling_in(text or self._text, name) or self._spelling.get(name, name)


def _as_written(value: Value) -> str:
    if isinstance(value, str):
        return syntax.quote(value)
    return str(value).lower()
