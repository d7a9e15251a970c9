"""Serves the metrics over HTTP, and does not let idle clients use up the service's files."""

import io
import os
import socket
import sys
from contextlib import suppress
from socketserver import ThreadingMixIn
from threading import Lock, Thread
from typing import Any, TextIO
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, make_wsgi_app

_MOST_CONNECTIONS = 64
_PATIENCE = 10  # seconds, which is also how long Prometheus waits for a scrape


class _Handler(WSGIRequestHandler):
    timeout = _PATIENCE

    def log_message(self, format: str, *args: Any) -> None:
        """The service's output is for news of the pool."""

    def get_stderr(self) -> TextIO:
        """It gets a traceback whenever a client stops reading."""
        return sys.stderr if os.environ.get("NEGOTOP_DEBUG") else io.StringIO()


class _Server(ThreadingMixIn, WSGIServer):
    """When it is full it drops the oldest connection, so that a scrape still gets through."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, host: str, port: int) -> None:
        found = socket.getaddrinfo(host, port, flags=socket.AI_PASSIVE)
        self.address_family, *_, address = found[0]
        self._connections: list[socket.socket] = []
        self._lock = Lock()
        super().__init__(address, _Handler)  # type: ignore[arg-type]

    def process_request(self, request: Any, client_address: Any) -> None:
        with self._lock:
            self._connections.append(request)
            if len(self._connections) > _MOST_CONNECTIONS:
                with suppress(OSError):
                    self._connections.pop(0).shutdown(socket.SHUT_RDWR)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        with self._lock, suppress(ValueError):  # it has been dropped
            self._connections.remove(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that is silent or hangs up is no fault of the service."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


def serve_metrics(registry: CollectorRegistry, host: str, port: int) -> int:
    """In a thread, until the program ends. Returns the port."""
    server = _Server(host, port)
    server.set_app(make_wsgi_app(registry))
    Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
