from webapp.core.accounts import audit, audit_log, keys, members, users
from webapp.core.accounts.access import Actor
from webapp.infra.db import paging


def test_paging_gives_each_entry_once_newest_first(project_id, monkeypatch):
    monkeypatch.setattr(paging, "SIZE", 3)
    actor = Actor.system(project_id)
    for count in range(1, 8):
        audit.record(actor, "key.created", str(count))
        rows, before = audit_log.page(actor, "key", None)
        while before:
            more, before = audit_log.page(actor, "key", before)
            rows = [*rows, *more]
        assert [int(entry.subject) for entry, *_ in rows] == list(range(count, 0, -1))


def test_an_owner_sees_who_did_what_in_their_project_alone(admin, admin_client, client_of, person, acting, project_id):
    owner = person("owner")
    keys.create(acting(owner), "<i>Reports</i>", ["tasks:read"])
    members.create_project(admin, "Unrelated")
    audit.record(users.actor_of(admin), "provider.added", "a provider")
    page = client_of(owner).get(f"/p/{project_id}/audit").text
    assert "&lt;i&gt;Reports" in page and f"{owner.name} ({owner.email})" in page
    assert "Unrelated" not in page and "a provider" not in page
    everything = admin_client.get("/admin/audit").text
    assert all(words in everything for words in ("Reports", "Unrelated", "a provider"))
    assert admin_client.get("/admin/audit?before=99999999999999999999").status_code == 400
