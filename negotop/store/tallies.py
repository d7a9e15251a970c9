"""The small file in which a service keeps its counters, and what it has already said."""

import os
from pathlib import Path

import msgspec

from negotop.errors import NegotopError
from negotop.model.monitoring import Tally
from negotop.store.files import OWNER_ONLY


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
    """Whole or not at all."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(OWNER_ONLY, exist_ok=False)
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(tally))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise NegotopError(f"cannot write {path}: {error.strerror}") from None
