import compileall
import gc
import os
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import negotop
from negotop import limits
from tests.recorded import DATA, unpack

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("quick"), derandomize=False, max_examples=3000
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--live",
        action="store_true",
        help="given by `python -m tests.lab test`, inside its sandbox",
    )


def pytest_configure():
    # Where Python may not save bytecode by itself, each process would compile it all again.
    compileall.compile_dir(Path(negotop.__file__).parent, quiet=1)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(
            ("NEGOTOP_", "CONDOR_CONFIG", "NO_COLOR")
        ):
            del os.environ[name]
    os.environ["TZ"] = "UTC"  # the lab's zone
    time.tzset()


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path_factory, monkeypatch):
    time.tzset()  # the C library keeps any zone that the test before set
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.setenv("NEGOTOP_RECORDING", "")  # this machine may run the service
    monkeypatch.setenv("LOGNAME", "admin")  # whoever runs the tests owns none of the jobs
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage would go through all the tests
    gc.set_threshold(limits.YOUNG_OBJECTS)


def unpacked(archive):
    @pytest.fixture(scope="session")
    def folder(tmp_path_factory):
        return unpack(DATA / f"{archive}.tar.xz", tmp_path_factory.mktemp(archive))

    return folder


logs = unpacked("logs")
cases = unpacked("cases")
idle_room = unpacked("idle-room")
cases_25 = unpacked("cases-25")
days = unpacked("days")
field = unpacked("field")
incident = unpacked("incident")
knobs = unpacked("knobs")
measured_jobs = unpacked("measured")
sites = unpacked("sites")
tickets = unpacked("tickets")


@pytest.fixture(scope="session")
def busy(logs):
    """The text of 35 cycles of a busy pool, at the default debug level."""
    return (logs / "busy_default/NegotiatorLog").read_text()
