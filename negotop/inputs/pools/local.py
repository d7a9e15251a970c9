"""Finds this machine's HTCondor, if it has one."""

import getpass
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
_KNOBS = ["NEGOTIATOR_LOG", "FULL_HOSTNAME", "DAEMON_LIST"]


class Local(NamedTuple):
    installed: bool
    log: Path | None
    host: str
    coming_log: Path | None = None  # if there is none yet: where its negotiator is to write one


def find_local() -> Local:
    usual = map(os.path.expanduser, _USUAL_CONFIGS)
    configured = "CONDOR_CONFIG" in os.environ or any(map(os.path.exists, usual))
    knobs = _knobs() if configured else {}
    host = knobs.get("FULL_HOSTNAME") or socket.gethostname()
    for path in map(Path, filter(None, (knobs.get("NEGOTIATOR_LOG"), _USUAL_LOG))):
        if _may_be_there(path, knobs):
            return Local(True, path, host)
    return Local(configured, None, host, _coming_log(knobs))


def _may_be_there(log: Path, knobs: dict[str, str | None]) -> bool:
    """A log behind a closed folder is an error to read, and no reason for the demo.

    But an access point may close its folder of logs, and runs no negotiator.
    """
    with reading(log):
        try:
            log.stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except PermissionError:
            return not _daemons(knobs) or "NEGOTIATOR" in _daemons(knobs)
    return True


def _daemons(knobs: dict[str, str | None]) -> list[str]:
    return (knobs.get("DAEMON_LIST") or "").upper().replace(",", " ").split()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # in a container, the user may have no name
        return f"user {os.getuid()}"


def _coming_log(knobs: dict[str, str | None]) -> Path | None:
    daemons = _daemons(knobs)
    # With high availability, this machine's negotiator may never run.
    will_run = "NEGOTIATOR" in daemons and "HAD" not in daemons
    log = Path(knobs.get("NEGOTIATOR_LOG") or "")
    return log if will_run and log.is_absolute() and os.path.isdir(log.parent) else None


def _knobs() -> dict[str, str | None]:
    tool = shutil.which("condor_config_val")
    with suppress(NegotopError, OSError, ValueError, subprocess.SubprocessError):
        if tool:
            command = [tool, "-subsystem", "NEGOTIATOR", *_KNOBS]
            done = subprocess.run(command, capture_output=True, text=True, timeout=15, check=True)
            return dict(zip(_KNOBS, done.stdout.splitlines(), strict=True))
        from negotop.inputs.pools.bindings import QUICK, ask

        return dict(ask("the local config", QUICK, ask="local", knobs=_KNOBS))
    return {}
