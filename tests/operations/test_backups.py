import io
import os
import tarfile

import pytest
from sqlalchemy import select

from harness import seed, storage
from webapp.core.accounts.access import Actor
from webapp.core.admin import backups
from webapp.core.chats import channels
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake
from webapp.infra import crypto
from webapp.infra.db import database, options, store, upgrade
from webapp.infra.db.columns import Base, new_id
from webapp.infra.errors import Conflict, Invalid, NotFound
from webapp.infra.process.config import Settings

ODD_NAME = os.fsdecode(b"caf\xe9.txt")


def every_row():
    return {table.name: sorted(map(repr, store.rows(select(table)))) for table in Base.metadata.tables.values()}


@pytest.fixture
def backup(core, project_id, tmp_path):
    place = channels.group(project_id, new_id())
    intake.accept(Actor.system(project_id), place, "Grüße, 世界", source=Source.API, metadata={"a": [1, None]})
    options.put("kept", crypto.encrypt("a secret"))
    (folder := core.files / "work").mkdir(parents=True)
    (folder / "run.sh").write_text("echo hello")
    (folder / "run.sh").chmod(0o755)
    (folder / ODD_NAME).write_text("odd")
    (folder / "empty").mkdir()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.txt").write_text("not Crewhall's")
    (folder / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(folder / "pipe")
    backups.create(tmp_path / "backup")
    return tmp_path / "backup"


@pytest.mark.parametrize("destination", ["sqlite", "postgres"])
def test_a_backup_of_either_database_restores_into_either(backup, destination, postgres, redis, tmp_path):
    before = every_row()
    url = postgres.new_database() if destination == "postgres" else None
    with storage.started(restored := Settings(data=tmp_path / "restored", database_url=url, redis_url=redis.url)):
        backups.restore(backup)
        assert upgrade.is_current() and every_row() == before
        assert crypto.decrypt(options.get("kept")) == "a secret"
        assert seed.add_user("second@example.com").id == 2
    folder = restored.files / "work"
    assert (folder / "run.sh").read_text() == "echo hello" and os.access(folder / "run.sh", os.X_OK)
    assert (folder / ODD_NAME).read_text() == "odd" and (folder / "empty").is_dir()
    assert (restored.data / crypto.SECRET_FILE).stat().st_mode & 0o777 == 0o600


@pytest.mark.sqlite_only
def test_a_backup_is_private_and_follows_no_link(backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    with tarfile.open(backup) as tar:
        assert tar.getmember("files/work/link").issym()
        assert not [name for name in tar.getnames() if "private" in name]


def test_a_restore_never_overwrites(core, backup, tmp_path):
    with pytest.raises(Conflict, match="not empty"):
        backups.restore(backup)
    same_database = core.database_url or f"sqlite:///{core.data / database.SQLITE_FILE}"
    elsewhere = Settings(data=tmp_path / "new", database_url=same_database)
    with storage.started(elsewhere), pytest.raises(Conflict, match=r"The database .* is not empty"):
        backups.restore(backup)


def tar_of(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, link in entries:
            entry = tarfile.TarInfo(name)
            if link:
                entry.type, entry.linkname = tarfile.SYMTYPE, link
            tar.addfile(entry)
    return packed.getvalue()


@pytest.mark.sqlite_only
def test_a_damaged_or_foreign_file_is_refused_and_the_next_restore_works(backup, tmp_path):
    whole, bad = backup.read_bytes(), tmp_path / "bad"
    faults = [
        b"",
        b"plain text",
        whole[: len(whole) // 2],
        whole[:-8] + bytes(8),
        tar_of(("notes.txt", None)),
        tar_of(("../../../escaped", None)),
        tar_of(("files/link", str(tmp_path)), ("files/link/escaped", None)),
        tar_of(("crewhall.db", str(tmp_path / "data/crewhall.db"))),
    ]
    with storage.started(Settings(data=tmp_path / "restored")):
        for content in faults:
            bad.write_bytes(content)
            with pytest.raises(Invalid, match="Crewhall backup"):
                backups.restore(bad)
        backups.restore(backup)
        assert options.get("kept")
    assert not (tmp_path / "escaped").exists()


def test_a_wrong_folder_is_not_backed_up_as_if_it_were_an_installation(tmp_path):
    with storage.started(Settings(data=tmp_path / "typo")), pytest.raises(NotFound, match="nothing to back up"):
        backups.create(tmp_path / "backup")


@pytest.mark.sqlite_only
def test_a_tree_too_deep_to_restore_is_named_and_the_rest_is_kept(core, backup):
    core.files.joinpath(*"d" * 150).mkdir(parents=True)
    (left_out,) = backups.create(backup)
    with tarfile.open(backup) as tar:
        assert "nested too deeply" in left_out and "files/work/run.sh" in tar.getnames()
