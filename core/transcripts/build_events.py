"""One event from a build agent, as a line of its log or the body of an API request."""

from datetime import datetime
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
from .content import as_string
from .event_types import EventType, flattened

PASSED = ("success", "succeeded", "successful", "passed", "completed", "done", "ok")
FAILED = ("failure", "failed", "error")

Identifier = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Text = Annotated[str, BeforeValidator(lambda text: redact(text) if isinstance(text, str) else text)]


def _aliases(*names: str, default: object = "") -> Any:
    """A field that is accepted under any of these names."""
    return Field(default=default, validation_alias=AliasChoices(*names), validate_default=True)


class BuildEvent(BaseModel):
    """The fields may also stand under `payload` or `data`, and `type` may be spelt `event`."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True, frozen=True
    )

    type: EventType
    execution_id: Identifier
    task_id: Identifier | None = _aliases("taskId", "task_id", default=None)
    cwd: str = Field(
        default="", max_length=4096, description="A project's folder; required in the first event."
    )
    timestamp: datetime | None = None
    attempt: int | None = None
    success: bool | None = None
    error: Text = _aliases("error", "errorMessage", "error_message", "message")
    stack: Text = _aliases("stack", "stackTrace", "stack_trace")
    action: Text = _aliases("action", "actionType", "action_type")
    file_path: Text = _aliases("filePath", "file_path", "file", "path")
    files: list[Text] = _aliases("files", "filesChanged", "filesModified", default=[])
    content: Text = ""
    command: Text = ""
    exit_code: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        fields = flattened(value)
        if isinstance(error := fields.get("error"), dict):
            fields = {"stack": as_string(error.get("stack"))} | fields
            parts = as_string(error.get("name")), as_string(error.get("message"))
            fields["error"] = ": ".join(filter(None, parts))
        status = as_string(fields.get("status") or fields.get("outcome")).lower()
        if status in PASSED + FAILED:
            fields.setdefault("success", status in PASSED)
        return fields

    @field_validator("task_id")
    @classmethod
    def _require_task_id(cls, task_id: str | None, info: ValidationInfo) -> str | None:
        if not task_id and info.data.get("type", "").startswith("task."):
            raise ValueError("a task's event needs a taskId")
        return task_id

    def line(self) -> str:
        """The event as one line of JSON. Equal events give equal lines, whatever their aliases."""
        return self.model_dump_json(by_alias=True, exclude_defaults=True)
