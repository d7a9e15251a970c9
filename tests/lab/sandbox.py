"""Real HTCondor daemons from Debian, in a chroot that has no network but its own loopback."""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

SUITES = {"23": "trixie", "25": "forky"}  # HTCondor's major version, and the release that has it
VERSION = os.environ.get("CONDOR_LAB", "23")
ROOT = Path.home() / ".cache" / ("condor-lab" if VERSION == "23" else f"condor-lab-{VERSION}")
USERS = ["alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi", "ivan", "judy"]
DOMAIN = "example.org"
COLLECTOR = ("127.0.0.1", 9618)

# A startd reads all of /proc for each job. In a /proc of its own, its jobs also end with it.
_OWN_PROC = (
    *("unshare", "--pid", "--fork", "--kill-child", "--mount", "--propagation", "unchanged"),
    *("sh", "-c", 'mount -t proc proc /proc && "$@"; exit', "sh"),
)

BASE_CONFIG = f"""
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = /lab
LOG = /lab/log
LOCK = /lab/lock
RUN = /lab/lock
SPOOL = /lab/spool
EXECUTE = /lab/execute
LOCAL_CONFIG_DIR =
LOCAL_CONFIG_FILE = /lab/policy.config $ENV(_CONDOR_OWN_CONFIG:/dev/null)
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
NETWORK_HOSTNAME = cm.{DOMAIN}
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
UID_DOMAIN = {DOMAIN}
TRUST_UID_DOMAIN = true
FILESYSTEM_DOMAIN = {DOMAIN}
USE_SHARED_PORT = false
USE_PROCD = false
BASE_CGROUP =
MOUNT_UNDER_SCRATCH =
ENABLE_KERNEL_TUNING = false
RUNBENCHMARKS = false
CONDOR_FSYNC = false
CONDOR_ADMIN =
MAIL = /bin/true
# The daemons have no condor_master to share a session through.
SEC_USE_FAMILY_SESSION = false
"""
TRUSTING = """
SEC_DEFAULT_AUTHENTICATION = OPTIONAL
SEC_DEFAULT_ENCRYPTION = OPTIONAL
SEC_DEFAULT_INTEGRITY = OPTIONAL
SEC_DEFAULT_AUTHENTICATION_METHODS = CLAIMTOBE
SEC_CLIENT_AUTHENTICATION_METHODS = CLAIMTOBE
SEC_READ_AUTHENTICATION_METHODS = CLAIMTOBE
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
SEC_ENABLE_REMOTE_ADMINISTRATION = false
"""
# As the packages install it. The daemons prove who they are through the chroot's /tmp, which a
# client outside does not share, so that client has no credential at all.
STOCK_SECURITY = f"use security:{'recommended_v9_0' if VERSION == '23' else 'recommended'}\n"


def install() -> None:
    """Build the chroot once; takes one to three minutes and 600 MB."""
    if (ROOT / "ready").exists():
        return
    quiet = {"stdout": subprocess.DEVNULL, "check": True}
    if subprocess.run(["which", "debootstrap"], capture_output=True).returncode:
        subprocess.run(["apt-get", "update", "-qq"], **quiet)
        subprocess.run(
            ["apt-get", "install", "-y", "debootstrap", "debian-archive-keyring"], **quiet
        )
    if not (ROOT / "usr/bin/apt-get").exists():
        ROOT.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["debootstrap", "--variant=minbase", "trixie", str(ROOT)], **quiet)
    no_services = ROOT / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)
    dates = subprocess.check_output(["apt-config", "dump", "Acquire::Check-Valid-Until"])
    (ROOT / "etc/apt/apt.conf.d/50host").write_bytes(dates)  # judge a mirror's age as the host does
    script = (
        f"sed -i s/trixie/{SUITES[VERSION]}/ /etc/apt/sources.list && "
        "apt-get update -qq && DEBIAN_FRONTEND=noninteractive "
        "apt-get install -y -qq --no-install-recommends condor && mkdir -p /lab && "
        f"for u in {' '.join(USERS)}; do id $u 2>/dev/null || useradd $u; done"
    )
    inside = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={ROOT}"]
    subprocess.run([*inside, "sh", "-c", script], **quiet)
    (ROOT / "etc/hosts").write_text(f"127.0.0.1 cm.{DOMAIN} cm localhost\n")
    (ROOT / "ready").touch()


