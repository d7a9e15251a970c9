from threading import Event, Thread

import pytest

from tests.lab import stories
from tests.lab.sandbox import STOCK_SECURITY, TRUSTING, VERSION, Pool

# negotop asks as a guest, who may do nothing but read.
GUEST = {"_CONDOR_SEC_CLAIMTOBE_USER": "guest", "_CONDOR_SEC_CLIENT_AUTHENTICATION": "REQUIRED"}
# Before 24.0 the stock config has even condor_status insist on a credential, unless it has these.
LAX_CLIENT = {
    f"_CONDOR_SEC_CLIENT_{feature}": "OPTIONAL"
    for feature in ("AUTHENTICATION", "ENCRYPTION", "INTEGRITY")
}
READ_ONLY = {
    f"DENY_{level}": "guest@*/*" for level in ("WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")
}


def lab(request, tmp_path, monkeypatch, security, client):
    if not request.config.getoption("--live"):
        pytest.skip("starts real daemons; run `make test-live` as root")
    pool = Pool(tmp_path / "lab", security)
    for name, value in {"CONDOR_CONFIG": str(pool.client_config), **client}.items():
        monkeypatch.setenv(name, value)
    yield pool
    pool.stop()


@pytest.fixture
def pool(request, tmp_path, monkeypatch):
    yield from lab(request, tmp_path, monkeypatch, TRUSTING, GUEST)


@pytest.fixture
def secure_pool(request, tmp_path, monkeypatch):
    """With the security of a new installation. negotop has no token."""
    client = LAX_CLIENT if VERSION == "23" else {}
    yield from lab(request, tmp_path, monkeypatch, STOCK_SECURITY, client)


@pytest.fixture
def busy_pool(pool):
    """Six users keep submitting.

    The log is at the default debug level, and rotates every few cycles.
    """
    story, over = stories.STORIES["busy"], Event()
    stories.start(
        pool, story, READ_ONLY | {"MAX_NEGOTIATOR_LOG": 10_000, "NEGOTIATOR_UPDATE_INTERVAL": 3}
    )
    users = Thread(target=stories.play, args=[pool, story, over.is_set])
    users.start()
    yield pool
    over.set()
    users.join()
