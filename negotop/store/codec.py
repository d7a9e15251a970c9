"""Records as compressed JSON and back, by field name.

A recording may come from a stranger, so all is checked against the records' types as it is read.
"""

import zlib
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from negotop import limits
from negotop.model.observed import Cycle
from negotop.store.masking import masked

Value = TypeVar("Value")


def pack_text(text: str) -> bytes:
    return deflate(text.encode(errors="backslashreplace"))


def unpack_text(blob: bytes) -> str:
    return inflate(blob).decode()


def pack(value: object) -> bytes:
    return deflate(msgspec.json.encode(value))


def unpack(blob: bytes, kind: type[Value]) -> Value:
    return msgspec.json.decode(inflate(blob), type=kind)


def pack_cycle(cycle: Cycle) -> bytes:
    """Without its text, which is stored beside it."""
    return pack(replace(cycle, text=""))


def unpack_cycle(body: bytes, text: bytes) -> Cycle:
    return with_text(unpack(body, Cycle), text)


def with_text(cycle: Cycle, text: bytes) -> Cycle:
    """A stored cycle, made whole and fit to use."""
    return masked(_checked(replace(cycle, text=unpack_text(text))))


def _checked(cycle: Cycle) -> Cycle:
    """What the types cannot say."""
    answers = {(match.turn, None) for match in cycle.matches}
    refusals = {(rejection.turn, rejection.submitter) for rejection in cycle.rejections}
    for number, submitter in (*answers, *refusals):
        if not 0 <= number < len(cycle.turns):
            raise ValueError("an answer belongs to no turn")
        if submitter not in (None, cycle.turns[number].submitter):
            raise ValueError("a rejection is in another submitter's turn")
    if cycle.start and cycle.start.tzinfo:
        raise ValueError("a time has a zone")
    return cycle


def deflate(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def inflate(blob: bytes) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(blob, 2 * limits.CYCLE_TEXT)
    if not inflater.eof:
        raise ValueError("cut short, or too large")
    return data
