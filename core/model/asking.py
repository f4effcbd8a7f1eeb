"""One question to whichever back end is configured, within its time limit."""

import asyncio
from pathlib import PurePath
from typing import Protocol, TypeVar

import msgspec

from ..config.schema import ModelSettings
from . import claude, codex
from .question import CHOOSE_A_MODEL, ModelError, Question, Reply

BYTES_PER_TOKEN = 3  # English has about 4; code and paths have fewer
CLIENTS = ("claude", "codex")  # the commands to look for, the preferred one first
A = TypeVar("A", bound=msgspec.Struct)


class BackEnd(Protocol):
    """What each back end's module offers."""

    NAME: str
    DEFAULT_MODEL: str  # "" if the back end chooses
    ALSO_SENDS: str  # a sentence on any text of the user's that it adds to a question
    LOGIN_VARIABLES: str  # patterns, separated by spaces, for those that a service must be given
    OVERHEAD_TOKENS: int  # what it adds to each question

    async def ask(self, settings: ModelSettings, question: Question) -> Reply: ...

    async def account(self, settings: ModelSettings) -> str | None:
        """Who pays, in words, or None if nobody is logged in. This asks no model."""


def back_end(settings: ModelSettings) -> BackEnd:
    if settings.url:
        from . import endpoint  # httpx is slow to import

        return endpoint
    # A command with any other name is taken for a wrapper around Claude Code.
    return codex if PurePath(settings.command).stem == "codex" else claude


def describe(settings: ModelSettings) -> str:
    chosen = back_end(settings)
    return f"{settings.name or chosen.DEFAULT_MODEL or 'the default one'}, through {chosen.NAME}"


def estimate(settings: ModelSettings, question: Question) -> int:
    """The tokens to set aside for a question and its longest answer."""
    text = question.prompt.encode(errors="replace") + msgspec.json.encode(question.schema)
    overhead = back_end(settings).OVERHEAD_TOKENS
    return overhead + len(text) // BYTES_PER_TOKEN + question.reply_tokens


async def ask(settings: ModelSettings, question: Question) -> Reply:
    """This keeps to no budget. `learn.budget.Asker` does, so ask through that."""
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            reply = await back_end(settings).ask(settings, question)
    except TimeoutError:
        raise ModelError(
            f"The model gave no answer in {settings.timeout_seconds:g} seconds. "
            "Raise `model.timeout_seconds` in the config, or choose a faster model."
        ) from None
    # No answer is free, so a count of zero means that the back end does not count.
    return Reply(reply.data, reply.tokens if (reply.tokens or 0) > 0 else None)


def parsed(reply: Reply, shape: type[A]) -> A:
    try:
        return msgspec.convert(reply.data, shape)
    except (ValueError, RecursionError):
        raise ModelError(
            f"The model's answer was not the JSON that it was asked for. {CHOOSE_A_MODEL}"
        ) from None
