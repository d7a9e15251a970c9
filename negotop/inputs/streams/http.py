"""Follows a log at a URL, asking each time only for what is new."""

import re
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import takewhile

import httpx

from negotop.inputs.files import CHUNK, MAGIC, check_expansion, decoder, packing_of, read_blocks
from negotop.inputs.streams.stream import SEAM, Stream
from negotop.inputs.web import Outage, Web, parse, shown

_ANCHOR = 512
_LONGEST_WAIT = 30.0
_MOST_ROTATIONS = 9
_UNSATISFIABLE = 416
_ABSENT = (401, 403, 404)


class _Replaced(Exception):
    """The file at the URL is not the one that we were reading."""


class _Absent(_Replaced):
    """There is none."""


class HttpStream(Stream):
    poll_seconds = 1.0

    def __init__(self, web: Web, url: str, follow: bool) -> None:
        self.name = shown(url)
        self._web = web
        self._url = url
        self._decode = decoder().decode
        self._offset = 0
        self._anchor = b""  # the bytes before the offset, fetched again to tell a rotation
        self._use_ranges = True
        self._wait = 0.0
        self._not_before = 0.0
        self._rotations: list[str] = []  # to read first
        self._blocks: Generator[bytes, None, None] | None = None
        headers = {"Range": f"bytes=0-{MAGIC - 1}", "Accept-Encoding": "identity"}
        with web.get(url, headers, also=(_UNSATISFIABLE,)) as response:
            self.size = _total(response) or 0
            with suppress(KeyError, ValueError):
                self.written = parsedate_to_datetime(response.headers["Last-Modified"]).timestamp()
            self._packed = packing_of(next(response.iter_bytes(), b"")) is not None
            self._can_skip = response.status_code == 206 and not self._packed
        self._follow = follow and not self._packed

    def begin_with_rotations(self) -> None:
        numbered = map(self._rotation, range(1, _MOST_ROTATIONS + 1))
        urls = [*filter(self._exists, [self._rotation("old")])]
        self._rotations = urls + [*takewhile(self._exists, numbered)][::-1]

    def _exists(self, url: str) -> bool:
        headers = {"Range": "bytes=0-0", "Accept-Encoding": "identity"}
        with suppress(Outage), self._web.get(url, headers) as response:
            self.size += _total(response) or 0
            return True
        return False

    def near_end(self) -> "HttpStream | None":
        if not self._can_skip or self.size < 2 * CHUNK:
            return None
        again = HttpStream(self._web, self._url, follow=True)
        again._offset = again.done = max(0, again.size - CHUNK)
        return again

    def read(self) -> str:
        if self.ended or (not self._blocks and time.monotonic() < self._not_before):
            return ""
        self._blocks = self._blocks or self._news()
        try:
            text = next(filter(None, map(self._text_of, self._blocks)), "")
        except Outage as outage:
            if not self._follow:
                raise
            self._wait = min(_LONGEST_WAIT, 2 * self._wait or self.poll_seconds)
            self.problem = f"{outage}; trying again"
        else:
            if text:
                return text
            self._wait = 0.0
            self.problem = None
            self.ended = not self._follow
        self._blocks = None
        self._not_before = time.monotonic() + max(self._wait, self.poll_seconds / 2)
        return self._decode(b"", final=self.ended)

    def close(self) -> None:
        if self._blocks:
            self._blocks.close()

    def _text_of(self, block: bytes) -> str:
        if self.done >= self.size:
            self.written = time.time()
        self.done += len(block)
        return self._decode(block)

    def _news(self) -> Generator[bytes, None, None]:
        if self._packed:
            with tempfile.TemporaryFile() as file:
                file.writelines(self._from_offset(self._url))
                yield from read_blocks(file, self.name)
            return
        if self._rotations:
            # After an outage among them, it goes on as after any rotation.
            urls, self._rotations = self._rotations, []
            for url in urls:
                yield from self._from_the_start(url)
                yield SEAM.encode()
            self._offset = 0
            self._anchor = b""
        try:
            yield from self._from_offset(self._url)
        except _Replaced:
            yield from self._rotated_away()
            yield from self._from_the_start(self._url)

    def _rotated_away(self) -> Iterator[bytes]:
        """The rest of the old file and all the files since, if the server has them."""
        with suppress(_Replaced):
            yield from self._from_offset(self._rotation("old"), also=_ABSENT)
            return
        for number in range(1, _MOST_ROTATIONS + 1):
            try:
                yield from self._from_offset(self._rotation(number), also=_ABSENT)
            except _Absent:
                break
            except _Replaced:
                continue
            for newer in range(number - 1, 0, -1):
                yield from self._from_the_start(self._rotation(newer))
            return
        yield SEAM.encode()

    def _rotation(self, suffix: object) -> str:
        url = parse(self._url)
        return str(url.copy_with(path=f"{url.path}.{suffix}"))

    def _from_the_start(self, url: str) -> Iterator[bytes]:
        self._offset = 0
        self._anchor = b""
        return self._from_offset(url)

    def _from_offset(self, url: str, also: tuple[int, ...] = ()) -> Iterator[bytes]:
        start = self._offset - len(self._anchor)
        headers = {"Cache-Control": "no-cache"}
        if self._use_ranges:  # a range of a compressed reply would count compressed bytes
            headers |= {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        with self._web.get(url, headers, also=(_UNSATISFIABLE, *also)) as response:
            status = response.status_code
            encoded = response.headers.get("Content-Encoding", "identity") != "identity"
            if status == _UNSATISFIABLE and self._offset == 0:  # it is still empty
                return
            if status == _UNSATISFIABLE:
                raise _Replaced
            if status in also:
                raise _Absent
            if status == 206 and encoded:
                self._use_ranges = False
                return
            has_not_grown = not encoded and _total(response) == self._offset
            if status == 200 and has_not_grown and self._offset > CHUNK:
                return  # the server ignores ranges: do not fetch it all again
            yield from self._after_the_anchor(response, start)

    def _after_the_anchor(self, response: httpx.Response, start: int) -> Iterator[bytes]:
        given = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        unwanted = max(0, start - int(given[1])) if given else start
        expected = self._anchor
        received = 0
        for block in response.iter_bytes():
            received += len(block)
            check_expansion(self.name, response.num_bytes_downloaded, received)
            wanted = block[unwanted:]
            unwanted = max(0, unwanted - len(block))
            overlap = min(len(expected), len(wanted))
            if wanted[:overlap] != expected[:overlap]:
                raise _Replaced
            expected = expected[overlap:]
            fresh = wanted[overlap:]
            if fresh:
                self._offset += len(fresh)
                self._anchor = (self._anchor + fresh)[-_ANCHOR:]
                yield fresh
        if expected:
            raise _Replaced


def _total(response: httpx.Response) -> int | None:
    ranged = response.headers.get("Content-Range", "").rpartition("/")[2]
    size = ranged or response.headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else None
