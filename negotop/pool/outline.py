"""Takes from a surveyed pool the little that shows what has been changed in it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from negotop.classad.classads import Ad, number, string
from negotop.model import versions
from negotop.model.changes import FACTOR, NEGOTIATOR, Daemon, MachineOutline, Outline
from negotop.model.observed import Account
from negotop.pool.config.knobs import GROUP_PREFIXES
from negotop.pool.config.settings import NOT_SAVED, Config
from negotop.pool.dumps import Dumps
from negotop.pool.slot_ads import is_draining, is_dynamic, is_of_a_pilot, machine_of, name_of
from negotop.pool.state import Pool

_NO_KNOBS = ("NEGOTOP_", "CONDOR_VERSION", "NEGOTIATOR_NAME", "FULL_HOSTNAME")
_POLICY = {"START": "start", "RANK": "rank"}


def outline_of(
    pool: Pool, dumps: Dumps, daemons: Mapping[str, Sequence[Ad]], now: float
) -> Outline:
    """`daemons` are their ads, by kind."""
    knobs = {f"the schedd {name}": _knobs(each) for name, each in dumps.schedd_configs.items()}
    is_first_hand = not dumps.is_second_hand
    if dumps.config and is_first_hand:
        knobs[NEGOTIATOR] = _knobs(dumps.config)
    submitters = (each for each in pool.accounts.values() if is_first_hand and "@" in each.name)
    return Outline(
        taken=now,
        knobs=knobs,
        accounts={each.name: _terms_of(each) for each in submitters},
        has_every_account=is_first_hand and dumps.has_every_account and bool(dumps.accounts),
        machines=dict(_machines(pool.slots)),
        daemons=dict(_daemons(daemons, pool)),
    )


def _knobs(config: Config) -> dict[str, str]:
    groups = {name.upper(): name for name in config.names("GROUP_NAMES")}
    return {
        _spelt(knob, groups): setting.text
        for knob, setting in config.settings.items()
        if not knob.startswith(_NO_KNOBS) and setting.text != NOT_SAVED
    }


def _spelt(knob: str, groups: Mapping[str, str]) -> str:
    """With its group's name as GROUP_NAMES has it."""
    for prefix in GROUP_PREFIXES:
        if knob.startswith(prefix) and knob.removeprefix(prefix) in groups:
            return prefix + groups[knob.removeprefix(prefix)]
    return knob


def _terms_of(account: Account) -> dict[str, str]:
    """A floor of 0 is none, and so is a ceiling of -1."""
    terms = {FACTOR: account.factor, "floor": account.floor, "ceiling": account.ceiling}
    return {name: f"{value:.10g}" for name, value in terms.items() if value and value > 0}


def _machines(slots: Sequence[Ad]) -> Iterator[tuple[str, MachineOutline]]:
    by_machine: defaultdict[str, list[Ad]] = defaultdict(list)
    for slot in slots:
        if not is_dynamic(slot):
            by_machine[machine_of(slot)].append(slot)
    for name, own in by_machine.items():
        # A drain replaces START, and a startd that is shutting down takes it away.
        shown = (slot for slot in own if "start" in slot and not is_draining(slot))
        outline = MachineOutline(
            cores=sum(number(slot, "totalslotcpus") or number(slot, "cpus", 1) for slot in own),
            is_a_pilot=is_of_a_pilot(own[0]),
            startd=_daemon(max(own, key=lambda slot: number(slot, "daemonstarttime"))),
            policy={name_of(slot): _policy_of(slot) for slot in shown},
        )
        yield name, outline


def _policy_of(slot: Ad) -> dict[str, str]:
    return {knob: slot[name] for knob, name in _POLICY.items() if name in slot}


def _daemons(daemons: Mapping[str, Sequence[Ad]], pool: Pool) -> Iterator[tuple[str, Daemon]]:
    for kind, ads in daemons.items():
        for ad in ads:
            name = string(ad, "machine" if kind == "collector" else "name")
            is_silent = kind == "schedd" and name in pool.silent_schedds
            is_down = kind == "negotiator" and bool(pool.negotiator_trouble)
            yield f"{kind} {name}", _daemon(ad, answers=not (is_silent or is_down))


def _daemon(ad: Ad, answers: bool = True) -> Daemon:
    version = versions.in_full(string(ad, "condorversion"))
    return Daemon(int(number(ad, "daemonstarttime")) or None, version, answers)
