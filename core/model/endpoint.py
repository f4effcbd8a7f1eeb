"""The back end for any OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

import httpx
import msgspec

from ..config.schema import ModelSettings
from ..text.redact import redact
from .question import (
    LARGEST_REPLY,
    LONGEST_DETAIL,
    ModelError,
    Question,
    Reply,
    Unavailable,
    too_large,
)

OVERHEAD_TOKENS = 50
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# These may be about one question alone, which must not hold up the others.
ABOUT_THE_QUESTION = (400, 413, 500)
CURES = {
    **dict.fromkeys((401, 403), "Check `model.key` in the config."),
    **dict.fromkeys((429, 500, 502, 503, 504), "It will be asked again later."),
}


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


async def ask(settings: ModelSettings, question: Question) -> Reply:
    try:
        response, body = await _post(settings, question)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(
            f"The model's server cannot be reached ({type(error).__name__}). "
            "Start it, or correct `model.url` in the config."
        ) from None
    if response.status_code != httpx.codes.OK:
        raise _refusal(settings, response, body)
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (ValueError, IndexError, RecursionError):
        raise ModelError(
            "The model's server did not answer as an OpenAI-compatible one does. "
            "Check `model.url` in the config; it usually ends in /v1."
        ) from None
    tokens = (completion.usage and completion.usage.total_tokens) or 0
    cut_short = choice.finish_reason == "length"
    return Reply(None if cut_short else _json_in(choice.message.content or ""), tokens)


async def _post(settings: ModelSettings, question: Question) -> tuple[httpx.Response, bytes]:
    url = httpx.URL(f"{settings.url}/chat/completions")
    schema = {"name": "answer", "strict": True, "schema": question.schema}
    request = {
        "model": settings.name,
        "messages": [{"role": "user", "content": question.prompt}],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": question.reply_tokens,
        "temperature": 0,
    }
    # A packed reply could unpack to any size.
    headers = {"Accept-Encoding": "identity"}
    if settings.key:
        headers["Authorization"] = f"Bearer {settings.key}"
    # What is meant for this machine must not leave it by way of a proxy.
    client = httpx.AsyncClient(timeout=None, trust_env=url.host not in THIS_MACHINE)
    async with client, client.stream("POST", url, json=request, headers=headers) as response:
        body = b""
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise too_large()
    return response, body


def _refusal(settings: ModelSettings, response: httpx.Response, body: bytes) -> ModelError:
    said = " ".join(body.decode(errors="replace").split())
    detail = redact(said.replace(settings.key, "…") if settings.key else said)[:LONGEST_DETAIL]
    cure = CURES.get(response.status_code, "Check `model.url` and `model.name` in the config.")
    message = f"The model's server answered {response.status_code}. {cure} It said: {detail or '-'}"
    if response.status_code in ABOUT_THE_QUESTION:
        return ModelError(message)
    wait = response.headers.get("Retry-After", "")
    return Unavailable(message, retry_seconds=float(wait) if wait.isdecimal() else 0)


def _json_in(content: str) -> object:
    """A server that does not enforce the schema lets the model put a fence around it."""
    try:
        return msgspec.json.decode(content[content.find("{") : content.rfind("}") + 1])
    except (ValueError, RecursionError):
        return None
