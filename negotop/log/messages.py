"""The negotiator's messages that matter, from 6.8 to 25.x, as patterns.

A space in a pattern stands for any run of spaces, since mail changes them. A pasted message may
also be followed by prose, so no pattern relies on the end of the line.
"""

import re
from functools import cache, lru_cache

from negotop.log.header import HEADER

NUMBER = r"(-?(?:\d{1,40}(?:\.\d+)?(?:e[-+]?\d\d?)?))"
_JOB = r"(-?\d{1,18}\.-?\d{1,18})"
_ADDRESS = r"<[^>\n]*+>"
_REASON = (
    r"(no match found|PREEMPTION_REQUIREMENTS == False|submitter limit exceeded"
    r"|insufficient priority|concurrency limit (?:[^\n]{0,999}? )?reached"
    r"|(?:group quota|fair share|network share) exceeded|[^\n]*)"
)
_HOLDER = r"(none|\d+ dslots|[^\s<]+(?: \(AccountingGroup=[^)\n]*\))?)"
_SLOT = r"(?: (\w[^\s@.]*+[@.]\S+|\w\S*(?![^\n])))?( \(offline\))?"

REQUEST = (
    r"Request (-?\d{1,18})\.(-?\d{1,18}):[^\n(]*+(?:\(request count (\d{1,18}) of (\d{1,18})\))?"
)
MATCHED = rf"Matched {_JOB} ([^\s<]++)\s*{_ADDRESS} preempting {_HOLDER} {_ADDRESS}{_SLOT}"
REJECTED = rf"Rejected {_JOB} ([^\s<]++)\s*{_ADDRESS}:\s?(?![^\S\n]*\n)[^\S\n]*{_REASON}"

# Each name is a method, called with the groups: the reader's here, and the builder's in WITHIN.
BETWEEN = {
    "started": r"-+ Started Negotiation Cycle(?: -+)?",
    "finished": r"-+ Finished Negotiation Cycle(?: -+)?",
    "aborted": r"Aborting negotiation cycle",
    "restarted": r"\*\* condor_negotiator\S* .{0,60}STARTING UP",
    "exited": r"\*\*\*\* condor_negotiator.{0,80}EXITING",
    "crashed": r"ERROR \".{0,999}\" at line \d+",
    "version": r"\*\* \$CondorVersion: (\S+)",
    "local_name": r"\*\* Configuration: subsystem:NEGOTIATOR local:(?!<NONE>)(\S+)",
    "host": r"DaemonCore: command socket at <[^>\n]*?\balias=([\w.-]+)",
    "seconds_setting": r"(NEGOTIATOR_(?:MIN_)?INTERVAL) = (\d{1,9}) sec",
    "policy_setting": r"(PREEMPTION_REQUIREMENTS) = (.+)",
}
WITHIN = {
    "phase": r"Phase [123]: ",
    "spin": r"Phase 4\.(\d{1,9}): ",
    "ads": r"Public ads include (\d{1,9}) submitter, (\d{1,9}) startd",
    "fetch_failed": r"Couldn't fetch ads:.{0,200}",
    "no_preemption": r"Not considering preemption",
    "halting": r"Halting negotiation: no slots available to match",
    "pie": rf"slotWeightTotal = {NUMBER}",
    "prefetch": r"Starting prefetch negotiation for (\S+)\.",
    "pass_ended": r"negotiateWithGroup resources used (?:submitter|schedd)Ads length (\d{1,9})",
    "turn": rf"Negotiating with (\S+) at ({_ADDRESS})",
    "no_jobs": r"Negotiating with (\S+) skipped because no idle jobs",
    "skipped": (
        r"Negotiation with (\S+) skipped (?:because|as) (of time limits:"
        r"|MAX_TIME_PER_CYCLE of \d+ secs exceeded"
        r"|pieLeft < minSlotWeight|submitterCeiling remaining is -?\d+)"
    ),
    "opted_out": r"Skipping submitter (\S+) for this negotiation cycle",
    "figure": (
        rf"(?:Submitter|submitter|Schedd|schedd)(Prio|PrioFactor|Share|Limit|Usage) = {NUMBER}"
    ),
    "time_spent": (
        r"\d+ seconds spent(?: on this \w+(?: \(\S+\))?)?, (MAX_TIME_PER_\w+|max allowed) "
        r"(?:is )?(\d{1,9})"
    ),
    "request": REQUEST,
    "preempting": r"Preempting (\S+) \(user prio=[^)]*\) on \S+ for (\S+) \(user prio=" + NUMBER,
    "matched": MATCHED,
    "succeeded": r"Successfully matched with (\S+)( \(offline\))?",
    "cost": rf"Match completed, match cost= {NUMBER}",
    "final_usage": rf"resources used by \S+ are {NUMBER}",
    "rejected": REJECTED,
    "limit_reached": r"Reached (?:submitter|schedd) resource limit: \S+ \.\.\. stopping",
    "limit_hit": r"Hit submitter limit",
    "rank_only": r"Over (?:submitter|schedd) resource limit \([^)]*\)",
    "deadline": r"Reached (?:(?:spin )?deadline for|max time per spin).{0,999}?stopping",
    "ceiling": r"This submitter has hit the ceiling",
    "kept": r"This (?:submitter|schedd) hit its \w+\.",
    "removed": r"(?:Submitter|Schedd) (\S+) got all it wants; removing it\.",
    "link_failed": r"Failed to (?:connect|send|get reply|start negotiation).{0,300}",
    "dropped": r"Error: Ignoring (?:submitter|schedd) for this cycle",
    "pool_weight": (
        rf"group quotas: assigning group quotas from {NUMBER} available( weighted)? slots"
    ),
    "rescaled": (
        rf"group quotas: WARNING: (static|dynamic) quota for group (\S+) "
        rf"rescaled from {NUMBER} to {NUMBER}"
    ),
    "old_group_row": (
        rf"group quotas: group= (\S+) cquota= {NUMBER} static= (\d) accept= (\d) quota= {NUMBER}"
        rf" req= {NUMBER} usage= {NUMBER}"
    ),
    "allocation": (
        rf"group quotas: group= (\S+) quota= {NUMBER} requested= {NUMBER} allocated= {NUMBER}"
    ),
    "round": r"group quotas: allocation round (\d{1,9})",
    "round_usage": rf"group quotas: Group (\S+) allocated= \S+ usage= {NUMBER}",
    "group_begins": (
        rf"Group (\S+) - (?:BEGIN NEGOTIATION(?: with a quota limit of {NUMBER})?|negotiating)"
    ),
    "group_unserved": r"Group (\S+) - skipping, zero slots allocated",
    "group_full": r"Group (\S+) - skipping, at or over quota((?: \(\w+=[-+.\de]+\))*)",
    "group_halted": rf"Group (\S+) is using its quota {NUMBER} - halting negotiation",
    "group_row": (
        rf"(\S+) {NUMBER} {NUMBER} ([YN]) ([YN]) ([YN]) {NUMBER} {NUMBER} (-?\d{{1,9}}) \d+"
    ),
}

