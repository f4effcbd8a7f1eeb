"""The back end for the user's own Claude Code, reduced to one bare call to the model."""

import json
import os
from pathlib import PurePath
from typing import Any

import msgspec

from ..config.schema import ModelSettings
from . import process
from .question import (
    ASK_LESS,
    ASKED_AGAIN,
    LIMIT_REST_SECONDS,
    ModelError,
    Question,
    Reply,
    Unavailable,
    answer_in,
    quoted,
)

NAME = "Claude Code"
OVERHEAD_TOKENS = 1500
DEFAULT_MODEL = "sonnet"  # left to itself the client takes Opus, which costs more
ALSO_SENDS = ""
API_KEY = "ANTHROPIC_API_KEY"
LOGIN_VARIABLES = (
    "ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* AWS_PROFILE AWS_REGION CLOUD_ML_REGION"
)
ARGUMENTS = (
    "-p",
    "--safe-mode",  # loads no CLAUDE.md and runs no hook
    *("--tools", ""),
    "--no-session-persistence",
    "--strict-mcp-config",
    "--disable-slash-commands",
    *("--system-prompt", process.SYSTEM_PROMPT),
    *("--max-turns", "1"),  # each further try would pay for the whole question again
    *("--output-format", "json"),
)
VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@file` in someone's message would send that file
    "CLAUDE_CODE_MAX_RETRIES": "1",  # or it retries an outage for minutes
    "DISABLE_PROMPT_CACHING": "1",  # caching costs extra, and no question is asked twice
}
# The model answered, but not by the schema.
BAD_ANSWERS = ("error_max_turns", "error_max_structured_output_retries")


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None  # with reasoning


class _Result(msgspec.Struct):
    is_error: bool
    subtype: str = ""  # "success" even after an API error
    result: str | None = None
    structured_output: Any = None
    api_error: str | None = None
    api_error_status: int | None = None
    usage: _Usage | None = None

    @property
    def tokens(self) -> int:
        counts = msgspec.structs.astuple(self.usage or _Usage())
        return sum(max(0, count or 0) for count in counts)

    @property
    def is_logged_out(self) -> bool:
        says_so = (self.result or "").startswith("Not logged in")
        return self.is_error and (self.api_error == "no_credential" or says_so)


class _Login(msgspec.Struct, rename="camel"):
    logged_in: bool
    auth_method: str | None = None
    api_provider: str | None = None
    api_key_source: str | None = None
    subscription_type: str | None = None


async def ask(settings: ModelSettings, question: Question) -> Reply:
    for credentials in _credentials():
        result = await _call(settings, question, credentials)
        if not result.is_logged_out:
            break
    if not result.is_error:
        return Reply(
            result.structured_output or answer_in(result.result or "", question), result.tokens
        )
    if result.subtype in BAD_ANSWERS:
        return Reply(None, result.tokens)
    raise _error(settings, result)


async def account(settings: ModelSettings) -> str | None:
    if PurePath(settings.command).stem != "claude":
        # A wrapper might pass `auth status` on as a prompt.
        return f"the account that `{settings.command}` uses"
    for credentials in _credentials():
        if finished := await process.login_status(
            settings.command, ("auth", "status"), credentials
        ):
            try:
                login = msgspec.json.decode(finished.stdout, type=_Login)
            except (ValueError, RecursionError):
                return None
            if login.logged_in:
                return _describe(login, has_key=API_KEY in os.environ.keys() - credentials.keys())
    return None


def _credentials() -> list[dict[str, str | None]]:
    """The changes to the environment to try, in order.

    The client silently prefers an API key in the environment to the login, and bills it by the
    token. So the key is hidden, unless there is no login. A key that comes with a server of its
    own stays, because hiding it would send the login's token to that server.
    """
    if os.environ.get(API_KEY) and not os.environ.get("ANTHROPIC_BASE_URL"):
        return [{API_KEY: None}, {}]
    return [{}]


def _describe(login: _Login, *, has_key: bool) -> str:
    if login.api_provider not in (None, "firstParty"):
        return f"your {login.api_provider} account, which is billed by the token"
    if has_key and os.environ[API_KEY]:
        return f"the API key in {API_KEY}, which is billed by the token"
    if login.api_key_source or login.auth_method == "api_key":
        return "Claude Code's API key, which is billed by the token"
    if login.subscription_type:
        return f"your Claude subscription ({login.subscription_type}), within its usage limits"
    return "the account that Claude Code is logged in to"


async def _call(
    settings: ModelSettings, question: Question, credentials: dict[str, str | None]
) -> _Result:
    schema, model = json.dumps(question.schema), settings.name or DEFAULT_MODEL
    limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.reply_tokens)}
    finished = await process.run(
        settings.command,
        [*ARGUMENTS, "--json-schema", schema, "--model", model],
        variables={**VARIABLES, **limit, **credentials},
        stdin=question.prompt,
    )
    try:
        printed = msgspec.json.decode(finished.stdout)
        # With "verbose" in the user's settings it prints a list of events, and the result is last.
        return msgspec.convert(printed[-1] if isinstance(printed, list) else printed, _Result)
    except (ValueError, IndexError, RecursionError):
        message = process.failed(settings.command, finished.stderr or finished.stdout)
        # A command that ended well may have asked the model, so that call is not free.
        raise (Unavailable if finished.status else ModelError)(message) from None


def _error(settings: ModelSettings, result: _Result) -> ModelError:
    status, said, rest = result.api_error_status or 0, result.result or "", 0.0
    if result.is_logged_out:
        cause = "Claude Code is not logged in. Run `claude auth login`."
    elif status in (401, 403):
        cause = "Claude Code's login was refused. Run `claude auth login`."
    elif result.api_error == "usage_limit_reached":
        cause, rest = f"Your Claude usage limit is reached. {ASKED_AGAIN}", LIMIT_REST_SECONDS
    elif status == 404:
        cause = "Claude Code does not know the model. Correct `model.name` in the config."
    elif status == 429 or status >= 500:
        cause = f"Claude's servers are overloaded or down. {ASKED_AGAIN}"
    elif result.api_error == "connection_failed":
        cause = f"Claude Code cannot reach its servers. Check the network. {ASKED_AGAIN}"
    elif status in (400, 413):
        message = f"Claude refused the question. {ASK_LESS} {quoted(said)}"
        return ModelError(message, tokens=result.tokens)
    else:
        cause = ""
    message = f"{cause} {quoted(said)}" if cause else process.failed(settings.command, said)
    if result.tokens:
        return ModelError(message, tokens=result.tokens)
    return Unavailable(message, retry_seconds=rest)
