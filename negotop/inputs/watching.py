"""Waits for files to change."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event


def pauses(path: Path | None, seconds: float, stop: Event) -> Iterator[object]:
    """Each step returns when a log may have grown, or after `seconds`.

    Events are only hints: NFS gives none.
    """
    while not stop.is_set():
        if path:
            with suppress(OSError, RuntimeError):  # it is missing, or the system is out of watches
                yield from _until_rotated(path, seconds, stop)
        yield stop.wait(seconds / 4 if path and path.exists() else seconds)


def _until_rotated(path: Path, seconds: float, stop: Event) -> Iterator[object]:
    """Watching the folder instead would wake us for every other daemon's log."""
    from watchfiles import watch

    watched, patience = path.stat(), round(seconds * 1000)
    for changes in watch(
        path,
        watch_filter=None,
        debounce=50,
        step=50,
        stop_event=stop,
        rust_timeout=patience,
        yield_on_timeout=True,
    ):
        yield changes
        if not os.path.samestat(watched, path.stat()):
            return


def changes_to(path: Path, stop: Event) -> Iterator[None]:
    """Each step returns when a snapshot folder or a scenario file has changed, and the writing has
    paused.
    """
    known = _fingerprint(path)
    for _ in _hints(path, stop):
        current = _fingerprint(path)
        if current != known:
            known = current
            yield None


def _hints(path: Path, stop: Event) -> Iterator[object]:
    from watchfiles import watch

    while not stop.is_set():
        folder = path if path.is_dir() else path.parent
        with suppress(OSError, RuntimeError):
            yield from watch(
                folder,
                step=200,
                stop_event=stop,
                rust_timeout=1000,
                yield_on_timeout=True,
                recursive=False,
            )
        if not stop.wait(1):
            yield None


def _fingerprint(path: Path) -> set[tuple[str, int, int]]:
    found = set()
    with suppress(OSError):
        for file in path.iterdir() if path.is_dir() else [path]:
            if not file.name.startswith(".") and file.suffix not in (
                ".negotop",
                ".negotop-journal",
            ):
                found.add((file.name, file.stat().st_mtime_ns, file.stat().st_size))
    return found
