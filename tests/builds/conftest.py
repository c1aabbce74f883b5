import functools

import pytest

from harness.builds import RemoteBuild
from webapp.core import files
from webapp.core.builds import history
from webapp.core.files.scopes import Scope
from webapp.infra.db.columns import new_id


class Folder:
    """A working folder with a repository beside it."""

    def __init__(self):
        self.project_id, self.head = new_id(), None
        self.scope = Scope.workspace(self.project_id, new_id())

    def commit(self, contents=None):
        for path, content in (contents or {}).items():
            files.write(self.scope, path, content.encode() if isinstance(content, str) else content)
        self.snapshot = history.take_snapshot(self.scope)
        self.head = history.commit(self.project_id, self.head, self.snapshot.tree, "Change files", "site-builder")
        return history.tree_of(self.project_id, self.head)


@pytest.fixture
def folder(core):
    return Folder()


@pytest.fixture(scope="session")
def owner(hall):
    return hall.sign_in()


@pytest.fixture
def new_build(hall, owner):
    return functools.partial(RemoteBuild, hall, owner)
