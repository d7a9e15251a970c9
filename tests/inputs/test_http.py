import os
import subprocess
from contextlib import closing

import pytest

from negotop.errors import NegotopError
from negotop.inputs.streams.http import HttpStream
from negotop.inputs.streams.stream import SEAM
from negotop.inputs.web import Web
from tests.inputs.reading import PACKERS
from tests.inputs.servers import Quiet, free_port, needs_nginx, nginx, python_server
from tests.recorded import append, failure, json_of, negotop, wait_until

TOKEN = "s3cret-token"
COMPRESSING = "gzip on; gzip_types *; gzip_min_length 1;"


@pytest.fixture
def root(tmp_path, busy):
    (tmp_path / "www").mkdir()
    (tmp_path / "www/NegotiatorLog").write_text(busy)
    return tmp_path / "www"


@pytest.fixture(
    params=[
        "http.server",
        *(pytest.param(each, marks=needs_nginx) for each in ("nginx", "nginx, gzip")),
    ]
)
def url(request, root, tmp_path):
    settings = COMPRESSING if "gzip" in request.param else ""
    with (
        python_server(root)
        if request.param == "http.server"
        else nginx(root, tmp_path / "nginx", settings) as base
    ):
        yield f"{base}/NegotiatorLog"


def follow(url):
    stream = HttpStream(Web(url), url, follow=True)
    stream.poll_seconds = 0.01
    return closing(stream)


def receives(stream, expected):
    pieces = []
    wait_until(lambda: pieces.extend(stream.pieces()) or len("".join(pieces)) >= len(expected))
    return "".join([*pieces, *stream.pieces()]) == expected


def test_a_report_from_a_url(url, root, busy):
    clean = json_of("report", root / "NegotiatorLog")
    for suffix, pack in [("", bytes), *PACKERS.items()]:
        (root / f"NegotiatorLog{suffix}").write_bytes(pack(busy.encode()))
        assert json_of("report", url + suffix) == clean


class Strict(Quiet):
    """It says that a range past the end cannot be satisfied, even of an empty file."""

    def do_GET(self):
        path = self.translate_path(self.path)
        if os.path.exists(path) and os.path.getsize(path) == 0:
            self.send_error(416)
        else:
            super().do_GET()


def test_an_empty_log_on_a_server_that_answers_416(root, busy):
    path = root / "NegotiatorLog"
    with python_server(root, Strict) as base, follow(f"{base}/NegotiatorLog") as stream:
        assert receives(stream, busy)
        path.rename(f"{path}.old")
        path.touch()
        for _ in range(5):
            stream._not_before = 0
            assert list(stream.pieces()) == []
        append(path, "new\n")
        assert receives(stream, "new\n")


def test_several_rotations_between_two_polls(url, root, busy):
    path = root / "NegotiatorLog"
    with follow(url) as stream:
        assert receives(stream, busy)
        for suffix, text in ((".2", busy + "one\n"), (".1", "two\n"), ("", "three\n")):
            path.with_suffix(suffix).write_text(text)
        assert receives(stream, "one\ntwo\nthree\n")
        path.write_text("after a hole\n")
        assert receives(stream, f"{SEAM}after a hole\n")


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_token_does_not_go_to_a_proxy(root, variable):
    asked = []

    class Proxy(Quiet):
        def do_GET(self):
            asked.append(self.headers)
            self.send_error(502)

    with python_server(root) as base, python_server(root, Proxy) as proxy:
        env = os.environ | {"NEGOTOP_TOKEN": TOKEN, variable: proxy}
        for host in ("localhost", "127.0.0.1"):
            assert (
                len(json_of("report", f"{base.replace('127.0.0.1', host)}/NegotiatorLog", env=env))
                == 35
            )
    assert asked == []


@pytest.mark.parametrize("new", ["short\n", "long\n" * 100_000], ids=["shorter", "longer"])
def test_following_through_growth_and_rotation(url, root, busy, new):
    path = root / "NegotiatorLog"
    with follow(url) as stream:
        assert receives(stream, busy)
        append(path, "more\n")
        assert receives(stream, "more\n")
        append(path, "last\n")
        path.rename(f"{path}.old")
        path.write_text(new)
        assert receives(stream, f"last\n{new}")


@needs_nginx
def test_only_what_is_new_is_fetched_and_an_outage_is_sat_out(root, tmp_path, busy):
    port = free_port()
    with (
        nginx(root, tmp_path / "first", port=port) as base,
        follow(f"{base}/NegotiatorLog") as stream,
    ):
        assert receives(stream, busy)
    wait_until(lambda: stream.read() or stream.problem)
    assert "trying again" in stream.problem
    append(root / "NegotiatorLog", "more\n")
    with nginx(root, tmp_path / "second", port=port):
        assert receives(stream, "more\n") and stream.problem is None
    assert {tuple(line.split()[1:3]) for line in (tmp_path / "second/access.log").open()} <= {
        ("206", "517"),
        ("206", "512"),
    }


@needs_nginx
def test_the_token_goes_to_its_own_origin_alone(root, tmp_path):
    night, env = tmp_path / "night.negotop", os.environ | {"NEGOTOP_TOKEN": TOKEN}
    with (
        nginx(root, tmp_path / "other") as other,
        nginx(root, tmp_path / "own", f"return 302 {other}$uri;") as own,
    ):
        done = negotop("report", f"{own}/NegotiatorLog", "--record", night, env=env)
    assert "35 cycles" in done.stdout
    assert TOKEN in (tmp_path / "own/access.log").read_text()
    assert TOKEN not in (tmp_path / "other/access.log").read_text() + done.stdout + done.stderr
    assert TOKEN.encode() not in night.read_bytes()


def test_errors_quote_no_secret(root, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    with python_server(root) as base:
        url = f"{base.replace('//', '//me:s3cret@')}/missing?key=s3cret"
        line = failure(
            "report", url, env=os.environ | {"NEGOTOP_TOKEN_FILE": str(tmp_path / "token")}
        )
    assert line == f"negotop: {base}/missing: HTTP 404 Not Found"


def test_a_token_is_not_sent_unencrypted(monkeypatch):
    monkeypatch.setenv("NEGOTOP_TOKEN", TOKEN)
    with pytest.raises(NegotopError, match="unencrypted"):
        Web("http://cm.invalid/NegotiatorLog")  # making the client sends nothing


@needs_nginx
def test_tls_is_verified(root, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = [
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names],
        check=True,
        capture_output=True,
    )
    settings = f"ssl_certificate {certificate}; ssl_certificate_key {key};"
    with nginx(root, tmp_path / "nginx", settings, listen="ssl") as base:
        url = f"{base}/NegotiatorLog"
        assert "its certificate is not trusted" in failure("report", url)
        assert (
            len(json_of("report", url, env=os.environ | {"SSL_CERT_FILE": str(certificate)})) == 35
        )


def test_a_web_page_is_called_one(root):
    with python_server(root) as base:
        assert "it looks like a web page" in failure("report", base)
