"""The small file in which a service keeps its counters, and what it has already said."""

import os
import tempfile
from pathlib import Path

import msgspec

from negotop.errors import NegotopError
from negotop.model.monitoring import Tally


def load_tally(path: Path) -> Tally | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Tally)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise NegotopError(f"cannot read {path}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise NegotopError(f"{path} is damaged ({error}); remove it to start afresh") from None


def save_tally(tally: Tally, path: Path) -> None:
    """Whole or not at all, and readable by its owner alone."""
    try:
        # Two services may share the file, so each has a draft of its own.
        descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(msgspec.json.encode(tally))
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise NegotopError(f"cannot write {path}: {error.strerror}") from None
