"""A pool over HTTP. The server gives a recorded pool in the reply shapes of htcondor-restd
0.240508.
"""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from negotop.pool import classads
from negotop.pool.config import Config
from tests.inputs.servers import Quiet, python_server
from tests.recorded import failure, json_of, negotop

DUMPS = {
    "startd": "slots.ads",
    "submitter": "submitters.ads",
    "accounting": "userprio.ads",
    "jobs": "jobs.ads",
}
DAEMONS = {"schedd": [{"name": "ap1@cm.example.org"}], "negotiator": [{"name": "cm.example.org"}]}


class Restd(Quiet):
    def do_GET(self):
        url, folder = urlsplit(self.path), Path(self.directory)
        route, terms = url.path.split("/")[2], dict(parse_qsl(url.query))
        if route == "config":
            config = Config.parse((folder / "config").read_text(), "config")
            reply = {
                knob.lower(): config.text(knob) or "Not defined"
                for knob in config.settings
                if "GROUP" in knob
            }
            reply["negotiator_consider_preemption"] = config.text("NEGOTIATOR_CONSIDER_PREEMPTION")
        else:
            kind = terms.get("query", route)
            ads = DAEMONS.get(kind) or self.ads(folder / DUMPS[kind], terms["constraint"])
            wanted = terms.get("projection", "").lower().split(",")
            reply = [
                {"classad": {k: v for k, v in ad.items() if k in wanted or wanted == [""]}}
                for ad in ads
            ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    @staticmethod
    def ads(file, constraint):
        library = classads.load()
        ads = library.parseAds(file.read_text(), library.ParserType.Old)
        chosen = (
            json.loads(ad.printJson())
            for ad in ads
            if library.ExprTree(constraint).eval(ad) is True
        )
        return [{name.lower(): value for name, value in ad.items()} for ad in chosen]


@pytest.mark.parametrize("name", ["groups-1", "requirements-1"])
def test_a_pool_read_from_restd_gives_the_same_cycle(cases, tmp_path, name):
    with python_server(cases / name / "pool", Restd) as url:
        assert negotop("snapshot", tmp_path / "saved", "--pool", url).stdout.startswith("Saved ")
        [direct] = json_of("sim", url)
    [saved], [stock] = json_of("sim", tmp_path / "saved"), json_of("sim", cases / name / "pool")
    assert direct["matches"] == saved["matches"] == stock["matches"] != []


def test_why_a_job_from_restd(cases):
    with python_server(cases / "requirements-1/pool", Restd) as url:
        assert "HasSingularity" in negotop("why", "8.0", "--pool", url).stdout


def test_a_failed_snapshot_leaves_nothing(tmp_path):
    with python_server(tmp_path) as url:
        assert "HTTP 404" in failure("snapshot", tmp_path / "saved", "--pool", url)
    assert list(tmp_path.iterdir()) == []
