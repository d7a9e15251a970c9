"""Servers and caches that do what HTTP allows, and nginx does not."""

import gzip
import re
from pathlib import Path

import pytest

from negotop.inputs.streams import http
from negotop.inputs.streams.stream import SEAM
from tests.inputs.reading import saved
from tests.inputs.servers import Quiet, python_server
from tests.inputs.test_http import follow, receives
from tests.log import writing
from tests.log.writing import minutes
from tests.recorded import append, failure, json_of, wait_until
from tests.service.serving import ago, healthy, serving

THIRTY = minutes("10:00", 30)


class Ranges(Quiet):
    """It sends no Last-Modified. Each test has a subclass, which sets what else is odd."""

    cap = 1 << 30
    gives_the_total = True
    packs = None  # "the range" or "the file"
    stale = ()  # older copies, one for each of the next replies

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not path.exists():
            return self.send_error(404)
        data = self.stale.pop(0) if self.stale and path.name == "log" else path.read_bytes()
        if self.packs == "the file":
            data = gzip.compress(data, mtime=0)
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not asked:
            return self.reply(200, data)
        first = int(asked[1])
        if first >= len(data):
            return self.send_error(416)
        part = data[first : int(asked[2] or len(data)) + 1][: self.cap]
        total = len(data) if self.gives_the_total else "*"
        return self.reply(206, part, f"bytes {first}-{first + len(part) - 1}/{total}")

    def reply(self, status, body, content_range=None):
        self.send_response(status)
        if content_range:
            self.send_header("Content-Range", content_range)
        if self.packs:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(body) if self.packs == "the range" else body)


def odd(**habits):
    return type("Odd", (Ranges,), habits)


HABITS = [
    {"cap": 3000},
    {"cap": 300},
    {"cap": 3000, "gives_the_total": False},
    {"packs": "the range"},
    {"packs": "the file"},
]


@pytest.mark.parametrize("habits", HABITS, ids=str)
def test_the_whole_log_is_read_and_followed(tmp_path, habits):
    [log] = saved(tmp_path, log=THIRTY)
    with python_server(tmp_path, odd(**habits)) as base:
        assert json_of("report", f"{base}/log") == json_of("report", log)
        with follow(f"{base}/log") as stream:
            assert receives(stream, THIRTY)
            append(log, minutes("10:30", 10))
            log.rename(tmp_path / "log.old")
            log.write_text(minutes("10:40", 10))
            assert receives(stream, minutes("10:30", 20))


def test_a_server_that_stops_short_is_an_error(tmp_path):
    saved(tmp_path, log=THIRTY)
    with python_server(tmp_path, odd(cap=0)) as base:
        assert "gave only 0 of its" in failure("report", f"{base}/log")


@pytest.mark.parametrize("lacking", [100, 2000, len(THIRTY)])
@pytest.mark.parametrize("replies", [1, 5])
def test_a_stale_reply_repeats_nothing(tmp_path, lacking, replies):
    [log], server = saved(tmp_path, log=THIRTY), odd(stale=[])
    with python_server(tmp_path, server) as base, follow(f"{base}/log") as stream:
        assert receives(stream, THIRTY)
        server.stale += [THIRTY[:-lacking].encode()] * replies
        append(log, "more\n")
        assert receives(stream, "more\n") and not server.stale


def test_a_stale_reply_from_before_a_rotation_repeats_nothing(tmp_path):
    [log], server = saved(tmp_path, log=THIRTY), odd(stale=[])
    with python_server(tmp_path, server) as base, follow(f"{base}/log") as stream:
        assert receives(stream, THIRTY)
        log.rename(tmp_path / "log.old")
        log.write_text(minutes("10:30", 2))
        assert receives(stream, minutes("10:30", 2))
        server.stale += [THIRTY.encode()] * 3
        append(log, "more\n")
        assert receives(stream, "more\n")


def test_a_stale_reply_in_mid_cycle_does_not_double_that_cycle(tmp_path):
    text = THIRTY + minutes("10:30", 1)
    middle = text.rindex("\n", 0, text.rindex("Rejected")) + 1
    [log], server = saved(tmp_path, log=text[:middle]), odd(stale=[])
    with python_server(tmp_path, server) as base, serving(f"{base}/log") as service:
        service.shows("cycles_total finished", 30)
        server.stale.append(THIRTY.encode())
        wait_until(lambda: not server.stale)
        service.shows("part_up log", 1)
        append(log, text[middle:])
        assert service.shows("cycles_total finished", 31)["matches_total"] == 31


def test_a_log_that_really_was_cut_short_is_read_again_in_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "_LONGEST_STALE", 0.1)
    [log] = saved(tmp_path, log=THIRTY)
    with python_server(tmp_path, Ranges) as base, follow(f"{base}/log") as stream:
        assert receives(stream, THIRTY)
        log.write_text(THIRTY[:3000])
        assert receives(stream, SEAM + THIRTY[:3000])


@pytest.mark.parametrize("habits", [{}, {"gives_the_total": False}], ids=str)
@pytest.mark.parametrize(("age", "status"), [(20, 0), (36_000, 2)], ids=["live", "dead"])
@pytest.mark.parametrize("in_a_cycle", [False, True])
def test_with_no_last_modified_the_stamps_date_the_log(tmp_path, habits, age, status, in_a_cycle):
    running = writing.lines(writing.STARTED, writing.turn(), at=ago(age - 15))
    saved(tmp_path, log=healthy(ago(age)) + running * in_a_cycle)
    with python_server(tmp_path, odd(**habits)) as base, serving(f"{base}/log") as service:
        assert service.shows("ready", 1)["pool_status"] == status
        service.stop()
    assert len(service.said("in another time zone")) == (status == 2)


def test_an_outage_while_a_restart_reads_the_history_repeats_nothing(tmp_path):
    saved(tmp_path, log=THIRTY)
    fails_at = []

    class Failing(Ranges):
        cap = 1000

        def do_GET(self):
            if self.headers["Range"] in fails_at:
                fails_at.clear()
                return self.send_error(503)
            return super().do_GET()

    with python_server(tmp_path, Failing) as base:
        for _ in range(2):
            with serving(f"{base}/log") as service:
                assert service.shows("ready", 1)["cycles_total finished"] == 30
                service.stop()
            assert not fails_at
            fails_at.append("bytes=3000-")
