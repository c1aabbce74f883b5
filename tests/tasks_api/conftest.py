import pytest

from harness import seed
from harness.api import data


class Caller:
    """The tasks API through Flask's test client, with one key. No worker runs."""

    def __init__(self, app, project_id, *permissions):
        self.client, self.prefix = app.test_client(use_cookies=False), f"/openapi/projects/{project_id}"
        self.key = seed.add_key(project_id, *filter(None, [permissions]))
        self.auth = self.client.post("/openapi/auth/project-key", json={"key": self.key}).json["data"]
        self.headers = {"Authorization": f"Bearer {self.auth['token']}", "X-CSRF-Token": self.auth["csrfToken"]}

    def __call__(self, method, path, headers=None, **options):
        return self.client.open(self.prefix + path, method=method, headers=self.headers | (headers or {}), **options)

    def send(self, workspace, content="Hello", **more):
        return data(
            self("POST", "/tasks", json={"content": content, "workspace_id": workspace, "channel": "work-group"} | more)
        )


@pytest.fixture
def caller(app, project_id):
    return lambda *permissions, project=project_id: Caller(app, project, *permissions)


@pytest.fixture
def api(caller):
    return caller()
