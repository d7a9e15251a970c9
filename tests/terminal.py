"""Runs the whole program on a pseudo-terminal."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from threading import Condition, Thread

from tests.recorded import NEGOTOP


class Terminal:
    def __init__(self, descriptor, process):
        self.process = process
        self._descriptor, self._output, self._changed = descriptor, bytearray(), Condition()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):  # the program has gone
            while block := os.read(self._descriptor, 1 << 16):
                with self._changed:
                    self._output += block
                    self._changed.notify_all()

    def shown(self):
        return self._output.decode(errors="replace")

    def forget(self):
        with self._changed:
            self._output.clear()

    def sees(self, text, seconds=60):
        with self._changed:
            assert self._changed.wait_for(lambda: text.encode() in self._output, seconds), (
                f"never saw {text}"
            )

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def status(self):
        self.process.wait(60)
        self._reader.join(60)
        return self.process.returncode


@contextmanager
def terminal(*words, stdin=None, size=(160, 45), **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *reversed(size), 0, 0))
    with subprocess.Popen(
        [*NEGOTOP, *map(str, words)],
        stdin=stdin or theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color"} | env,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(theirs)
        screen = Terminal(ours, process)
        try:
            yield screen
        finally:
            process.kill()
            screen.status()
            os.close(ours)