def isolate() -> None:
    """Run this program again in its own namespaces, so that every daemon ends with it."""
    if os.getpid() == 1:
        return
    install()
    flags = ["--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    os.execvp("unshare", ["unshare", *flags, sys.executable, *sys.orig_argv[1:]])


def wait_for(what: str, done: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise SystemExit(f"lab: gave up waiting for {what}")
        time.sleep(0.1)


class Pool:
    """One pool whose logs and spool live in `work`. Call `isolate` first."""

    def __init__(self, work: Path, security: str = TRUSTING) -> None:
        self.work = work
        for name in ("log", "lock", "spool", "spool2", "execute"):
            (work / name).mkdir(parents=True, exist_ok=True)
        (work / "condor_config").write_text(BASE_CONFIG + security)
        # For tools and bindings outside the chroot.
        self.client_config = work.resolve() / "client.config"
        outside = BASE_CONFIG.replace("/lab", str(work.resolve()))
        self.client_config.write_text(f"{outside}{security}CONDOR_IDS = 65534.65534\n")
        self.daemons: dict[str, list[subprocess.Popen[bytes]]] = {}
        work.chmod(0o755)
        socket.sethostname(f"cm.{DOMAIN}")
        with socket.socket() as s:  # SIOCSIFFLAGS: bring the loopback up
            fcntl.ioctl(s, 0x8914, struct.pack("16sH14x", b"lo", 0x41))
        for source, target in ((work, "lab"), ("/dev", "dev"), ("/proc", "proc")):
            subprocess.run(["mount", "--rbind", str(source), str(ROOT / target)], check=True)
        self.run(
            "chown",
            "-R",
            "condor:condor",
            *(f"/lab/{d}" for d in ("log", "lock", "spool", "spool2", "execute")),
        )

    def configure(self, settings: dict[str, object]) -> None:
        (self.work / "policy.config").write_text(
            "".join(f"{k} = {v}\n" for k, v in settings.items())
        )

    def _command(self, args: tuple[str, ...], user: str | None, env: dict[str, str]) -> list[str]:
        env = {"CONDOR_CONFIG": "/lab/condor_config", "PATH": "/usr/sbin:/usr/bin", **env}
        as_user = [f"--userspec={user}:{user}"] if user else []
        return [
            "chroot",
            *as_user,
            str(ROOT),
            "env",
            "-i",
            "-C",
            "/tmp",
            *(f"{k}={v}" for k, v in env.items()),
            *args,
        ]

    def run(
        self, *args: str, user: str | None = None, text: str | None = None, check: bool = True
    ) -> str:
        done = subprocess.run(
            self._command(args, user, {}), input=text, capture_output=True, text=True
        )
        if check and done.returncode:
            raise SystemExit(f"lab: {' '.join(args)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def start(self, daemon: str, *args: str, **settings: str) -> subprocess.Popen[bytes]:
        env = {f"_CONDOR_{k}": v for k, v in settings.items()}
        command = (daemon if "/" in daemon else f"condor_{daemon}", "-f", *args)
        if daemon == "startd":
            command = (*_OWN_PROC, *command)
        process = subprocess.Popen(self._command(command, None, env))
        self.daemons.setdefault(daemon, []).append(process)
        return process

    def status(self, *query: str) -> list[str]:
        return self.run("condor_status", *query, check=False).split()

    def start_collector(self) -> None:
        starts = self.log("CollectorLog").count("command socket")
        self.start("collector", "-p", str(COLLECTOR[1]))
        wait_for("the collector", lambda: self.log("CollectorLog").count("command socket") > starts)

    def start_another_schedd(self, **knobs: str) -> subprocess.Popen[bytes]:
        """It is called ap2."""
        own = {"SPOOL": "/lab/spool2", "SCHEDD_LOG": "/lab/log/SchedLog2"} | knobs
        return self.start(
            "schedd", SCHEDD_NAME="ap2", SCHEDD_ADDRESS_FILE="/lab/spool2/address", **own
        )

    def start_machine(self, name: str, **knobs: object) -> subprocess.Popen[bytes]:
        """One of several. It also reads the file that `configure_machine` writes."""
        self.run("install", "-d", "-o", "condor", f"/lab/execute/{name}")
        self.configure_machine(name)
        own = {
            "NETWORK_HOSTNAME": f"{name}.{DOMAIN}",
            "OWN_CONFIG": f"/lab/{name}.config",
            "EXECUTE": f"/lab/execute/{name}",
            "STARTD_LOG": f"/lab/log/StartLog.{name}",
            "STARTER_LOG": f"/lab/log/StarterLog.{name}",
            "STARTD_ADDRESS_FILE": f"/lab/lock/{name}",
            "STARTD_CLAIM_ID_FILE": f"/lab/lock/{name}.claim",
        }
        return self.start("startd", **{key: str(value) for key, value in (own | knobs).items()})

    def configure_machine(self, name: str, **knobs: object) -> None:
        """If it is running, it takes them up at once."""
        file = self.work / f"{name}.config"
        is_running = file.exists()
        file.write_text("".join(f"{knob} = {value}\n" for knob, value in knobs.items()))
        if is_running:
            address = (self.work / "lock" / name).read_text().partition("\n")[0]
            self.run("condor_reconfig", "-startd", "-addr", address)

    def shut_down(self, machine: subprocess.Popen[bytes]) -> None:
        """So that it tells the collector. Its startd is below `unshare` and a shell."""
        pid = machine.pid
        for _ in range(2):
            pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        os.kill(pid, signal.SIGQUIT)

    def stop(self, *daemons: str) -> None:
        """Kill these daemons, or all of them."""
        for daemon in daemons or list(self.daemons):
            for process in self.daemons.pop(daemon):
                process.kill()
                process.wait()

    def log(self, name: str) -> str:
        path = self.work / "log" / name
        return path.read_text(errors="replace") if path.exists() else ""
