"""The attributes that a survey asks for: those that the engine reads, and all that they name."""

from collections.abc import Iterable

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, string
from negotop.errors import NEARLY, nearest_word
from negotop.inputs.pools import allowlist, rules
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from negotop.pool.slot_ads import resources

_SIGNIFICANT = ("SIGNIFICANT_ATTRIBUTES", "ADD_SIGNIFICANT_ATTRIBUTES")
_DECIDING = ("requirements", "start", "rank", "maxjobretirementtime", "machineresources")


class Wanted:
    def __init__(self, negotiator: Config, schedds: Iterable[Config], slots: list[Ad]) -> None:
        self.of_slots = {*allowlist.SLOT}
        self.of_slots |= _of_resources(slots, "", "totalslot", "child", "consumption", "available")
        self.of_jobs = {*allowlist.JOB, *_of_resources(slots, "request", "require")}
        policy = (*knobs.POLICY_EXPRESSIONS, *knobs.SLOT_EXPRESSIONS, *knobs.DEFRAG_EXPRESSIONS)
        self._add_named_by_slots(map(negotiator.text, policy))
        self.of_jobs |= _own_names([negotiator.text("NEGOTIATOR_JOB_CONSTRAINT")])
        self.of_submitters = _own_names([negotiator.text("NEGOTIATOR_SUBMITTER_CONSTRAINT")])
        self._of_schedds: set[str] = set()
        for schedd in schedds:
            start = schedd.text("START_VANILLA_UNIVERSE")
            self.of_slots |= syntax.names_in_scope(start, "slot")
            self.of_jobs |= syntax.names_in_scope(start, "job")
            self._of_schedds |= syntax.names_in_scope(start, "schedd")
            self.of_jobs |= {name.lower() for knob in _SIGNIFICANT for name in schedd.names(knob)}
            self.of_jobs |= {name for _, name in syntax.references_in(rules.conditions_in(schedd))}

    def of_schedds(self, ads: list[Ad]) -> set[str]:
        return self._of_schedds | _own_names(ad.get("curbmatchmaking", "") for ad in ads)

    @property
    def private(self) -> list[str]:
        """Those that are not fetched although they could change a decision."""
        names = self.of_slots | self.of_jobs | self.of_submitters | self._of_schedds
        # As a secret the tools never show it. In an expression it is the version of a GPU.
        return sorted(filter(allowlist.is_private, names - {"capability"}))

    def add_expressions_of(self, slots: list[Ad]) -> None:
        """Even one that matching never reads can make a job attribute significant."""
        for slot in slots:
            for name, text in slot.items():
                is_data = text[0] in "[{" or allowlist.is_private(name)
                if not is_data and syntax.references(text):
                    self.of_slots.add(name)

    def add_named_by(self, slots: list[Ad], jobs: list[Ad]) -> None:
        self._add_named_by_slots(_texts(slots))
        texts = _texts(jobs)
        self.of_jobs |= _own_names(texts)
        self.of_slots |= _others_names(texts)
        for listed in {string(job, "autoclusterattrs") or "" for job in jobs}:
            names = filter(None, listed.lower().split(","))
            self.of_jobs |= {name for name in names if not allowlist.is_private(name)}

    def add_what_was_meant(self, whole_slots: list[Ad], jobs: list[Ad]) -> None:
        """For each name that a job asks of the slots and none has, the one that is nearly it."""
        known: set[str] = set().union(*whole_slots)
        asked = _others_names({job.get("requirements", "") for job in jobs})
        for name in asked.difference(known, *jobs):
            near = nearest_word(name, known, NEARLY)
            if near and not allowlist.is_private(near):
                self.of_slots.add(near)

    def _add_named_by_slots(self, texts: Iterable[str]) -> None:
        # A list's members are cards, whose properties are no attributes of either ad.
        texts = [text for text in texts if not text.startswith("{[")]
        self.of_slots |= _own_names(texts)
        self.of_jobs |= _others_names(texts)


def _own_names(texts: Iterable[str]) -> set[str]:
    """Those that these expressions could look up in their own ad."""
    return {name for scope, name in syntax.references_in(texts) if scope != "target"}


def _others_names(texts: Iterable[str]) -> set[str]:
    return {name for scope, name in syntax.references_in(texts) if scope != "my"}


def _texts(ads: Iterable[Ad]) -> set[str]:
    return set().union(*(ad.values() for ad in ads))


def _of_resources(slots: list[Ad], *prefixes: str) -> set[str]:
    kinds = {slot.get("machineresources"): slot for slot in slots}.values()
    names = {name for slot in [{}, *kinds] for name in resources(slot)}
    return {prefix + name for name in names for prefix in prefixes}


def read_of_jobs(config: Config, schedds: Iterable[Config], slots: Iterable[Ad]) -> set[str]:
    """The job attributes that decide a match in this pool, besides those that always do."""
    kinds = list({tuple(map(slot.get, _DECIDING)): slot for slot in slots}.values())
    wanted = Wanted(config, schedds, kinds)
    wanted.add_named_by([classads.needed_by(slot, _DECIDING) for slot in kinds], [])
    return wanted.of_jobs - allowlist.JOB
