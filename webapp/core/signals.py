"""Moments that other nouns act on. Receivers run inside the sender's transaction, so they only read and write rows."""

from blinker import Signal

task_ended = Signal("Sent with the task's row once its status is final, and `summary=`, which can be translated.")
plan_proposed = Signal("Sent with a plan that waits for a person.")
plan_answered = Signal("Sent with a plan that no longer waits.")
inbox_item_added = Signal("Sent with the item.")
agent_saved = Signal("Sent with the agent's row, after it was created, changed, archived or restored.")
project_deleting = Signal("Sent with the project's id, before its rows go.")
