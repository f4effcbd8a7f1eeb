"""What a back end is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from ..domain.errors import UserError

LARGEST_REPLY = 256 * 1024  # bytes
LONGEST_DETAIL = 160  # characters of someone else's error message


@dataclass(frozen=True)
class Question:
    prompt: str  # describes the fields too, since some servers never show the model the schema
    schema: dict[str, Any]
    reply_tokens: int


@dataclass(frozen=True)
class Reply:
    data: object  # decoded JSON, not yet checked; None if there was none
    tokens: int | None  # in all, with reasoning; None if the back end did not say


class ModelError(UserError):
    """No usable answer came. The message gives the cause and the cure."""

    def __init__(self, message: str, *, tokens: int | None = None) -> None:
        super().__init__(message)
        self.tokens = tokens  # what the call cost; None if that is not known


class Unavailable(ModelError):
    """The question never reached the model, so it cost nothing and is not to blame."""

    def __init__(self, message: str, *, retry_seconds: float = 0) -> None:
        super().__init__(message, tokens=0)
        self.retry_seconds = retry_seconds


def too_large() -> ModelError:
    return ModelError(
        f"The model's reply passed {LARGEST_REPLY // 1024} KB. Check `[model]` in the config."
    )


def object_of(**fields: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema with no references and nothing optional, as the strictest servers want."""
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}
