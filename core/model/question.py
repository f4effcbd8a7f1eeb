"""What a back end is given, what it gives back, and how it fails."""

import json
from dataclasses import dataclass
from typing import Any

import msgspec

from ..domain.errors import UserError
from ..text.redact import redact

LARGEST_REPLY_MB = 4
LARGEST_REPLY = LARGEST_REPLY_MB * 2**20  # bytes
LONGEST_DETAIL = 160  # characters of someone else's error message
MOST_BRACES_TRIED = 200  # or a reply made of braces would take minutes to search
LIMIT_REST_SECONDS = 1800.0  # at a usage limit; the clients give its end only in words

ASKED_AGAIN = "It will be asked again later."
CHOOSE_A_MODEL = "If that goes on, set `model.name` to a model that can follow a JSON schema."
ASK_LESS = "If that goes on, lower `model.tokens_per_call` in the config."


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
        f"The model's reply passed {LARGEST_REPLY_MB} MB. Check `[model]` in the config."
    )


def quoted(error_text: str) -> str:
    """Another program's error, as the last sentence of ours: short, and without secrets."""
    start = " ".join(error_text[: 20 * LONGEST_DETAIL].split())
    printable = "".join(filter(str.isprintable, start))
    return f"It said: {redact(printable)[:LONGEST_DETAIL] or '-'}"


def object_of(**fields: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema with no references and nothing optional, as the strictest servers want."""
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def answer_in(text: str, question: Question) -> object:
    """The last JSON object in the text that has a field of the schema, or None.

    Where the schema is not enforced, models put reasoning, prose or a code fence around it.
    """
    before, closed, after = text.partition("</think>")
    # Some chat templates write the opening tag themselves, so it may be missing.
    if closed and not before.lstrip().startswith(("{", "```")):
        text = after
    elif text.lstrip().startswith("<think>"):
        return None  # it never finished thinking, and a draft is not an answer
    answer, end = None, 0
    for _ in range(MOST_BRACES_TRIED):
        if (start := text.find("{", end)) < 0:
            break
        try:
            _, end = json.JSONDecoder().raw_decode(text, start)
            # Decoded again, because `json` accepts NaN and text that is not valid Unicode.
            found = msgspec.json.decode(text[start:end])
        except (ValueError, RecursionError):
            end = start + 1
            continue
        if found.keys() & question.schema["properties"].keys():
            answer = found
    return answer
