import pytest

from harness.api import data
from jobs.providers import mock
from jobs.providers.base import Request, ToolSpec, Turn
from webapp.core.agents import parse
from webapp.infra.db.columns import new_id


def demo_agent(project, *tools, **more):
    return project.agent(*tools, provider="mock", model="mock", **more)


def test_it_streams_word_by_word_and_says_what_it_is(monkeypatch):
    monkeypatch.setattr(mock, "WORD_SECONDS", 0)
    words = []
    reply = mock.complete(Request("mock", "", [Turn("user", "[Monday, Ada]\nHello there")]), words.append)
    assert "".join(words) == reply.text and len(words) == len(reply.text.split())
    assert "> Hello there" in reply.text and "demo model" in reply.text and "Ada" not in reply.text


@pytest.mark.parametrize(
    ("message", "tool"),
    [("Hello", "current_time"), ("Write a note about tea", "write_file"), ("Which files are here?", "list_dir")],
)
def test_it_shows_off_a_fitting_tool(project, message, tool):
    answer = project.ask(demo_agent(project, "current_time", "write_file", "list_dir").channel, message)
    assert f"`{tool}`. It answered" in answer


@pytest.mark.parametrize(("message", "zone"), [("What day is it?", "Europe/Paris"), ("Time in New York?", "New_York")])
def test_it_tells_the_time_where_it_is_asked_for(project, message, zone):
    assert f"{zone})" in project.ask(demo_agent(project, "current_time").channel, message, zone="Europe/Paris")


def test_it_remembers_and_recalls(project):
    channel, workspace = demo_agent(project, "save_memory", "recall_memory").channel, new_id()
    project.ask(channel, "Remember that I like oolong", workspace)
    assert "oolong" in project.ask(channel, "What do you remember?", workspace)


def test_it_plans_and_carries_the_plan_out(project):
    channel, workspace = demo_agent(project, "write_file", more="plan_mode: true").channel, new_id()
    task = project.send(channel, "Write a note about tea", workspace)
    (plan,) = project.plans(channel, workspace, wait=30)
    data(project.decide(plan, workspace))
    assert "`write_file`. It answered" in project.finish(task)["result_summary"]


def test_it_picks_the_agent_that_a_message_names():
    schema = {"type": "object", "properties": {"agent": {"type": "string", "enum": ["scout", "editor"]}}}
    request = Request("mock", "", [Turn("user", "Can the Editor help?")], [ToolSpec("choose_agent", "", schema)])
    assert mock.complete(request, len).calls[0].arguments == '{"agent":"editor"}'


def test_its_draft_of_an_agent_can_be_read(monkeypatch):
    monkeypatch.setattr(mock, "WORD_SECONDS", 0)
    wish = 'Watch: "prices" #daily\n---\n每天'
    draft = mock.complete(Request("mock", "Write an AGENT.md", [Turn("user", wish)]), len).text
    read = parse.parse_folder("watch-prices-daily", {"AGENT.md": draft.encode()})
    assert not read.faults and read.profile.description == " ".join(wish.split())


@pytest.mark.sqlite_only
def test_it_answers_in_the_language_of_the_message_and_says_what_it_could_do(core):
    tools = [ToolSpec("current_time", "", {})]
    assert (
        "`current_time`" in mock.complete(Request("", "", [Turn("user", "What can you do for me?")], tools), len).text
    )
    assert "Вы написали" in mock.complete(Request("", "", [Turn("user", "Привет")]), len).text


def test_in_a_build_it_writes_a_page_whatever_the_brief():
    tools = [ToolSpec("write_file", "", {"properties": {"path": {}, "content": {}}})]
    (call,) = mock.complete(Request("", "You work on the build “面包店”.", [Turn("user", "面包店")], tools), len).calls
    assert "index.html" in call.arguments
