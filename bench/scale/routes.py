"""Every route in the application's URL map, called over HTTP."""

import contextlib
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
from werkzeug.routing import AnyConverter

from bench.scale import recipes
from bench.scale.figures import Figure, interleave
from bench.scale.recipes import Call
from bench.scale.site import Site
from harness.api import responds_ok
from harness.servers import guard
from harness.waiting import free_port, until
from webapp.app import create_app
from webapp.infra.process.config import ROOT

SLOW_ROUTE_SAMPLES = 5  # calls of a route that writes, or that returns everything


class Refused(Exception):
    pass


class Route(NamedTuple):
    method: str
    endpoint: str
    rule: str
    template: str  # such as /p/{project_id}/tasks
    arguments: dict[str, Any]  # each with a value that fits, where the rule itself names one
    is_api: bool


def list_routes() -> list[Route]:
    """Run this inside an installation. Reads come first, so that they see what the fill left."""
    app, routes = create_app(), []
    for rule in app.url_map.iter_rules():
        template = "".join(f"{{{part}}}" if is_variable else part for is_variable, part in rule._trace).lstrip("|")
        arguments = {
            name: min(c.items) if isinstance(c, AnyConverter) else None for name, c in rule._converters.items()
        }
        blueprint = app.blueprints.get(rule.endpoint.rpartition(".")[0])
        is_api = rule.rule.startswith(("/api/", "/openapi")) or "webapp.api" in getattr(blueprint, "import_name", "")
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            routes.append(Route(method, rule.endpoint, rule.rule, template, arguments, is_api))
    return sorted(routes, key=lambda route: (route.method != "GET", route.rule, route.method))


def calls_of(route: Route) -> tuple[Call, ...]:
    return (recipes.READS if route.method == "GET" else recipes.WRITES).get(route.endpoint, (Call(),))


def measure(route: Route, call: Call, counters: Mapping[Site, str], samples: int) -> Figure:
    """`counters` gives each site's counting server."""
    count = min(samples, SLOW_ROUTE_SAMPLES) if call.grows or route.method != "GET" else samples
    timings = interleave(
        list(counters), lambda site, number: _send(site, site.hall.url, route, call, number)[0], count + 1
    )
    counted = [_send(site, url, route, call, 0)[1].headers for site, url in counters.items()]
    queries = [int(headers["X-Queries"]) for headers in counted]
    is_page = not route.is_api or counted[0]["Content-Type"].startswith("text/html")
    kind = "write" if route.method != "GET" else "page" if is_page else "API read"
    name = f"{route.method} {route.rule}" + f" ({call.note})" * bool(call.note)
    return Figure(kind, name, *(each[1:] for each in timings), queries, call.grows)  # the first call warms up


@contextlib.contextmanager
def counting_server(site: Site) -> Iterator[str]:
    port = free_port()
    process = guard.spawn([sys.executable, "-m", "bench.scale.counting", str(port)], env=site.hall.env, cwd=ROOT)
    try:
        until(lambda: responds_ok(f"http://127.0.0.1:{port}/api/v1/health"), 120)
        yield f"http://127.0.0.1:{port}"
    finally:
        guard.kill(process)


def _send(site: Site, url: str, route: Route, call: Call, number: int) -> tuple[float, httpx.Response]:
    """Milliseconds until the last byte, or for a stream, the first."""
    request = _request(site, url, route, call, number)
    started = time.perf_counter()
    with contextlib.closing(site.hall.http.send(request, stream=True)) as response:
        is_stream = response.headers.get("Content-Type", "").startswith("text/event-stream")
        next(response.iter_raw()) if is_stream else response.read()
        took = (time.perf_counter() - started) * 1000
    site.hall.http.cookies.clear()
    needs_sign_in = response.headers.get("Location", "").startswith("/auth/sign-in?next")
    if response.status_code >= 400 or needs_sign_in:
        raise Refused(f"{route.method} {route.rule} ({route.endpoint}) answered {response.status_code}")
    return took, response


def _request(site: Site, url: str, route: Route, call: Call, number: int) -> httpx.Request:
    ids = {name: value[number % len(value)] if isinstance(value, list) else value for name, value in site.ids.items()}
    ids |= {"n": f"n{uuid.uuid4().hex[:10]}", "number": 1} | (call.new(site) if call.new else {})
    at = _substitute(call.at, ids)
    values = {name: at.pop(name, None) or own or ids.get(name) for name, own in route.arguments.items()}
    if missing := [name for name, value in values.items() if value is None]:
        raise Refused(f"{route.method} {route.rule} ({route.endpoint}) needs a value for {', '.join(missing)}")
    if route.rule.startswith("/api/v1"):
        headers = {"Authorization": f"Bearer {site.project.key}"}
    elif route.rule.startswith(("/api/", "/openapi/")):
        headers = site.project.bearer | {"X-CSRF-Token": site.project.auth["csrfToken"]}
    else:
        headers = ids.get("headers", site.admin)
    return site.hall.http.build_request(
        route.method,
        url + route.template.format_map({name: quote(str(value)) for name, value in values.items()}),
        params=at,
        data=_substitute(call.form, ids),
        json=_substitute(call.json, ids),
        files=call.file and {call.file[0]: (call.file[1].format_map(ids), call.file[2].format_map(ids).encode())},
        headers=headers | dict(call.headers),
    )


def _substitute(value: Any, ids: Mapping[str, Any]) -> Any:
    if isinstance(value, Mapping):
        return {name: _substitute(inner, ids) for name, inner in value.items()}
    return value.format_map(ids) if isinstance(value, str) else value
