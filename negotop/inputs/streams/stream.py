"""What every source of log text looks like."""

from collections.abc import Iterator
from pathlib import Path

# A piece by itself, between two files of a log that may not follow each other.
SEAM = "\n\f\n"


class Stream:
    """Text that may still be growing."""

    name = ""
    ended = False  # there will never be more
    written = 0.0  # when the newest text was written, in seconds since the epoch; 0 if unknown
    problem: str | None = None  # why nothing can be read just now
    done = 0  # bytes read so far, for progress
    size = 0  # bytes there were to read at the start, if that is known
    path: Path | None = None  # the file to watch for changes
    poll_seconds = 0.2

    def read(self) -> str:
        """The next piece, or "" when there is none for now."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def near_end(self) -> "Stream | None":
        """The same text again from its last few cycles on, if it is long and that can be had."""
        return None

    def pieces(self) -> Iterator[str]:
        """All that can be read without waiting."""
        return iter(self.read, "")
