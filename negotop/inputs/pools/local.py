"""Finds this machine's HTCondor, if it has one."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from negotop.errors import NegotopError
from negotop.inputs.files import reading

_USUAL_LOG = "/var/log/condor/NegotiatorLog"
_USUAL_CONFIGS = (
    "/etc/condor/condor_config",
    "/usr/local/etc/condor_config",
    "~condor/condor_config",
)


class Local(NamedTuple):
    installed: bool
    log: Path | None
    host: str


def find_local() -> Local:
    tool = shutil.which("condor_config_val")
    usual = map(os.path.expanduser, _USUAL_CONFIGS)
    configured = "CONDOR_CONFIG" in os.environ or any(map(os.path.exists, usual))
    log, host = _knobs(tool) if configured else (None, None)
    for path in map(Path, filter(None, (log, _USUAL_LOG))):
        # A log that is there but cannot be reached is an error, not a reason for the demo.
        with reading(path), suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
            return Local(True, path, host or socket.gethostname())
    return Local(configured, None, host or socket.gethostname())


def _knobs(tool: str | None) -> tuple[str | None, str | None]:
    names = ["NEGOTIATOR_LOG", "FULL_HOSTNAME"]
    with suppress(NegotopError, OSError, ValueError, subprocess.SubprocessError):
        if tool:
            command = [tool, "-subsystem", "NEGOTIATOR", *names]
            done = subprocess.run(command, capture_output=True, text=True, timeout=15, check=True)
            log, host = done.stdout.splitlines()
        else:
            from negotop.inputs.pools.bindings import QUICK, ask

            log, host = ask("the local config", QUICK, ask="local", knobs=names).values()
        return log, host
    return None, None
