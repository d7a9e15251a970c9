"""The remarks on a pool that code acts on, or that bear on some answers only."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple


class Topic(Enum):
    NEGOTIATOR_DOWN = auto()
    SILENT_SCHEDD = auto()
    QUEUE_CUT_SHORT = auto()
    SCHEDDS_KNOBS = auto()  # they were assumed
    USERS_LIMITS = auto()  # they could not be read
    PRIORITIES = auto()  # they, or the submitters' demand, were assumed
    JOB_COUNTS = auto()  # the submitter ads and the job ads disagree


class Note(NamedTuple):
    text: str
    topic: Topic
    schedds: tuple[str, ...] = ()  # those that it is about, where they are known


NO_NEGOTIATOR = Note("the collector knows of no negotiator", Topic.NEGOTIATOR_DOWN)
SILENT_NEGOTIATOR = Note(
    "the negotiator does not answer, although the collector does", Topic.NEGOTIATOR_DOWN
)
# A snapshot keeps its notes as text, so these wordings are part of its format.
_SAVED = {
    Topic.NEGOTIATOR_DOWN: f"{NO_NEGOTIATOR.text}|{SILENT_NEGOTIATOR.text}",
    Topic.SILENT_SCHEDD: r"the jobs of (\S+) are missing",
    Topic.QUEUE_CUT_SHORT: r"RESTD_MAX_JOBS = \d+ cut the queue of (\S+) short",
    Topic.PRIORITIES: "the collector has no priority for",
    Topic.USERS_LIMITS: "the users' own limits on",
}


def saved_as(remarks: Iterable[str]) -> Iterator[Note]:
    """The notes among a snapshot's remarks."""
    for text in remarks:
        for topic, pattern in _SAVED.items():
            found = re.match(pattern, text)
            if found:
                yield Note(text, topic, found.groups())


def text_of(remark: Note | str) -> str:
    return remark.text if isinstance(remark, Note) else remark


def schedds_in(notes: Iterable[Note], *topics: Topic) -> tuple[str, ...]:
    return tuple(name for note in notes if note.topic in topics for name in note.schedds)
