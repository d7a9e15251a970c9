"""Takes secrets out of log text, before anything else sees it."""

import re

_CLAIM_ID = re.compile(r">#[^\s\[\"]*(?:\[[^\[\]\n]{0,1000}\][^\s\"]*)?")
_SESSION_KEY = re.compile(r"(KEYPRINTF: +\[\d+\]).*")
_AD_LINE = re.compile(
    r"(?im)^((?:Env|Environment|Args|Arguments|Capability|\w*ClaimId\w*|Transfer\w*|EC2\w*|_condor_priv\w*) = )[\"{].*"
)


def mask_claims(text: str) -> str:
    if "#" in text:
        text = _CLAIM_ID.sub(">#...", text)
    return _SESSION_KEY.sub(r"\1 ...", text) if "[" in text else text


def mask_ad_dumps(text: str) -> str:
    return _AD_LINE.sub(r'\1"..."', text)
