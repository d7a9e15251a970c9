import pytest

from negotop.pool.jobs import job_from, stands_for


@pytest.mark.parametrize(("count", "procs"), [(4, [2, 3, 4, 5]), (3, [2, 5])])
def test_a_grouped_ad_is_a_range_only_if_it_has_no_gaps(count, procs):
    ad = {"clusterid": "1", "procid": "2", "lastprocid": "5", "jobcount": str(count)}
    assert [proc for proc in range(8) if stands_for(job_from(ad, "ap"), str(proc))] == procs
