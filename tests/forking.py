"""Runs negotop in processes that are forked from one which has already done its imports.

Most commands in the tests take less time than starting Python does. Each still has a process,
pipes, a folder and an environment of its own, and ends through the real `main`.
"""

import atexit
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Lock

DEADLINE = 120  # seconds
_LARGEST_REQUEST = 1 << 18
_one_at_a_time = Lock()


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-m", "tests.forking", str(theirs.fileno())]
        process = subprocess.Popen(
            command,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            cwd=Path(__file__).parents[1],
        )
    return ours, process


def run(words, input="", cwd="."):
    """Like subprocess.run, with the output captured as text."""
    channel, _ = _server()
    request = {"words": words, "cwd": os.path.abspath(cwd), "env": dict(os.environ)}
    reading, writing = os.pipe()
    with _one_at_a_time, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        socket.send_fds(
            channel, [json.dumps(request).encode()], [reading, out.fileno(), err.fileno()]
        )
        os.close(reading)
        with suppress(BrokenPipeError), open(writing, "w", encoding="utf-8") as pipe:
            pipe.write(input)
        status = int(channel.recv(16))
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(words, status, out.read(), err.read())


def _next_request(channel):
    """Returns only in a child. The server itself ends when the tests do."""
    while True:
        message, streams, _, _ = socket.recv_fds(channel, _LARGEST_REQUEST, 3)
        if not message:
            sys.exit()
        child = os.fork()
        for number, stream in enumerate(streams):
            if not child:
                os.dup2(stream, number)
            os.close(stream)
        if not child:
            channel.close()
            return json.loads(message)
        _, status = os.waitpid(child, 0)
        channel.send(str(os.waitstatus_to_exitcode(status)).encode())


def _serve():
    from negotop import cli
    from negotop.classad import classads

    for name in cli.COMMANDS:
        import_module(f"negotop.commands.{name}")
    classads.load()
    gc.freeze()
    request = _next_request(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    signal.alarm(DEADLINE)
    try:
        status = cli.main(request["words"])
    except SystemExit as ending:
        status = ending.code
    # Taking all those modules apart would cost as much as most commands do.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    _serve()
