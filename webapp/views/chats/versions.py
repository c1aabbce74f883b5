"""Editing a message, and regenerating an answer. The stream swaps the old turn for the new one."""

from flask import g, render_template, request
from pydantic import BaseModel
from werkzeug import Response

from webapp.core.accounts.access import Right
from webapp.core.providers import EffectiveModel
from webapp.core.workspaces import versions
from webapp.infra.text import texts
from webapp.views.chats.component import bp
from webapp.views.common.forms import read_form
from webapp.web.guards import needs


class Version(BaseModel):
    model: str = ""  # provider/model; a provider's name has no slash, and a model's may

    @property
    def chosen(self) -> EffectiveModel | None:
        return EffectiveModel(*self.model.partition("/")[::2]) if self.model else None


@bp.get("/chats/tasks/<task_id>/version")
@needs(Right.CHAT)
def new_version(task_id: str) -> str:
    task = versions.get_own(g.actor, task_id)
    return render_template(
        "chat/_new_version.html",
        task=task,
        is_edit="edit" in request.args,
        replaces=versions.preview(task),
        models=versions.list_models(g.actor),
    )


@bp.post("/chats/tasks/<task_id>/version")
@needs(Right.CHAT)
def replace(task_id: str) -> Response:
    content = request.form.get("content")
    versions.replace(g.actor, task_id, content and texts.normalize_newlines(content), read_form(Version).chosen)
    return Response(status=204)
