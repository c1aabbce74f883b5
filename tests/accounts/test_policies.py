"""Each blueprint's policy decides who is calling, which CSRF rule holds, and what an error looks like."""

from types import SimpleNamespace

import pytest
from flask import Blueprint

from harness import seed
from webapp import app as application
from webapp.core.accounts import profile

pytestmark = pytest.mark.sqlite_only


def test_a_blueprint_without_a_policy_stops_the_start(core, monkeypatch):
    module = SimpleNamespace(bp=Blueprint("careless", __name__))
    monkeypatch.setattr(application, "modules_in", lambda _package: [module])
    with pytest.raises(TypeError, match="careless"):
        application.create_app(core)


@pytest.mark.parametrize(
    ("method", "path", "status", "sign"),
    [
        ("GET", "/api/v1/nothing", 404, '"code":404'),
        ("PATCH", "/api/v1/agents", 405, '"code":405'),
        ("GET", "/openapi/nothing", 404, '"code":404'),
        ("GET", "/openapi/projects/any/channels/stream", 401, "event: error"),
        ("GET", "/tokens/nothing", 404, '"error":"not_found"'),
        ("GET", "/tokens", 401, '"error":"unauthorized"'),
        ("POST", "/auth/login", 400, '"error":"invalid"'),
        ("GET", "/nothing", 404, "<html"),
    ],
)
def test_an_error_has_the_form_of_its_api(client, method, path, status, sign):
    response = client.open(path, method=method)
    assert (response.status_code, sign in response.text) == (status, True)


def test_the_key_apis_ignore_the_sign_in_cookie(admin, admin_client, project_id):
    profile.change_profile(admin, "Admin", "ru", None)
    refused = admin_client.get("/api/v1/agents")
    assert refused.status_code == 401 and refused.json["message"].startswith("Send a project key")
    allowed = admin_client.get("/api/v1/agents", headers={"X-API-Key": seed.add_key(project_id)})
    assert allowed.status_code == 200 and not {"Set-Cookie", "Vary"} & set(allowed.headers.keys())
