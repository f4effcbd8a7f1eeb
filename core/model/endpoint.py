"""The back end for any OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec
from socksio import SOCKSError

from ..config.network import transport_for
from ..config.schema import ModelSettings
from ..domain.errors import UserError
from .question import (
    ASK_LESS,
    ASKED_AGAIN,
    LARGEST_REPLY,
    ModelError,
    Question,
    Reply,
    Unavailable,
    answer_in,
    quoted,
    too_large,
)

NAME = "the model's server"
OVERHEAD_TOKENS = 50
DEFAULT_MODEL = ALSO_SENDS = LOGIN_VARIABLES = ""
BAD_REQUEST = (400, 422)
# These may be about one question alone, which must not hold up the others.
ABOUT_THE_QUESTION = (*BAD_REQUEST, 413, 500)
CURES = {
    **dict.fromkeys((401, 403), "Check `model.key` in the config."),
    **dict.fromkeys(BAD_REQUEST, f"Check `model.name`. {ASK_LESS}"),
    413: ASK_LESS,
    **dict.fromkeys((408, 429, 500, 502, 503, 504, 529), ASKED_AGAIN),
}
# The parameters that a request can do without, and how a server names each when it refuses it.
OPTIONAL_PARAMETERS = {
    "max_tokens": rb"max_(completion_)?tokens",
    "max_completion_tokens": rb"max_(completion_)?tokens",
    "temperature": rb"temperature",
    "response_format": rb"response.format|json.schema|structured.output",
}


class _Part(msgspec.Struct):
    type: str = "text"
    text: Any = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.text) for part in self.content if "text" in part.type)
        return self.content or ""


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: Any = None  # read apart, so that an odd count does not lose a good answer


class _Details(msgspec.Struct):
    reasoning_tokens: int | None = None


class _Usage(msgspec.Struct):
    total_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _Details | None = None


async def ask(settings: ModelSettings, question: Question) -> Reply:
    schema = {"name": "answer", "strict": True, "schema": question.schema}
    request = {
        "model": settings.name,
        "messages": [
            {"role": "user", "content": question.prompt.encode(errors="replace").decode()}
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": question.reply_tokens,
        "temperature": 0,
    }
    response, body = await _post(settings, request)
    # A refusal is free, so what a server accepts is found out anew for each question.
    while response.status_code in BAD_REQUEST and _remove_refused_parameter(request, body):
        response, body = await _post(settings, request)
    if response.status_code != httpx.codes.OK:
        raise _refusal(settings, response, body)
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (ValueError, IndexError, RecursionError):
        message = (
            "The model's server did not answer as an OpenAI-compatible one does. Check "
            f"`model.url` in the config; it usually ends in /v1. {_quoted(settings, body)}"
        )
        raise (ModelError if b'"usage"' in body else Unavailable)(message) from None
    tokens = _tokens(completion.usage)
    if choice.finish_reason == "length":
        raise ModelError(
            f"The model's answer was cut short. {ASK_LESS} Or choose a model that reasons less.",
            tokens=tokens,
        )
    return Reply(answer_in(choice.message.text, question), tokens)


async def account(settings: ModelSettings) -> str | None:
    return f"whoever pays for the server at {urlsplit(settings.url or '').hostname}"


def _remove_refused_parameter(request: dict[str, Any], error: bytes) -> bool:
    """False if the error names no parameter that the request can do without."""
    for name, pattern in OPTIONAL_PARAMETERS.items():
        if name in request and re.search(pattern, error, re.IGNORECASE):
            value = request.pop(name)
            if name == "max_tokens":  # reasoning models know it by another name
                request["max_completion_tokens"] = value
            return True
    return False


async def _post(settings: ModelSettings, request: dict[str, Any]) -> tuple[httpx.Response, bytes]:
    # A compressed reply could unpack to any size.
    headers = {"Accept-Encoding": "identity"}
    if settings.key:
        headers["Authorization"] = f"Bearer {settings.key}"
    body = bytearray()
    try:
        url = httpx.URL(f"{settings.url}/chat/completions")
        client = httpx.AsyncClient(timeout=None, transport=_transport(str(url)))
        async with client, client.stream("POST", url, json=request, headers=headers) as response:
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > LARGEST_REPLY:
                    raise too_large()
    except (httpx.HTTPError, httpx.InvalidURL, SOCKSError) as error:
        if body:
            raise ModelError(f"The model's server broke off its answer. {ASKED_AGAIN}") from None
        raise Unavailable(
            f"The model's server cannot be reached ({type(error).__name__}). "
            "Start it, or correct `model.url` in the config."
        ) from None
    return response, bytes(body)


def _transport(url: str) -> httpx.AsyncHTTPTransport:
    try:
        return transport_for(url)
    except UserError as error:
        raise Unavailable(str(error)) from None


def _tokens(reported: object) -> int | None:
    try:
        usage = msgspec.convert(reported, _Usage, strict=False)
    except ValueError:
        return None
    answer = usage.completion_tokens or 0
    reasoning = (usage.completion_tokens_details or _Details()).reasoning_tokens or 0
    # Most servers count reasoning as a part of the completion. A part is never the larger.
    parts = (usage.prompt_tokens or 0) + answer + (reasoning if reasoning > answer else 0)
    return max(usage.total_tokens or 0, parts, 0) or None


def _refusal(settings: ModelSettings, response: httpx.Response, body: bytes) -> ModelError:
    status = response.status_code
    cure = CURES.get(status, "Check `model.url` and `model.name` in the config.")
    message = f"The model's server answered {status}. {cure} {_quoted(settings, body)}"
    if status in ABOUT_THE_QUESTION:
        return ModelError(message, tokens=0)
    wait = response.headers.get("Retry-After", "")
    return Unavailable(message, retry_seconds=float(wait) if wait.isdecimal() else 0)


def _quoted(settings: ModelSettings, body: bytes) -> str:
    said = body.decode(errors="replace")
    return quoted(said.replace(settings.key, "…") if settings.key else said)
