"""Requests made from the OpenAPI document, valid and not. For a long run: EXAMPLES=500 bin/test -k schemathesis"""

import os

import hypothesis
import pytest
from hypothesis import strategies

from harness import seed
from harness.api import data
from webapp.core.accounts import keys
from webapp.core.chats import channels
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake
from webapp.infra.db.columns import new_id

EXAMPLES = int(os.environ.get("EXAMPLES", 5))


@pytest.mark.timeout(180 + EXAMPLES * 5)
def test_no_request_gets_a_500_and_every_answer_fits_the_document(app, client, project_id):
    import schemathesis
    from schemathesis.specs.openapi.checks import response_schema_conformance

    key, workspace = seed.add_key(project_id), new_id()
    auth = data(client.post("/openapi/auth/project-key", json={"key": key}))
    headers = {"Authorization": f"Bearer {auth['token']}", "X-CSRF-Token": auth["csrfToken"]}
    task = intake.accept(keys.authenticate(key), channels.group(project_id, workspace), "Hello", source=Source.API)
    real = {"workspace_id": workspace, "task_id": task.id, "channel": "work-group"}
    operations = [found.ok() for found in schemathesis.openapi.from_wsgi("/openapi.json", app).get_all_operations()]
    statuses = set()

    def attempt(case, with_real_ids):
        for values in (case.path_parameters, case.query, case.body):
            if isinstance(values, dict):
                # Made-up ids end at a 404, before most of the code. A wait would only be sat out.
                fixed = {"project_id": project_id, "wait": 0} | (real if with_real_ids else {})
                values.update({name: value for name, value in fixed.items() if name in values})
        response = case.call(headers=headers)
        statuses.add(response.status_code)
        case.validate_response(response, checks=[schemathesis.checks.not_a_server_error, response_schema_conformance])

    quick = hypothesis.settings(
        max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    for operation in operations:
        if not operation.path.endswith("/stream"):  # which never ends
            cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
            quick(hypothesis.given(strategies.one_of(cases), strategies.booleans())(attempt))()
    assert {200, 400, 404} <= statuses
