"""A pool reached through htcondor-restd."""

import json
import re
import time
from collections.abc import Sequence
from types import UnionType
from typing import Any
from urllib.parse import quote

from negotop import limits
from negotop.classad.ads import JsonAds
from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.files import check_expansion
from negotop.inputs.pools.directory import (
    Listing,
    PastAnswers,
    PastQuery,
    Patience,
    Query,
    published_by,
)
from negotop.inputs.web import Web, parse, shown

_LONGEST_URL = 4000  # gunicorn refuses a request line of more than 4,094 bytes
_OUT_OF_ORDER = 60  # seconds by which a job may be listed after one that ended later


class Restd:
    has_every_account = False

    def __init__(self, web: Web, url: str) -> None:
        self.name = shown(url)
        self.spelling: dict[str, str] = {}
        self._web = web
        self._base = parse(url)

    def ads(self, *queries: Query) -> list[list[Ad]]:
        return [
            self._ads("status", q.projection, query=q.kind, constraint=q.constraint)
            for q in queries
        ]

    def jobs(
        self, schedd: Ad, projection: Sequence[str], constraint: str, grouped: bool
    ) -> list[Ad]:
        """Its grouped route still sends every ad, so it is not used."""
        route = f"jobs/{quote(string(schedd, 'name') or '', safe='@')}"
        return self._ads(route, sorted({*projection, "procid"}), constraint=constraint)

    def past(self, schedd: Ad, queries: Sequence[PastQuery], patience: Patience) -> PastAnswers:
        began = time.monotonic()
        return PastAnswers(
            [self._listed(schedd, each) for each in queries], time.monotonic() - began
        )

    def _listed(self, schedd: Ad, query: PastQuery) -> list[Ad] | None:
        """It has no route for epochs, and takes no bound but its own RESTD_MAX_JOBS."""
        if query.listing is Listing.EPOCHS:
            return None
        if query.listing is Listing.QUEUE:
            return self.jobs(schedd, query.projection, query.constraint, grouped=False)
        route = f"history/{quote(string(schedd, 'name') or '', safe='@')}"
        since = query.stop.written - _OUT_OF_ORDER if query.stop else 0
        constraint = f"EnteredCurrentStatus >= {since} && {query.constraint}"
        return self._ads(route, query.projection, constraint=constraint)[: query.most]

    def accounts(self, negotiator: Ad, patient: bool) -> list[Ad]:
        """Only the collector's copies can be had, of those who had jobs in the last cycle."""
        [ads] = self.ads(Query("accounting"))
        return published_by(negotiator, ads)

    def knobs(self, daemon: Ad, kind: str, pattern: str, patient: bool) -> dict[str, str | None]:
        """It asks only the daemon that its own config locates."""
        reply = self._get("config", dict, daemon=kind)
        if not _describes(reply, kind, string(daemon, "name") or ""):
            raise NegotopError(f"{self.name} gives the config of another {kind}")
        wanted = (name for name in reply if re.fullmatch(pattern, name.upper()))
        return dict.fromkeys(reply) | {name: str(reply[name]) for name in wanted}

    def knob_of_each(self, machines: Sequence[Ad], knob: str) -> list[str | None]:
        """It can ask no machine but its own."""
        return []

    def limited_users(self, schedd: Ad) -> list[Ad]:
        raise NegotopError("htcondor-restd does not give them")

    def most_jobs(self) -> int | None:
        try:
            return int(self._get("config/RESTD_MAX_JOBS", int | str))
        except (NegotopError, ValueError):  # 404 if it is not set
            return None

    def _ads(self, route: str, projection: Sequence[str], **terms: str) -> list[Ad]:
        projected = {**terms, "projection": ",".join(projection)}
        if projection and len(self._url(route, projected)) <= _LONGEST_URL:  # else whole ads
            terms = projected
        reply = self._get(route, list, **terms)
        records = [entry.get("classad") if isinstance(entry, dict) else None for entry in reply]
        return JsonAds(self.spelling).all(records, self.name)

    def _url(self, route: str, terms: dict[str, str]) -> str:
        path = f"{self._base.path.rstrip('/').removesuffix('/v1')}/v1/{route}"
        return str(self._base.copy_with(path=path).copy_merge_params(terms))

    def _get(self, route: str, expected: type | UnionType, **terms: str) -> Any:
        body = bytearray()
        with self._web.get(self._url(route, terms)) as response:
            for block in response.iter_bytes():
                body += block
                check_expansion(self.name, response.num_bytes_downloaded, len(body))
                if len(body) > limits.DUMP:
                    raise NegotopError(
                        f"{self.name} sent more than {limits.DUMP // limits.MB:,} MB"
                    )
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, expected):
            raise NegotopError(f"{self.name} does not answer as htcondor-restd does")
        return reply


def _describes(config: dict[str, Any], kind: str, name: str) -> bool:
    """Whether this could be the config of the daemon with that name."""
    host = str(config.get("full_hostname", ""))
    own = str(config.get(f"{kind}_name", "")).replace("Not defined", "")
    if not host:
        return kind == "negotiator"
    return name.lower() in (f"{own}@{host}".lower(), (own or host).lower())
