"""Finds a few jobs in a history file, without parsing the rest of it."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from negotop import limits
from negotop.inputs.files import decoder, read_blocks, reading
from negotop.inputs.histories import jobs_in
from negotop.model.runs import PastJob
from negotop.past.history_ads import PastJobs
from negotop.past.history_text import history_jobs

_BLOCK = 1 << 17
_BETWEEN_ADS = (b"\n\n", b"\n***", b"\n{", b"\n\r\n")


def jobs_near(text: str, path: Path, reader: PastJobs) -> Iterator[PastJob]:
    """The jobs whose ads have this text, among some of their neighbours."""
    if path.is_dir():
        yield from jobs_in(path, reader)
        return
    with reading(path), path.open("rb") as file:
        parts = _parts_with(text.encode(), read_blocks(file, path, size=_BLOCK))
        yield from history_jobs(map(decoder().decode, parts), str(path), reader)


def _parts_with(text: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each is of whole ads. A file that cannot be cut between its ads is given whole."""
    rest = b""
    for block in blocks:
        data = rest + block
        cut = next((place for place in map(data.rfind, _BETWEEN_ADS) if place > 0), 0)
        if data.find(text, 0, cut) >= 0:
            yield data[:cut]
        rest = data[cut:]
        if len(rest) > limits.MB:
            yield from chain([rest], blocks)
            return
    if text in rest:
        yield rest
