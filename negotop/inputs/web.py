"""The HTTP client, and the care of the token."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from negotop import __version__
from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import read_text

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Only these may be sent the token in the clear, and a proxy would see it.
_NEVER_BY_PROXY = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])


class Outage(NegotopError):
    """A failure that may pass by itself."""


class Web:
    def __init__(self, first_url: str) -> None:
        """The token, if there is one, goes to the origin of `first_url` and nowhere else."""
        self._token = _token()
        self._origin = _origin(parse(first_url))
        scheme, host, _ = self._origin
        if self._token and scheme == "http" and host not in _LOOPBACK:
            raise NegotopError(
                f"the token would cross the network unencrypted to {host}; use https"
            )
        try:
            self._client = httpx.Client(
                follow_redirects=True,
                timeout=httpx.Timeout(30, connect=5),
                headers={"User-Agent": f"negotop/{__version__}"},
                event_hooks={"request": [self._authorise]},
                mounts=_NEVER_BY_PROXY,
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise NegotopError(
                f"the proxy or certificate settings cannot be used: {type(error).__name__}"
            ) from None

    def _authorise(self, request: httpx.Request) -> None:
        if self._token and _origin(request.url) == self._origin:
            request.headers["Authorization"] = f"Bearer {self._token}"
        elif self._token:
            request.headers.pop("Authorization", None)

    @contextmanager
    def get(
        self, url: str, headers: dict[str, str] | None = None, also: tuple[int, ...] = ()
    ) -> Iterator[httpx.Response]:
        """A streamed response with a status of 2xx or one in `also`.

        No error quotes the server or the request.
        """
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                status = response.status_code
                if not response.is_success and status not in also:
                    raise Outage(f"{shown(url)}: {self._refusal(status)}")
                yield response
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Outage(f"{shown(url)}: {_describe(error)}") from None

    def _refusal(self, status: int) -> str:
        text = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}"
        if status in (401, 403) and not self._token:
            text += "; set NEGOTOP_TOKEN or NEGOTOP_TOKEN_FILE"
        return text


def parse(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        if parsed.host:
            return parsed
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UsageError("that URL is not valid")


def shown(url: str) -> str:
    """A URL without the parts that may be secret."""
    return str(parse(url).copy_with(userinfo=b"", query=None, fragment=None))


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _token() -> str:
    file = os.environ.get("NEGOTOP_TOKEN_FILE")
    token = (read_text(Path(file)) if file else os.environ.get("NEGOTOP_TOKEN", "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise NegotopError("the token must be one line of ASCII")
    return token


def _describe(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"its certificate is not trusted ({cause.verify_message}); SSL_CERT_FILE can name "
                "your authority"
            )
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    return f"the transfer failed ({type(error).__name__})"
