"""One question to whichever back end is configured, within its time limit."""

import asyncio
from typing import Protocol, TypeVar

import msgspec

from ..config.schema import ModelSettings
from . import claude, endpoint
from .question import ModelError, Question, Reply

BYTES_PER_TOKEN = 3  # on the dear side
A = TypeVar("A", bound=msgspec.Struct)


class BackEnd(Protocol):
    """What each back end's module offers."""

    OVERHEAD_TOKENS: int

    async def ask(self, settings: ModelSettings, question: Question) -> Reply: ...


def _back_end(settings: ModelSettings) -> BackEnd:
    return endpoint if settings.url else claude


def estimate(settings: ModelSettings, question: Question) -> int:
    """The tokens to set aside for a question."""
    prompt = len(question.prompt.encode()) // BYTES_PER_TOKEN
    return _back_end(settings).OVERHEAD_TOKENS + prompt + question.reply_tokens


async def ask(settings: ModelSettings, question: Question) -> Reply:
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            reply = await _back_end(settings).ask(settings, question)
    except TimeoutError:
        raise ModelError(
            f"The model gave no answer in {settings.timeout_seconds:g} seconds. "
            "Raise `model.timeout_seconds` in the config, or choose a faster model."
        ) from None
    is_believable = 0 < (reply.tokens or 0) < 10**7
    return reply if is_believable else Reply(reply.data, None)


def parsed(reply: Reply, shape: type[A]) -> A:
    try:
        return msgspec.convert(reply.data, shape)
    except ValueError:
        raise ModelError(
            "The model's answer was cut short, or was not the JSON that it was asked for. "
            "If that goes on, set `model.name` to a model that can follow a JSON schema."
        ) from None
