import pytest

from tests.commands.queues import long_form
from tests.snapshots import Snapshot


@pytest.fixture
def pool_with(sites, tmp_path):
    def make(*jobs, history=()):
        pool = Snapshot(sites / "cool_down-1", tmp_path).remove("submitters.ads")
        (pool.folder / "jobs.ads").write_text(long_form(jobs))
        if history:
            (pool.folder / "history.ads").write_text(long_form(history))
        return pool.folder

    return make
