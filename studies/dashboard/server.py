"""Listening for browsers."""

import errno
import logging
import socket
from collections.abc import Callable

import waitress

from objectives.errors import FewestError
from studies.dashboard import jobs
from studies.dashboard.app import create_app
from studies.storage.location import Place


def serve(db: Place, first: str | None, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Serve a database until interrupted. `ready` is told the address to open."""
    app, listener = create_app(db, first, host), _listen(host, port)
    server = waitress.create_server(app, sockets=[listener], threads=8, max_request_body_size=1024)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    ready(f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/")
    try:
        server.run()
    finally:
        jobs.cancel()


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # To a socket this means every address, and it is most likely an unset variable.
        raise FewestError("--host is empty; give an address, or leave the option out")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise FewestError(f"port {port} is in use; choose another with --port") from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise FewestError(f"cannot listen on {host}, port {port}: {cause}") from None
