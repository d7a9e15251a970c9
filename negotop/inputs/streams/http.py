"""Follows a log at a URL, asking each time only for what is new."""

import re
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from itertools import takewhile

import httpx

from negotop.inputs.files import CHUNK, check_expansion, decoder, packing_of, read_blocks
from negotop.inputs.streams.stream import SEAM, Stream
from negotop.inputs.web import Outage, Web, parse, shown

_ANCHOR = 512
_LONGEST_WAIT = 30.0
_LONGEST_STALE = 30.0  # seconds; after that, the file itself has been cut short or put back
_MOST_ROTATIONS = 9
_PARTIAL = 206
_UNSATISFIABLE = 416
_ABSENT = (401, 403, 404)


class _Replaced(Exception):
    """The reply is not of the file that we were reading, or lacks what we have read of it."""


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
        self._stale_since: float | None = None
        self._has_caught_up = False
        self._rotations: list[str] = []  # to read first
        self._blocks: Generator[bytes, None, None] | None = None
        with self._get(url, 0, _ANCHOR - 1) as response:
            self.size = _total(response) or 0
            with suppress(KeyError, ValueError):
                self.written = parsedate_to_datetime(response.headers["Last-Modified"]).timestamp()
            opening = _opening_of(response)
            self._packed = packing_of(opening) is not None
            self._can_skip = response.status_code == _PARTIAL and not self._packed
        self._openings = deque([opening], maxlen=2)  # of the file, and of the one before it
        self._follow = follow and not self._packed

    def begin_with_rotations(self) -> None:
        numbered = map(self._rotation, range(1, _MOST_ROTATIONS + 1))
        urls = [*filter(self._exists, [self._rotation("old")])]
        self._rotations = urls + [*takewhile(self._exists, numbered)][::-1]

    def _exists(self, url: str) -> bool:
        with suppress(Outage), self._get(url, 0, 0) as response:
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
            self._has_caught_up = True
            self.ended = not self._follow and self._stale_since is None
        self._blocks = None
        self._not_before = time.monotonic() + max(self._wait, self.poll_seconds / 2)
        return self._decode(b"", final=self.ended)

    def close(self) -> None:
        if self._blocks:
            self._blocks.close()

    def _text_of(self, block: bytes) -> str:
        if self._has_caught_up or 0 < self.size <= self.done:
            self.written = time.time()
        self.done += len(block)
        return self._decode(block)

    def _news(self) -> Generator[bytes, None, None]:
        if self._packed:
            with tempfile.TemporaryFile() as file:
                file.writelines(self._from_the_start(self._url))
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
            yield from self._after_a_mismatch()
        else:
            self._stale_since = None

    def _after_a_mismatch(self) -> Iterator[bytes]:
        """The log was rotated, unless a cache gave an older copy. Its first line tells which."""
        with self._get(self._url, 0, _ANCHOR - 1) as response:
            opening = _opening_of(response)
        self._stale_since = self._stale_since or time.monotonic()
        is_known = any(_agree(opening, known) for known in self._openings if known)
        if is_known and time.monotonic() < self._stale_since + _LONGEST_STALE:
            return
        self._stale_since = None
        yield from self._rotated_away()
        self._openings.append(opening)
        self._offset = len(opening)
        self._anchor = opening
        yield opening
        with suppress(_Replaced):  # the next poll will see to it
            yield from self._from_offset(self._url)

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

    @contextmanager
    def _get(
        self, url: str, first: int, last: int | None = None, also: tuple[int, ...] = ()
    ) -> Iterator[httpx.Response]:
        """Asks for those bytes. The reply may hold fewer, or the whole file."""
        also = (_UNSATISFIABLE, *also)
        headers = {"Cache-Control": "no-cache"}
        if self._use_ranges:
            wanted = f"bytes={first}-{'' if last is None else last}"
            ranged = headers | {"Range": wanted, "Accept-Encoding": "identity"}
            with self._web.get(url, ranged, also) as response:
                if response.status_code != _PARTIAL or not _is_encoded(response):
                    yield response
                    return
            self._use_ranges = False  # a range of a compressed reply may count compressed bytes
        with self._web.get(url, headers, also) as response:
            yield response

    def _from_offset(self, url: str, also: tuple[int, ...] = ()) -> Iterator[bytes]:
        """A server may cap the size of a range, so it is asked until it has given all."""
        start = self._offset - len(self._anchor)
        while True:
            with self._get(url, start, also=also) as response:
                status, total = response.status_code, _total(response)
                if status == _UNSATISFIABLE and start == self._offset:  # it has no more
                    return
                if status == _UNSATISFIABLE:
                    raise _Replaced
                if status in also:
                    raise _Absent
                if status == 200 and total == self._offset > CHUNK:
                    return  # the server ignores ranges: do not fetch it all again
                reached = yield from self._after_the_anchor(response, start)
            may_have_more = total is None or reached < total
            if status != _PARTIAL or not may_have_more or reached == start:
                break
            start = reached
        if reached < self._offset:
            raise _Replaced
        if status == _PARTIAL and total and reached < total:
            raise Outage(f"{self.name}: the server gave only {reached:,} of its {total:,} bytes")

    def _after_the_anchor(
        self, response: httpx.Response, start: int
    ) -> Generator[bytes, None, int]:
        """Gives what is new in the reply from `start` on. Returns where the reply ended."""
        given = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        first = int(given[1]) if given else 0
        if first > start:
            raise Outage(f"{self.name}: the server gave another range than was asked for")
        unwanted = start - first
        reached = start
        received = 0
        for block in response.iter_bytes():
            received += len(block)
            check_expansion(self.name, response.num_bytes_downloaded, received)
            wanted = block[unwanted:]
            unwanted = max(0, unwanted - len(block))
            expected = self._anchor[len(self._anchor) - (self._offset - reached) :]
            if not _agree(wanted, expected):
                raise _Replaced
            reached += len(wanted)
            fresh = wanted[len(expected) :]
            if fresh:
                self._advance(fresh)
                yield fresh
        return reached

    def _advance(self, fresh: bytes) -> None:
        opening = self._openings[-1]
        if len(opening) == self._offset < _ANCHOR:
            self._openings[-1] = (opening + fresh)[:_ANCHOR]
        self._offset += len(fresh)
        self._anchor = (self._anchor + fresh)[-_ANCHOR:]


def _agree(one: bytes, other: bytes) -> bool:
    """As far as the shorter goes."""
    return one.startswith(other) or other.startswith(one)


def _opening_of(response: httpx.Response) -> bytes:
    return next(response.iter_bytes(_ANCHOR), b"") if response.is_success else b""


def _is_encoded(response: httpx.Response) -> bool:
    return bool(response.headers.get("Content-Encoding", "identity") != "identity")


def _total(response: httpx.Response) -> int | None:
    """The size of the whole file, if the reply gives it."""
    if _is_encoded(response):
        return None
    if response.status_code == 200:
        size = response.headers.get("Content-Length", "")
    else:
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
    return int(size) if size.isdecimal() else None
