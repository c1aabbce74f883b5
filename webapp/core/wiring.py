"""Every signal's receivers, in the order in which they run.

They run inside the sender's transaction, so they only read and write rows.
"""

from webapp.core.accounts import roles
from webapp.core.agents import folders, roster
from webapp.core.builds import catalog, milestones, runs
from webapp.core.chats import cancellation, erasure, plans, tasks
from webapp.core.inbox import access_requests, inbox
from webapp.core.messengers import telegram
from webapp.core.notify import forwarding
from webapp.core.personal import deletion as personal_deletion
from webapp.core.providers import manage
from webapp.core.schedules import firing, registry
from webapp.core.search import indexing
from webapp.core.tools import whitelist
from webapp.core.usage import prices
from webapp.core.workspaces import deletion, sessions


def connect() -> None:
    manage.removing.connect(roster.require_provider_unused)
    manage.renamed.connect(prices.copy_to_new_name)
    roles.user_deleted.connect(telegram.unlink, personal_deletion.forget_user)
    deletion.deleting.connect(catalog.require_no_build)
    erasure.erasing.connect(indexing.forget, firing.forget_failures, access_requests.forget_calls)
    folders.saved.connect(
        sessions.hand_over_name,
        registry.sync_with_agent,
        cancellation.cancel_waiting_for,
        access_requests.ask_for_agent,
    )
    whitelist.entry_added.connect(access_requests.allow_matching)
    plans.proposed.connect(inbox.add_plan, milestones.planned)
    plans.answered.connect(inbox.resolve_plan)
    tasks.ended.connect(
        plans.cancel_pending, inbox.add_failure, sessions.count_turn, firing.record_end, runs.record_end
    )
    inbox.item_added.connect(forwarding.forward_inbox_item)
