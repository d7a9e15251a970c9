"""Opens, creates and replaces the files of recordings."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from negotop.errors import NegotopError
from negotop.store.database import Database, NoRoom
from negotop.store.format_1 import Format1
from negotop.store.recording import FORMAT, Recording, create

AnyRecording = Recording | Format1
OWNER_ONLY = 0o600  # it holds all that its log does, which may be closed to other users
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def is_recording(path: Path) -> bool:
    """Any SQLite file counts, so that a damaged or foreign one gets a message about that."""
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0" or path.suffix == ".negotop"
    except OSError as error:
        raise NegotopError(f"cannot read {path}: {error.strerror}") from None


def open_recording(path: Path) -> AnyRecording:
    with ExitStack() as on_failure:
        database = on_failure.enter_context(closing(Database.at(path)))
        version = database.format()
        if version > FORMAT:
            raise NegotopError(
                f"{path} is in recording format {version}; upgrade negotop to read it"
            )
        recording = Recording(database) if version == FORMAT else Format1(database)
        on_failure.pop_all()
        return recording


def open_to_continue(path: Path, source: str) -> AnyRecording | None:
    """The recording that is there, if one is."""
    if not os.path.lexists(path) or _is_blank(path):
        return None
    if not is_recording(path):
        raise NegotopError(f"{path} exists and is not a recording, so it is left alone")
    recording = open_recording(path)
    if recording.source != source:
        recording.close()
        raise NegotopError(f"{path} holds another run ({recording.source}); record to a new file")
    return recording


def _is_blank(path: Path) -> bool:
    """As a kill leaves it, if it comes while the recording is being made."""
    if path.is_symlink() or not path.is_file():
        return False
    if is_recording(path):
        with suppress(NegotopError), closing(Database.at(path)) as database:
            database.value("PRAGMA page_count")  # reading undoes a write that was cut short
    return path.stat().st_size == 0


def create_recording(path: Path, source: str) -> Recording:
    """Another process may be creating it too, and then both get the same one."""
    try:
        if _is_blank(path) and not _is_ours_alone(path):
            path.unlink()
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, OWNER_ONLY))
    except OSError as error:
        kind = NoRoom if error.errno in _NO_ROOM else NegotopError
        raise kind(f"cannot create {path}: {error.strerror}") from None
    with ExitStack() as on_failure:
        on_failure.callback(_remove_if_blank, path)
        database = on_failure.enter_context(closing(Database.at(path)))
        create(database, source)
        recording = Recording(database)
        on_failure.pop_all()
        return recording


def _is_ours_alone(path: Path) -> bool:
    status = path.stat()
    return status.st_uid == os.geteuid() and stat.S_IMODE(status.st_mode) == OWNER_ONLY


def _remove_if_blank(path: Path) -> None:
    if _is_blank(path):
        path.unlink()


@contextmanager
def replacing(path: Path, source: str) -> Iterator[Recording]:
    """A new recording that takes the place of the old one whole, or not at all."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.new")
    with closing(Database.at(path)) as old, old.transaction():  # nobody else may write meanwhile
        for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
            leftover.unlink(missing_ok=True)  # of an attempt that was killed
        try:
            with closing(create_recording(draft, source)) as recording:
                yield recording
            status = target.stat()
            with suppress(PermissionError, AttributeError):  # only root can, and only root must
                os.chown(draft, status.st_uid, status.st_gid)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
