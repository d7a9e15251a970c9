"""Takes secrets out of log text, before anything else sees it."""

import re

_CLAIM_ID = re.compile(r">#[^\s\[\"]*(?:\[[^\[\]\n]{0,1000}\][^\s\"]*)?")
_SESSION_KEY = re.compile(r"(KEYPRINTF: +\[\d+\]).*")

# Users name their own attributes, and the negotiator folds their values into Requirements and
# Rank. So every value in a dumped ad is masked, but for a few plain figures. The negotiator's own
# `NAME = value` messages look the same when they come through syslog, or are pasted.
_OWN_MESSAGE = (
    r"(?:NEGOTIATOR_|MAX_TIME_PER_|PREEMPTION_|ACCOUNTANT_)[A-Z_]+ +="
    r"|(?i:submitter|schedd)(?:Prio|PrioFactor|Share|AbsShare|Limit|Usage) +="
    r"|(?:slotWeightTotal|pieLeft|minSlotWeight|numSlots|MaxLog|NormalFactor|MaxPrioValue) +="
)
_PLAIN_FIGURE = r"(?i:(?:Auto)?ClusterId|ProcId|(?:Request)?(?:Cpus|Memory|Disk|GPUs)) = [\d.]+$"
_GREP_PREFIX = r"(?:[^\s=']{1,200}[:-] *)?+"
_BEFORE_A_NAME = rf"^(?:[^\n]{{0,100}}?\[\d+\]: )?+[ \t>|]*+{_GREP_PREFIX}"
_AD_LINE = re.compile(
    rf"(?m)({_BEFORE_A_NAME}(?!{_OWN_MESSAGE}|{_PLAIN_FIGURE})(?:[\w.]++|'[^'\n]*') = ).*"
)


def mask_claims(text: str) -> str:
    if "#" in text:
        text = _CLAIM_ID.sub(">#...", text)
    if "[" in text:
        text = _SESSION_KEY.sub(r"\1 ...", text)
    return text


def mask_ad_dumps(text: str) -> str:
    return _AD_LINE.sub(r"\1...", text) if " = " in text else text
