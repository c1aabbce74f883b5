"""The start of a document as text, for the chat's previews."""

from jobs.documents import isolation
from jobs.registry import job
from webapp.core import files
from webapp.core.files.scopes import Scope

LENGTH = 20_000


@job("read_document")
def read_document(project_id: str, scope_name: str, path: str) -> str:
    content = files.read(Scope(project_id, scope_name), path)
    return isolation.document_text(project_id, content, files.suffix_of(path), None)[:LENGTH]