# These are also written between cycles, so they are no sign that one is under way.
AMBIENT = {"link_failed", "time_spent"}


def loose(pattern: str) -> str:
    return pattern.replace(" ", " ++")


_ALL = {**BETWEEN, **WITHIN}
_STARTS = {name: re.split(r"[^A-Za-z]", pattern, maxsplit=1)[0] for name, pattern in _ALL.items()}
_OPENING = 8  # letters


@cache
def pattern_of(name: str) -> re.Pattern[str]:
    """Compiled when first wanted, since a log has few of them and a short command would wait."""
    return re.compile(loose(_ALL[name]))


@lru_cache(maxsize=4096)
def _candidates(opening: str) -> tuple[tuple[str, re.Pattern[str]], ...]:
    """The messages that could begin with these letters, so that a line is tried against few
    patterns.
    """
    fitting = (
        name
        for name, start in _STARTS.items()
        if start.startswith(opening) or opening.startswith(start)
    )
    return tuple(
        (name, pattern_of(name)) for name in sorted(fitting, key=lambda name: not _STARTS[name])
    )


def recognise(text: str, start: int, end: int) -> tuple[str, re.Match[str]] | None:
    """The name of the message that stands there, with its parts."""
    for name, pattern in _candidates(text[start : start + _OPENING]):
        found = pattern.match(text, start, end)
        if found:
            return name, found
    return None


OVER_LIMIT = "submitter limit exceeded"
_NOISE = r"Got |Getting |Send|Socket|Trying|Attempt|match|Notif|\d+ seconds so"


@lru_cache(maxsize=16)
def scanner(width: int) -> re.Pattern[str]:
    """Finds every line worth a look, and stops at its message.

    Nine roughly of a log are requests with a plain answer on the next lines. Where they stand
    exactly as the daemon writes them after a header of this width, they are taken whole, which is
    several times quicker.
    """
    line = rf"\n.{{{width}}}"
    address = "<[^>]{0,999}+>"
    job = r"(-?\d{1,18}+\.-?\d{1,18}+)"
    count = r"\(request count (\d{1,18}+) of ([1-9]\d{0,17}+)\)"
    reason = f"(no match found|PREEMPTION_REQUIREMENTS == False|{OVER_LIMIT})"
    request = rf".{{{width}}}    Request [^(\n]*+{count}"
    matched = rf"Matched {job} ([^ ]++) {address} preempting none {address} (\S++)"
    matched += rf"{line}      Successfully .*+"
    rejected = rf"Rejected {job} ([^ ]++) {address}: {reason}"
    whole = rf"{request}{line}      (?:{matched}|{rejected})"
    other = rf"(?!.{{{width}}} *+(?:{_NOISE}))(?:{HEADER})?+ *+(?!{_NOISE})(?=.)"
    return re.compile(rf"\n(?:{whole}|{other})")
