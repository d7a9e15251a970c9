"""Follows a log at a URL, asking each time only for what is new."""

import re
import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from negotop.errors import NegotopError
from negotop.inputs.files import CHUNK, check_expansion, decoder, is_gzip, reading
from negotop.inputs.streams.stream import Stream
from negotop.inputs.web import Outage, Web, parse, shown

_ANCHOR = 512
_LONGEST_WAIT = 30.0
_ROTATED = (".old", ".1")


class _Replaced(Exception):
    """The file at the URL is not the one that we were reading."""


class HttpStream(Stream):
    poll_seconds = 1.0

    def __init__(self, web: Web, url: str, follow: bool) -> None:
        self.name = shown(url)
        self._web, self._url, self._follow = web, url, follow
        self._decode = decoder().decode
        self._offset = 0
        self._anchor = b""  # the bytes just before the offset, asked for again each time to tell a rotation
        self._use_ranges = True
        self._wait = self._not_before = 0.0
        self._blocks: Generator[bytes, None, None] | None = None
        with web.get(url, {"Range": "bytes=0-1", "Accept-Encoding": "identity"}, also=(416,)) as response:
            self.size = _total(response) or 0
            with suppress(KeyError, ValueError):
                self.written = parsedate_to_datetime(response.headers["Last-Modified"]).timestamp()
            self._packed = is_gzip(next(response.iter_bytes(), b""))
            self._can_skip = response.status_code == 206 and not self._packed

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
            for block in self._blocks:
                if self.done >= self.size:
                    self.written = time.time()
                self.done += len(block)
                if text := self._decode(block):
                    return text
            self.problem, self._wait, self.ended = None, 0.0, self._packed or not self._follow
        except Outage as outage:
            if self._packed or not self._follow:
                raise
            self._wait = min(_LONGEST_WAIT, 2 * self._wait or self.poll_seconds)
            self.problem = f"{outage}; trying again"
        self._blocks, self._not_before = None, time.monotonic() + max(self._wait, self.poll_seconds / 2)
        return self._decode(b"", final=self.ended)

    def close(self) -> None:
        if self._blocks:
            self._blocks.close()

    def _news(self) -> Generator[bytes, None, None]:
        if self._packed:
            yield from self._unpacked(self._from_offset(self._url))
            return
        try:
            yield from self._from_offset(self._url)
        except _Replaced:
            url = parse(self._url)
            for suffix in _ROTATED:  # the rest of the old file, if the server has it
                with suppress(_Replaced):
                    yield from self._from_offset(str(url.copy_with(path=url.path + suffix)), also=(401, 403, 404))
                    break
            self._offset, self._anchor = 0, b""
            with suppress(_Replaced):  # it is still empty
                yield from self._from_offset(self._url)

    def _from_offset(self, url: str, also: tuple[int, ...] = ()) -> Iterator[bytes]:
        start = self._offset - len(self._anchor)
        # A range of a compressed reply would count compressed bytes.
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if self._use_ranges else {}
        with self._web.get(url, headers | {"Cache-Control": "no-cache"}, also=(416, *also)) as response:
            encoded = response.headers.get("Content-Encoding", "identity") != "identity"
            if not response.is_success:
                raise _Replaced
            if response.status_code == 206 and encoded:
                self._use_ranges = False
                return
            if response.status_code == 200 and not encoded and _total(response) == self._offset > CHUNK:
                return  # the server ignores ranges, and the file has not grown: do not fetch it all again
            given = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            skip, expected = start - (int(given[1]) if given else 0), self._anchor
            received = 0
            for block in response.iter_bytes():
                check_expansion(self.name, response.num_bytes_downloaded, received := received + len(block))
                block, skip = block[max(skip, 0) :], max(0, skip - len(block))
                if block[: len(expected)] != expected[: len(block)]:
                    raise _Replaced
                block, expected = block[len(expected) :], expected[len(block) :]
                self._offset += len(block)
                self._anchor = (self._anchor + block)[-_ANCHOR:]
                if block:
                    yield block
            if expected:
                raise _Replaced

    def _unpacked(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        inflater = zlib.decompressobj(wbits=31)
        size = 0
        with reading(self.name):
            for block in blocks:
                while block:
                    if inflater.eof:
                        inflater = zlib.decompressobj(wbits=31)
                    data = inflater.decompress(block)
                    check_expansion(self.name, self._offset, size := size + len(data))
                    block = inflater.unused_data
                    yield data
        if not inflater.eof:
            raise NegotopError(f"{self.name}: the gzip data is cut short")


def _total(response: httpx.Response) -> int | None:
    ranged = response.headers.get("Content-Range", "").rpartition("/")[2]
    size = ranged or response.headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else None
