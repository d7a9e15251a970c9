import os
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.recorded import DATA, unpack

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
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
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(
            ("NEGOTOP_", "CONDOR_CONFIG", "NO_COLOR")
        ):
            del os.environ[name]
    os.environ["TZ"] = "UTC"  # the lab's zone
    time.tzset()


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    return unpack(DATA / "logs.tar.xz", tmp_path_factory.mktemp("logs"))


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    return unpack(DATA / "cases.tar.xz", tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session")
def cases_25(tmp_path_factory):
    return unpack(DATA / "cases-25.tar.xz", tmp_path_factory.mktemp("cases-25"))


@pytest.fixture(scope="session")
def knobs(tmp_path_factory):
    return unpack(DATA / "knobs.tar.xz", tmp_path_factory.mktemp("knobs"))


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    return unpack(DATA / "sites.tar.xz", tmp_path_factory.mktemp("sites"))


@pytest.fixture(scope="session")
def busy(logs):
    """The text of 35 cycles of a busy pool, at the default debug level."""
    return (logs / "busy_default/NegotiatorLog").read_text()
