"""A log on standard input, or on any other pipe."""

import os
import select
import time

from negotop.errors import NegotopError
from negotop.inputs.files import CHUNK, decoder, packing_of, reading
from negotop.inputs.streams.stream import Stream

_PATIENCE = 0.05  # a writer that is merely slow has not paused


class PipeStream(Stream):
    poll_seconds = 0.05

    def __init__(self, descriptor: int, name: str) -> None:
        self.name = name
        self._descriptor = descriptor
        self._decode = decoder().decode

    def read(self) -> str:
        while not self.ended and select.select([self._descriptor], [], [], _PATIENCE)[0]:
            with reading(self.name):
                block = os.read(self._descriptor, CHUNK)
            packing = None if self.done else packing_of(block)
            if packing:
                raise NegotopError(
                    f"{self.name} is packed with {packing.name}; pipe it through `{packing.name} "
                    "-d`, or name the file"
                )
            self.done += len(block)
            self.ended = not block
            if block:
                self.written = time.time()
            text = self._decode(block, final=self.ended)
            if text:
                return text
        return ""

    def close(self) -> None:
        os.close(self._descriptor)
