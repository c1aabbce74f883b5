"""Making and finding builds, and deciding who may watch one."""

import contextlib
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, exists, func, select, update

from webapp.core.accounts import access, audit, installation, members, projects, sign_ins
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.members import Member
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.core.builds import slugs, templates
from webapp.core.builds.tables import Build, Subscription
from webapp.core.chats import channels
from webapp.core.chats.tasks import FINAL, Task
from webapp.core.usage.tables import NO_AGENT, Budget
from webapp.core.workspaces import workspaces
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra.db import paging, store
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, Forbidden, Invalid, NotFound, Unauthorized
from webapp.infra.text import names
from webapp.infra.text.i18n import _

MAX_BRIEF = 20_000
TASK_TOKENS = 10_000_000  # each step reads all the earlier ones, so the usual cap would end a run after about 30


class BuildInfo(NamedTuple):
    """A build, with what its project and its newest run say about it."""

    build: Build
    title: str
    is_public: bool
    task_status: str | None

    @property
    def status(self) -> str:
        return status_for(self.task_status)

    @property
    def path(self) -> str:
        return f"/projects/{self.build.slug}"


class Traits(NamedTuple):
    """What a run must know of its project."""

    is_public: bool = False
    build_workspace_id: str = ""  # empty unless the project is a build


_TRAITS = Query(
    lambda: (
        select(Project.is_public, func.coalesce(Build.workspace_id, ""))
        .outerjoin_from(Project, Build)
        .where(Project.id == bindparam("project_id"))
    ),
    Traits,
)


def traits_of(project_id: str) -> Traits:
    return _TRAITS.first(project_id=project_id) or Traits()


def find_home_project(user: User) -> Project | None:
    """Where the person works. Each build has a project of its own, which counts only if they have no other."""
    return store.first(members.select_last_project(user, ~exists().where(Build.project_id == Project.id)))


def is_build_workspace(project_id: str, workspace_id: str) -> bool:
    return traits_of(project_id).build_workspace_id == workspace_id


def require_no_build(workspace: Workspace) -> None:
    if is_build_workspace(workspace.project_id, workspace.id):
        raise Conflict(_("This workspace holds a build’s work. To delete it, delete the build."))


def status_for(task_status: str | None) -> str:
    if task_status is None:
        return "idle"
    return task_status if task_status in FINAL else "running"


def create(user: User, title: str, brief: str, template: str, *, public: bool, slug: str | None = None) -> BuildInfo:
    """Without a slug, one is claimed for the user."""
    with store.transaction():
        slug = slugs.claim_for(user, title) if slug is None else slugs.normalize(slug)
        slugs.require_claimed(user, slug)
        installation.require_creator(user, "builds")
        templates.get(template)
        if store.first(select(Build.slug).where(Build.slug == slug)):
            raise Conflict(
                _("This slug already has a build. Delete it, or claim another slug."),
                field="slug",
                code="project_locked",
            )
        if not brief.strip() or len(brief) > MAX_BRIEF:
            raise Invalid(_("Say what to build, in at most %(limit)s characters.", limit=MAX_BRIEF), field="brief")
        project = members.create_project(user, names.validate(title, "title"))
        actor = members.actor_for(user, project.id)
        templates.create_agents(actor, template)
        workspace = workspaces.create(actor, project.name)
        build = Build(project_id=project.id, slug=slug, template=template, brief=brief, workspace_id=workspace.id)
        store.save(build, Budget(project_id=project.id, agent_id=NO_AGENT, task_tokens=TASK_TOKENS))
        channels.ensure(build.channel)
        publish(actor, public=public, listed=False)
    return get(slug)


def publish(actor: Actor, *, public: bool, listed: bool) -> None:
    """Making a build private ends the streams of strangers, and takes it off the list."""
    actor.require(Right.MANAGE)
    with store.transaction():
        channels.lock(get_by_project(actor.project_id).build.channel.id)
        listing = get_by_project(actor.project_id)
        if public and not listing.is_public and listing.status == "running":
            # That run may use secrets and private hosts until it ends.
            raise Conflict(_("Stop the build, or wait for it to end, before you make it public."), field="visibility")
        store.execute(update(Project).where(Project.id == actor.project_id).values(is_public=public))
        store.execute(update(Build).where(Build.project_id == actor.project_id).values(listed=listed and public))
        audit.record(actor, "build.published" if public else "build.hidden", listing.build.slug)
        if not public:
            access.announce_change()


def _listings() -> Select[Build, str, bool, Any]:
    status = func.coalesce(Task.status, Build.outcome)
    columns = select(Build, Project.name, Project.is_public, status).select_from(Build).join(Project)
    return columns.outerjoin(Task, Task.id == Build.run_id).order_by(Build.created_at.desc())


def _one(condition: Any) -> BuildInfo:
    if rows := store.rows(_listings().where(condition)):
        return BuildInfo._make(rows[0])
    raise NotFound(_("There is no such build. Check the link, or ask its owner whether it was deleted."))


def get(slug: str) -> BuildInfo:
    return _one(Build.slug == slugs.normalize(slug))


def get_by_project(project_id: str) -> BuildInfo:
    return _one(Build.project_id == project_id)


def _page(condition: Any, number: int) -> paging.Page:
    found = paging.page(_listings().where(condition), number)
    rows: Any = list(map(BuildInfo._make, found.rows))
    return found._replace(rows=rows)


def page_of_listed(number: int) -> paging.Page:
    """Public builds whose owners asked for them to be listed."""
    return _page(Build.listed & Project.is_public, number)


def page_for_user(user: User, number: int) -> paging.Page:
    """The builds that the user belongs to, and the public ones that they follow."""
    joined = Project.id.in_(select(Member.project_id).where(Member.user_id == user.id))
    followed = Project.id.in_(select(Subscription.project_id).where(Subscription.user_id == user.id))
    return _page(joined | (followed & Project.is_public), number)


class Viewer(NamedTuple):
    """Someone who may see a build. A stranger has no actor, and a visitor who is not signed in has no user."""

    listing: BuildInfo
    user: User | None
    actor: Actor | None

    @property
    def build(self) -> Build:
        return self.listing.build

    def can(self, right: str) -> bool:
        return self.actor is not None and self.actor.can(right)

    def member(self) -> Actor:
        if self.actor:
            return self.actor
        if self.user is None:
            raise Unauthorized(_("Sign in first."))
        raise Forbidden(_("Only the people of this build can do that."))

    def still_allowed(self) -> bool:
        return projects.is_public(self.build.project_id) or bool(self.actor and sign_ins.still_allowed(self.actor))


def visit(slug: str, user: User | None) -> Viewer:
    listing, actor = get(slug), None
    if user:
        with contextlib.suppress(NotFound):
            actor = members.actor_for(user, listing.build.project_id)
    if not (listing.is_public or actor):
        raise Forbidden(_("This build is private. Ask its owner to invite you."), code="private_forbidden")
    return Viewer(listing, user, actor)
