"""One event of a build agent, in any of the usual spellings: a line of its log, or a request."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from ..text.redact import redact
from .steps import string

PASSED = ("success", "succeeded", "successful", "passed", "completed", "done", "ok")
FAILED = ("failure", "failed", "error")

Identifier = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Text = Annotated[str, BeforeValidator(lambda text: redact(text) if isinstance(text, str) else text)]


class EventType(StrEnum):
    TASK_FAILED = "task.failed"
    TASK_RETRIED = "task.retried"
    TASK_COMPLETED = "task.completed"
    EXECUTION_COMPLETED = "execution.completed"


def _spelt(*names: str, default: object = "") -> Any:
    return Field(default=default, validation_alias=AliasChoices(*names), validate_default=True)


class BuildEvent(BaseModel):
    """The fields may also stand under `payload` or `data`, and `type` may be spelt `event`."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True, frozen=True
    )

    type: EventType
    execution_id: Identifier
    task_id: Identifier | None = _spelt("taskId", "task_id", default=None)
    cwd: str = Field(
        default="", max_length=4096, description="A project's folder; required in the first event."
    )
    timestamp: datetime | None = None
    attempt: int | None = None
    success: bool | None = None
    error: Text = _spelt("error", "errorMessage", "error_message", "message")
    stack: Text = _spelt("stack", "stackTrace", "stack_trace")
    action: Text = _spelt("action", "actionType", "action_type")
    file_path: Text = _spelt("filePath", "file_path", "file", "path")
    files: list[Text] = _spelt("files", "filesChanged", "filesModified", default=[])
    content: Text = ""
    command: Text = ""
    exit_code: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _plain(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = flattened(given)
        if isinstance(error := fields.get("error"), dict):
            fields = {"stack": string(error.get("stack"))} | fields
            parts = string(error.get("name")), string(error.get("message"))
            fields["error"] = ": ".join(filter(None, parts))
        status = string(fields.get("status") or fields.get("outcome")).lower()
        if status in PASSED + FAILED:
            fields.setdefault("success", status in PASSED)
        return fields

    @field_validator("task_id")
    @classmethod
    def _has_task(cls, task_id: str | None, seen: ValidationInfo) -> str | None:
        if not task_id and seen.data.get("type", "").startswith("task."):
            raise ValueError("a task's event needs a taskId")
        return task_id

    def line(self) -> str:
        """The same for two events that say the same, however each was spelt."""
        return self.model_dump_json(by_alias=True, exclude_defaults=True)


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    fields = dict(record)
    for envelope in ("data", "payload"):
        if isinstance(inner := record.get(envelope), dict):
            fields |= inner
    # A payload may have a `type` of its own, such as the task's.
    names = [record.get("type"), record.get("event"), fields.get("type"), fields.get("event")]
    known = [name for name in names if name in list(EventType)]
    fields["type"] = next(filter(None, known + names), None)
    return {name: value for name, value in fields.items() if value is not None}
