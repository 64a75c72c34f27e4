"""The Flask application: its pages, whom it answers, and how it reports errors."""

import re
import socket
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

from flask import Flask, Response, abort, g, render_template, request, send_file
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, SecurityError

from objectives.errors import FewestError
from studies.dashboard import display, query
from studies.dashboard.pages import (
    board,
    compare,
    data,
    download,
    hand,
    importances,
    mistakes,
    overview,
    trial,
)
from studies.dashboard.source import Source
from studies.dashboard.subjects import Subject
from studies.storage.activity import running_studies
from studies.storage.location import Place

_HEADERS = {
    # Plotly needs inline styles, and draws a heat map as a data: image.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


def create_app(place: Place, first: str | None = None, host: str = "127.0.0.1") -> Flask:
    """Pages for every study in a database. `first` is shown unless a URL names another."""
    app, source = Flask(__name__), Source(place, first)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(display.FILTERS)
    app.jinja_env.globals.update(
        link=query.link, here=query.here, command=source.command, shared_tabs=Subject.tabs
    )
    for module in (overview, board, compare, trial, mistakes, download, importances, data, hand):
        app.register_blueprint(module.pages)

    @app.before_request
    def choose() -> ResponseReturnValue | None:
        if not _is_ours(re.sub(r":\d+$", "", request.host).strip("[]").lower(), host):
            raise SecurityError
        if request.endpoint in ("static", "plotly"):
            return None
        g.studies = source.studies()
        if not g.studies:
            if (request.endpoint or "").endswith(".page"):
                return render_template("waiting.html")
            raise FewestError(f"{source.name} holds no study yet; `fewest search` starts one")
        g.running = running_studies(g.studies[0].database)
        named, asked = {study.name: study for study in g.studies}, request.args.get("study")
        if asked is not None and asked not in named:
            abort(404, f"There is no study named {asked!r}.")
        query.use_study(named.get(asked or first or "", g.studies[0]))
        return None

    @app.get("/static/plotly.min.js")
    def plotly() -> Response:
        package = find_spec("plotly")  # Found without the cost of importing it.
        assert package and package.origin
        script = Path(package.origin).with_name("package_data") / "plotly.min.js"
        return send_file(script, "text/javascript", max_age=86_400)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    @app.errorhandler(SecurityError)
    def refuse(_: SecurityError) -> Response:
        advice = "Unknown host name. Use the address that `fewest dashboard` printed.\n"
        return Response(advice, 400, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def report(error: HTTPException) -> ResponseReturnValue:
        return _error(error.description or error.name, error.code or 500)

    @app.errorhandler(FewestError)
    def report_unavailable(error: FewestError) -> ResponseReturnValue:
        return _error(str(error), 503)

    return app


def _error(message: str, code: int) -> ResponseReturnValue:
    if request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json":
        return {"error": message}, code
    return render_template("error.html", message=message, code=code), code


def _is_ours(name: str, host: str) -> bool:
    """Whether a Host header names this server. Another site could point any other name at it."""
    if name in ("localhost", host.lower()):
        return True
    shared = host not in ("127.0.0.1", "::1", "localhost")
    try:
        return ip_address(name).is_loopback or shared
    except ValueError:
        return shared and name == socket.gethostname().lower()
