"""The kinds of event, and the payload of each. Payloads are stored as JSON, so their keys are part of the format."""

from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, NotRequired, TypedDict, TypeGuard, cast

from typing_extensions import TypeVar

from webapp.infra.text import i18n


class Payload(TypedDict, total=False):
    """The keys that any event may have."""

    thread: str  # inside a hand-off: the `ref` of the call, or the id of the plan step, that started it
    purpose: str  # of a model call whose text is not for the chat: routing or summary
    wording: Any  # where Crewhall wrote the text: the packed message, which can be translated


class Replacement(TypedDict):
    task_ids: list[str]  # the turns that were set aside
    side_effects: list[str]  # the tools with which they, or their earlier versions, changed something


class Question(Payload, total=False):
    user_id: int | None
    zone: str
    attachments: list[str]
    reply_to: str
    retry_of: str  # the task whose request this repeats
    metadata: dict[str, Any]
    profile: dict[str, Any]  # the fields of the agent's profile that differ for this task
    replaces: Replacement
    is_copy: bool  # of a turn in the sender's personal chat


class Answer(Payload):
    demo: bool
    stopped: NotRequired[bool]  # it holds what the model had written when the task was stopped


class StatusChange(Payload):
    """With a final status, the event's text is the answer, or the reason that there is none."""

    status: str


class Route(Payload):
    """The event's agent was picked to answer, and its text says why."""

    by: str  # mention, alone, coordinator or default


class ModelRequest(Payload):
    provider: str
    model: str
    attempt: int


class RequestedCall(TypedDict):
    ref: str  # unique within the task, which a provider's `call_id` may not be
    call_id: str
    name: str
    arguments: str  # JSON, as the model wrote it


class TokenCounts(TypedDict):
    input: int
    output: int
    cached: int


class ModelResponse(Payload):
    provider: str
    model: str
    calls: list[RequestedCall]
    usage: TokenCounts
    ms: int
    demo: bool
    reasoning: NotRequired[str]
    private: NotRequired[Any]  # opaque data that the provider wants back with this turn


class ToolCall(Payload, RequestedCall):
    control: bool  # one of the engine's own tools, which chats do not show


class Correction(TypedDict):
    by: str
    values: str  # JSON: the arguments that the approver changed


class ToolResponse(Payload):
    ref: str
    call_id: str
    name: str
    failed: bool
    ms: int
    control: bool
    read_only: bool
    files: NotRequired[list[str]]
    extra: NotRequired[dict[str, Any]]
    ends_turn: NotRequired[bool]
    skipped: NotRequired[bool]  # a person chose not to let it run
    correction: NotRequired[Correction]


class HandOff(Payload):
    """The event's agent is given the work that its text describes."""

    by: str
    step: NotRequired[int]  # its number, if the work is a step of the plan


class HandBack(Payload):
    """The event's agent reports on the work that it was handed."""

    of: str  # the thread in which it worked
    failed: bool
    step: NotRequired[int]


class PlanStep(TypedDict):
    id: str
    title: str
    description: str
    agent: str | None
    status: str  # a `plans.StepStatus`


class PlanSnapshot(TypedDict):
    """A plan's whole row, so that no reader of the log needs the table."""

    id: str
    project_id: str
    task_id: str
    channel_id: str
    channel_key: str
    workspace_id: str | None
    agent_id: str
    agent_name: str
    title: str
    description: str
    steps: list[PlanStep]
    call: RequestedCall | None
    corrected_arguments: NotRequired[str | None]
    revision: int
    status: str
    feedback: str | None
    decided_by: str | None
    created_at: int
    expires_at: int


class PlanChange(Payload):
    change: str  # the plan's new status, or `step`
    plan: PlanSnapshot


class Reminder(Payload):
    """The agent answered with steps still open, and the event's text tells it so."""

    steps: list[str]  # their ids


class Summary(Payload):
    through: int  # the id of the last event that it covers


class ErrorReport(Payload):
    recoverable: bool


class CommitMade(Payload):
    sha: str
    files: list[str]


class ScreenshotTaken(Payload):
    picture: str  # the screenshot's id
    cover: bool


Data = TypeVar("Data", bound=Payload, default=Payload)
Data_co = TypeVar("Data_co", bound=Payload, default=Payload, covariant=True)


class Event(NamedTuple, Generic[Data_co]):
    id: int
    task_id: str
    kind: str
    text: str
    data: Data_co
    agent_id: str | None = None
    author: str | None = None  # the agent's name, or who asked
    author_title: str | None = None

    @property
    def wording(self) -> str:
        """The text, ready for translation where Crewhall wrote it."""
        return i18n.unpack(self.data["wording"]) if "wording" in self.data else self.text


class EventKind(str, Generic[Data]):
    """The stored name of a kind. Its type parameter lets mypy check the payloads that are written and read."""

    def matches(self, event: Event) -> TypeGuard[Event[Data]]:
        return event.kind == self

    def filter(self, events: Iterable[Event]) -> list[Event[Data]]:
        return cast("list[Event[Data]]", [event for event in events if event.kind == self])


class Kind:
    QUESTION = EventKind[Question]("question")
    ANSWER = EventKind[Answer]("answer")
    STATUS = EventKind[StatusChange]("status")
    ROUTE = EventKind[Route]("route")
    LLM_REQUEST = EventKind[ModelRequest]("llm_request")
    LLM_RESPONSE = EventKind[ModelResponse]("llm_response")
    TOOL_CALL = EventKind[ToolCall]("tool_call")
    TOOL_RESPONSE = EventKind[ToolResponse]("tool_response")
    HAND_OFF = EventKind[HandOff]("hand_off")
    HAND_BACK = EventKind[HandBack]("hand_back")
    PLAN = EventKind[PlanChange]("plan")
    REMINDER = EventKind[Reminder]("reminder")
    SUMMARY = EventKind[Summary]("summary")
    PROGRESS = EventKind[Payload]("progress")  # a note for people
    ERROR = EventKind[ErrorReport]("error")
    COMMIT = EventKind[CommitMade]("commit")
    SCREENSHOT = EventKind[ScreenshotTaken]("screenshot")


ALL_KINDS = tuple(kind for kind in vars(Kind).values() if isinstance(kind, EventKind))
MESSAGES = (Kind.QUESTION, Kind.ANSWER)


RESUMED_AFTER = "resumed_after"  # in the metadata of a message that Crewhall sent for a person: what was allowed


def resumed_after(question: Event[Question]) -> list[str]:
    """A key can send any metadata, and a person none."""
    return list(question.data.get("metadata", {}).get(RESUMED_AFTER, ())) if question.data.get("user_id") else []
