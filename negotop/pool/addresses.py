"""The IP versions that a daemon speaks, which is all that the negotiator asks of its address."""

import re
from functools import lru_cache

from negotop.classad import syntax
from negotop.classad.classads import Ad, string

# A snapshot holds no addresses, so `negotop snapshot` writes this in their place.
IP_VERSIONS = "negotopipversions"
_FIRST_CHARACTERS = re.compile(r"(?:^<|addrs=|\+)([\[\d])")


def ip_versions(ad: Ad, attribute: str) -> str:
    """ "4", "6", "46", or nothing if the ad does not say."""
    if attribute not in ad:
        return string(ad, IP_VERSIONS) or ""
    return _spoken_at(ad[attribute])


@lru_cache(maxsize=1 << 14)  # a machine's slots share an address
def _spoken_at(address: str) -> str:
    firsts = _FIRST_CHARACTERS.findall(syntax.unquote(address) or "")
    return "".join(sorted({"6" if first == "[" else "4" for first in firsts}))


def can_talk(one: str, other: str) -> bool:
    return {one, other} != {"4", "6"}


def without_address(ad: Ad, attribute: str) -> Ad:
    kept = {name: text for name, text in ad.items() if name != attribute}
    return kept | {IP_VERSIONS: syntax.quote(ip_versions(ad, attribute))}
