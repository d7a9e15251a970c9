"""Which attributes and knobs are fetched: what the engine reads and what the pool's expressions
name, less secrets.
"""

import re
from collections.abc import Iterable

from negotop.pool import knobs, syntax
from negotop.pool.classads import Ad


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SLOT = _names(
    """
    name machine mytype mycurrenttime slotid slottype state activity requirements start rank
    currentrank slotweight partitionableslot dynamicslot pslotrollupinformation numdynamicslots
    machineresources offline remoteuser remoteowner accountinggroup preemptinguser
    preemptingaccountinggroup concurrencylimits preemptingconcurrencylimits retirementtimeremaining
    maxjobretirementtime jobstart totaljobruntime totalclaimruntime dedicatedscheduler childname
    childstate childcurrentrank childretirementtimeremaining
    """
)
JOB = _names(
    """
    clusterid procid globaljobid servertime qdate jobstatus jobuniverse owner user accountinggroup
    scheduler maxhosts requirements rank concurrencylimits flockto jobprio prejobprio1 prejobprio2
    postjobprio1 postjobprio2
    """
)
UNIQUE_TO_A_JOB = frozenset({"procid", "globaljobid", "servertime", "qdate"})
SUBMITTER = _names(
    """
    name scheddname idlejobs runningjobs weightedidlejobs weightedrunningjobs lastheardfrom
    """
)
ACCOUNT = _names(
    """
    name isaccountinggroup priority priorityfactor weightedresourcesused floor ceiling
    submittershare submitterlimit configquota effectivequota requested surpluspolicy lastupdate
    negotiatorname
    """
)

_PRIVATE = re.compile(
    r"capability|\w*claimid\w*|_condor_priv\w*|env|env[12]|environment\w*|\w*args|\w*arguments"
    r"|ec2\w*|\w*password\w*"
    r"|transfer(?:key|input|output\w*|checkpoint\w*|plugins|socket)|outputdestination|authtoken\w*"
    r"|\w*tokens?file"
    r"|x509userproxy|notifyuser|authenticatedidentity|\w*cmd|\w*iwd|in|out|err|userlog"
    r"|\w*dagman\w*log|jobbatchname"
    r"|\w*dir|\w*path|myaddress|addressv1|\w*ipaddr"
)


def is_private(name: str) -> bool:
    return _PRIVATE.fullmatch(name) is not None


def named_by(texts: Iterable[str], own_side: bool) -> set[str]:
    """The names that these expressions could look up in their own ad, or else in the other."""
    ruled_out = "target" if own_side else "my"
    references = (
        reference for text in texts if not text.isdecimal() for reference in syntax.references(text)
    )
    return {name for scope, name in references if scope != ruled_out}


def only(ads: Iterable[Ad], names: set[str] | frozenset[str]) -> list[Ad]:
    return [{name: text for name, text in ad.items() if name in names} for ad in ads]


KNOBS = "|".join(
    [
        *knobs.DEFAULTS,
        *knobs.UNMODELLED,
        *(f"{prefix}.+" for prefix in (*knobs.GROUP_PREFIXES, knobs.LIMIT_SET_PREFIX)),
        ".+_LIMIT",
    ]
)
