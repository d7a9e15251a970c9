"""Real HTTP servers on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.recorded import wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
needs_nginx = pytest.mark.skipif(not NGINX, reason="nginx is not installed")
_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    log_format seen '$uri $status $body_bytes_sent "$http_authorization"';
    access_log access.log seen;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port} {listen}; root {root}; {settings} }}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def nginx(root, home, settings="", port=None, listen=""):
    """Serves `root`, and logs each request in home/access.log."""
    port = port or free_port()
    home.mkdir(exist_ok=True)
    (home / "nginx.conf").write_text(
        _CONFIG.format(port=port, root=root, settings=settings, listen=listen)
    )
    with subprocess.Popen([NGINX, "-p", home, "-e", "error.log", "-c", "nginx.conf"]) as server:
        try:
            wait_until(lambda: (home / "nginx.pid").exists() or server.poll() is not None)
            assert server.poll() is None, (home / "error.log").read_text()
            yield f"{'https' if listen else 'http'}://127.0.0.1:{port}"
        finally:
            server.terminate()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def python_server(root, handler=Quiet):
    """http.server, which ignores Range."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=root)) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
