"""A real Prometheus scrapes the service beside a real pool, with the shipped rules and queries."""

import json
import re
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.recorded import negotop, stored, wait_until
from tests.service.serving import serving
from tests.service.test_deploy import DEPLOY, needs

INSTANCE = "127.0.0.1:19618"
API = "http://127.0.0.1:9090/api/v1"
CONFIG = f"""
global: {{scrape_interval: 1s, evaluation_interval: 1s}}
rule_files: [{DEPLOY}/negotop.rules.yml]
scrape_configs:
  - job_name: negotop
    static_configs: [{{targets: ["{INSTANCE}"]}}]
"""


@pytest.fixture
def prometheus(busy_pool, tmp_path):
    (tmp_path / "prometheus.yml").write_text(CONFIG)
    command = [
        "prometheus",
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/tsdb",
        "--web.listen-address=127.0.0.1:9090",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        yield
        process.kill()


def query(expression):
    with suppress(httpx.ConnectError):
        reply = httpx.get(f"{API}/query", params={"query": expression})
        assert reply.status_code in (200, 503), reply.text  # it is starting
        return reply.json()["data"]["result"] if reply.is_success else []
    return []


def firing():
    return [each["metric"]["alertname"] for each in query('ALERTS{alertstate="firing"}')]


def grafanas_queries():
    panels = json.loads((DEPLOY / "negotop.grafana.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    return {each.replace("$instance", INSTANCE) for each in expressions}


@needs("prometheus")
def test_from_the_first_scrape_to_a_killed_negotiator(busy_pool, prometheus, tmp_path):
    night = tmp_path / "pool.negotop"
    with serving("--record", night, "--keep", "90d", listen=INSTANCE) as service:
        # This pool preempts nobody, so that query can only be run.
        unanswered = {each for each in grafanas_queries() if not query(each)}
        unanswered = {each for each in unanswered if "preemptions" not in each}

        def all_have_answered():
            unanswered.difference_update(list(filter(query, unanswered)))
            return not unanswered

        wait_until(all_have_answered, 240)
        assert query(f'negotop_build_info{{instance="{INSTANCE}"}}')
        text = service.text()
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        shipped = "".join(file.read_text() for file in DEPLOY.iterdir())
        for name in set(re.findall(r"negotop_\w+", shipped)):
            assert query(f"count_over_time({name}[10m])"), name
        assert firing() == [] and negotop("check", "-t", 60).returncode < 2

        busy_pool.stop("negotiator")
        assert wait_until(firing, 240) == ["HTCondorNegotiatorDown"]
        assert negotop("check", "-t", 60).stdout.startswith("NEGOTOP CRITICAL - negotiator-down")
        busy_pool.start("negotiator")
        wait_until(lambda: not firing())
        assert service.stop() == 0
    news = [line for line in service.news() if "negotiator-down" in line]
    assert news == ["fault began: negotiator-down", "fault cleared: negotiator-down"]
    assert any(cycle.capacity for cycle in stored(night))
