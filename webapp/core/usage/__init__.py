"""What model calls used and cost, and the limits on it."""

from webapp.core.usage.ledger import Total, of_task, record, spent
from webapp.core.usage.limits import check

__all__ = ["Total", "check", "of_task", "record", "spent"]
