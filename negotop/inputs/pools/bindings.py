"""A pool reached through HTCondor's own protocol."""

import atexit
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE
from threading import Event
from typing import Any

from negotop.classad import classads
from negotop.classad.ads import JsonAds
from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.pools.directory import PastAnswers, PastQuery, Patience, Query, Unanswered
from negotop.model.runs import Entry
from negotop.pool.submitters import unnumbered

BRIEF, QUICK, BULK = Patience

_children: set[subprocess.Popen[bytes]] = set()
_abandoned = Event()


@atexit.register
def abandon_questions() -> None:
    """For a program that must end: those under way fail at once, and so do any later ones."""
    _abandoned.set()
    for child in list(_children):
        child.kill()


def _run(request: dict[str, Any], seconds: float) -> tuple[bytes, bytes]:
    # -P keeps the script's folder off the path, where its neighbours could shadow other modules.
    command = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as child:
        _children.add(child)
        try:
            return child.communicate(json.dumps(request).encode(), seconds)
        finally:
            _children.discard(child)
            child.kill()


def ask(whom: str, seconds: float, **request: Any) -> Any:
    try:
        output, errors = _run(request, 0 if _abandoned.is_set() else seconds)
        reply = json.loads(output)
    except OSError as error:
        raise NegotopError(f"{whom} could not be asked: {error.strerror}") from None
    except (subprocess.TimeoutExpired, ValueError) as error:
        if _abandoned.is_set():
            raise NegotopError("the pool did not answer in time") from None
        if isinstance(error, subprocess.TimeoutExpired):
            raise Unanswered(f"{whom} did not answer in {seconds:g} s") from None
        said = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise NegotopError(
            f"{whom} could not be asked: {said or 'the HTCondor bindings crashed'}"
        ) from None
    if reply.get("missing"):
        raise NegotopError(classads.MISSING)
    if "AUTHENTICATE:" in reply.get("error", ""):  # it goes on to list each method that failed
        raise NegotopError(f"{whom} answers that only with a token or another credential")
    if "error" in reply:
        raise NegotopError(f"{whom} did not answer: {' '.join(reply['error'].split())}")
    return reply["answer"]


class Collector:
    has_every_account = True

    def __init__(self, host: str | None) -> None:
        """With no host, the pool that this machine's config names."""
        self.name = host or "the local pool"
        self.spelling: dict[str, str] = {}
        self._host = host

    def ads(self, *queries: Query) -> list[list[Ad]]:
        seconds = BULK if any(query.kind == "startd" for query in queries) else QUICK
        whom = f"the collector {self._host}" if self._host else "the collector"
        return [
            self._ads(reply)
            for reply in ask(whom, seconds, ask="ads", pool=self._host, queries=queries)
        ]

    def jobs(
        self, schedd: Ad, projection: Sequence[str], constraint: str, grouped: bool
    ) -> list[Ad]:
        terms = {"projection": projection, "constraint": constraint, "grouped": grouped}
        whom = f"the schedd {string(schedd, 'name')}"
        return self._ads(
            ask(whom, QUICK if grouped else BULK, ask="jobs", daemon=_text(schedd), **terms)
        )

    def past(self, schedd: Ad, queries: Sequence[PastQuery], patience: Patience) -> PastAnswers:
        whom = f"the schedd {string(schedd, 'name')}"
        terms = [
            query._asdict() | {"stop": query.stop and _test_for(query.stop)} for query in queries
        ]
        replies, seconds = ask(whom, patience, ask="past", daemon=_text(schedd), queries=terms)
        return PastAnswers([None if each is None else self._ads(each) for each in replies], seconds)

    def accounts(self, negotiator: Ad, patient: bool) -> list[Ad]:
        seconds = BULK if patient else BRIEF
        reply = ask("the negotiator", seconds, ask="accounts", daemon=_text(negotiator))
        return unnumbered(self._ads(reply))

    def knobs(self, daemon: Ad, kind: str, pattern: str, patient: bool) -> dict[str, str | None]:
        seconds = QUICK
        if kind == "negotiator":  # it answers only between turns
            seconds = BULK if patient else BRIEF
        return dict(ask(f"the {kind}", seconds, ask="knobs", daemon=_text(daemon), pattern=pattern))

    def knob_of_each(self, machines: Sequence[Ad], knob: str) -> list[str | None]:
        request = {"ask": "knob of each", "daemons": list(map(_text, machines)), "knob": knob}
        try:
            output, _ = _run(request, 0 if _abandoned.is_set() else BRIEF)
        except subprocess.TimeoutExpired as late:
            output = late.stdout or b""
        replies = map(json.loads, output.split(b"\n")[:-1])
        return [reply["value"] for reply in replies if "value" in reply]

    def limited_users(self, schedd: Ad) -> list[Ad]:
        return self._ads(ask("the schedd", QUICK, ask="limited users", daemon=_text(schedd)))

    def most_jobs(self) -> int | None:
        return None

    def _ads(self, texts: list[str]) -> list[Ad]:
        records = map(json.JSONDecoder(strict=False).decode, texts)
        return JsonAds(self.spelling).all(records, self.name)


def _text(ad: Ad) -> str:
    return "[" + "; ".join(f"{name} = {text}" for name, text in ad.items()) + "]"


def _test_for(entry: Entry) -> str:
    its_job = (
        f"ClusterId == {entry.cluster} && ProcId == {entry.proc} && QDate == {entry.submitted}"
    )
    return f"{its_job} && (NumShadowStarts ?: 0) == {entry.tries}"
