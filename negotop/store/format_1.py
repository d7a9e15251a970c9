"""Reads recordings in format 1, where a record is a list of its fields in a fixed order.

That format also holds what was concluded. It is read only for the two facts that nothing else kept.
"""

import json
import re
from array import array
from typing import Any

import msgspec
from msgspec.structs import replace

from negotop.model.clock import Folds
from negotop.model.observed import Cycle, ParallelJob
from negotop.store import codec
from negotop.store.database import Database
from negotop.store.marks import Mark, mark_of, moment_of

_FIELDS = {
    "turns": (
        "submitter group spin priority share limit usage final_usage factor pie schedd announced "
        "offered tried matched stop rank_only stayed seconds queried evidence at until"
    ),
    "matches": "job submitter slot preempted offline turn",
    "rejections": "job submitter reason waiting turn after",
    "groups": (
        "name quota requested allocated usage configured static accepts_surplus autoregroup "
        "submitters rescaled cap halted passed_over final_usage queried evidence"
    ),
    "accounts": "name priority factor usage share entitled floor ceiling idle",
    "diagnoses": (
        "job submitter schedd verdict slots wanted willing free if_drained clauses culprit nearest"
    ),
    "starts": "job submitter slot via match_wait start_wait evidence",
    "findings": "code subject text basis level evidence cycles lasted",
}
_PARALLEL_JOB = re.compile(r"Parallel job (\S+) names (\S+), .* at least ([\d,]+) ")
_LONG_PAUSE = 600  # seconds; from this on, a run that saw both cycles stored a long-interval


class Format1:
    """Cycles by position, oldest first. It never writes."""

    def __init__(self, database: Database) -> None:
        self.name = database.name
        self.source = str(database.value("SELECT source FROM about"))
        self._database = database
        self._version: int | None = None
        self.refresh()

    def close(self) -> None:
        self._database.close()

    def refresh(self) -> None:
        with self._database.guard():
            version = self._database.value("PRAGMA data_version")
            if version == self._version:
                return
            self._version = version
            rows = self._database.rows("SELECT id, start, duration FROM cycles ORDER BY place, id")
            self._ids = array("q", [number for number, _, _ in rows])
            self._ends = array("d", [start + (duration or 0) for _, start, duration in rows])
            folds = Folds()
            moments = (moment_of(start) for _, start, _ in rows)
            self._folds = [folds.of(moment) if moment else 0 for moment in moments]

    def __len__(self) -> int:
        return len(self._ids)

    def mark(self, position: int) -> Mark:
        return mark_of(self.cycle(position))

    def cycle(self, position: int) -> Cycle:
        query = "SELECT start, body, text FROM cycles WHERE id = ?"
        start, body, text = self._database.row(query, self._ids[position])
        with self._database.errors():
            values = _by_name(json.loads(codec.inflate(body), parse_constant=_refuse))
            findings = values.get("findings", [])
            paused = position > 0 and start - self._ends[position - 1] >= _LONG_PAUSE
            seen_to_pause = any(finding["code"] == "long-interval" for finding in findings)
            return replace(
                codec.with_text(msgspec.convert(values, Cycle), text),
                fold=self._folds[position],
                follows_break=paused and not seen_to_pause,
                parallel_jobs=_parallel_jobs(findings),
            )


def _by_name(body: Any) -> dict[str, Any]:
    values = dict(body)
    for part, fields in _FIELDS.items():
        if values.get(part):
            names = fields.split()
            values[part] = [dict(zip(names, row, strict=True)) for row in values[part]]
    return values


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _parallel_jobs(findings: list[dict[str, Any]]) -> tuple[ParallelJob, ...]:
    jobs = []
    for finding in findings:
        found = _PARALLEL_JOB.match(finding["text"])
        if found and finding["code"] == "parallel-outside-groups":
            job, group, nodes = found.groups()
            submitter = str(finding["subject"])
            size = int(nodes.replace(",", ""))
            jobs.append(ParallelJob(job=job, submitter=submitter, group=group, nodes=size))
    return tuple(jobs)
