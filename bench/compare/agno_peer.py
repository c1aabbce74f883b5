"""Agno's AgentOS with the same agent: one tool, stored sessions with their history, and no telemetry."""

import os
from datetime import UTC, datetime

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai.like import OpenAILike
from agno.os import AgentOS


async def current_time() -> str:
    """Tell the current date and time."""
    return datetime.now(UTC).isoformat()


model = OpenAILike(id="plain", base_url=os.environ["MODEL_URL"], api_key="none")
storage = SqliteDb(db_file="agno.db")  # its asynchronous SQLite store is slower on these loads
history = {"add_history_to_context": True, "num_history_runs": 20}
instructions = "You are a helpful assistant."
agent = Agent(
    id="bench", model=model, instructions=instructions, tools=[current_time], db=storage, telemetry=False, **history
)
app = AgentOS(agents=[agent], telemetry=False).get_app()
