"""Shell commands that try a new key out, using only what the key may do. They need curl and sed."""

import shlex
import uuid

from webapp.core.accounts import installation
from webapp.core.accounts.access import Right

_JSON = "-H 'Content-Type: application/json'"
_BEARER = '-H "Authorization: Bearer $TOKEN"'
_READABLE = {Right.READ_AGENTS: "agents", Right.READ_SYSTEM: "providers"}


def curl(project_id: str, secret: str, rights: list[str]) -> str:
    lines = [f"URL={shlex.quote(installation.public_url())}", f"KEY={secret}"]
    tasks = f"$URL/openapi/projects/{project_id}/tasks"
    exchange = f'curl -fsS "$URL/openapi/auth/project-key" {_JSON} -d "{{\\"key\\": \\"$KEY\\"}}"'
    sign_in = [f"AUTH=$({exchange})", _field("TOKEN", "AUTH", "token")]
    if Right.WRITE in rights:
        workspace = uuid.uuid5(uuid.UUID(project_id), "example")
        body = f'{{"content": "Hello!", "channel": "work-group", "workspace_id": "{workspace}"}}'
        send = f'curl -fsS "{tasks}" {_BEARER} -H "X-CSRF-Token: $CSRF" {_JSON} \\\n  -d \'{body}\''
        lines += [*sign_in, _field("CSRF", "AUTH", "csrfToken")]
        if Right.READ in rights:
            lines += [f"TASK=$({send})", _field("ID", "TASK", "task_id"), f'curl -sS "{tasks}/$ID?wait=60" {_BEARER}']
        else:
            lines.append(send)
    elif Right.READ in rights:
        lines += [*sign_in, f'curl -sS "{tasks}" {_BEARER}']
    elif noun := next((noun for right, noun in _READABLE.items() if right in rights), None):
        lines.append(f'curl -sS "$URL/api/v1/{noun}" -H "Authorization: Bearer $KEY"')
    else:
        lines.append(exchange)
    return "\n".join(lines)


def _field(variable: str, answer: str, name: str) -> str:
    return f"""{variable}=$(printf %s "${answer}" | sed -n 's/.*"{name}":"\\([^"]*\\)".*/\\1/p')"""
