"""The back end for the user's own Codex, with as much of the agent switched off as it allows.

It still sends `$CODEX_HOME/AGENTS.md`, and takes no limit on the length of its answer.
"""

import json
import re
from contextlib import suppress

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

NAME = "Codex"
OVERHEAD_TOKENS = 5000
DEFAULT_MODEL = ""
ALSO_SENDS = "Codex adds your own AGENTS.md from its home folder, as it is."
LOGIN_VARIABLES = "CODEX_API_KEY OPENAI_API_KEY OPENAI_BASE_URL"
SCHEMA_FILE, INSTRUCTIONS_FILE = "schema.json", "instructions.md"
FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "multi_agent", "apps", "plugins"),
    *("view_image", "goals", "image_generation", "sleep_tool"),
)
SETTINGS = (
    "project_doc_max_bytes=0",
    f'model_instructions_file="{INSTRUCTIONS_FILE}"',
    'web_search="disabled"',
    'approval_policy="never"',
    "agents.enabled=false",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    # Not `--disable`, which fails on a feature that this version does not know.
    *(f"features.{feature}=false" for feature in FEATURES),
)
ARGUMENTS = (
    *("exec", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"),
    *("-s", "read-only"),  # a tool that can edit files remains
    *("--json", "--output-schema", SCHEMA_FILE),
    *(word for setting in SETTINGS for word in ("-c", setting)),
)
# Hidden, so that the account that pays is the one that `codex login status` names.
VARIABLES = {"CODEX_API_KEY": None, "OPENAI_API_KEY": None}
# Codex gives an error only as text. These mean that the model did no work.
CAUSES = {
    r"\b40[13]\b": "Codex is not logged in, or its login was refused. Run `codex login`.",
    r"\b404\b|model.*not (supported|exist|found)": (
        "Codex does not know the model. Correct `model.name` in the config."
    ),
    r"\b(429|5\d\d)\b|high demand|at capacity|error sending request|connection": (
        f"Codex's servers are overloaded or out of reach. {ASKED_AGAIN}"
    ),
}


class _Item(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Usage(msgspec.Struct):
    input_tokens: int = 0  # with cached ones
    output_tokens: int = 0  # with reasoning


class _Error(msgspec.Struct):
    message: str = ""


class _Event(msgspec.Struct):
    type: str
    item: _Item | None = None
    usage: _Usage | None = None
    error: _Error | None = None


async def ask(settings: ModelSettings, question: Question) -> Reply:
    finished = await process.run(
        settings.command,
        [*ARGUMENTS, *(("--model", settings.name) if settings.name else ()), "-"],
        variables=VARIABLES,
        stdin=question.prompt,
        files={SCHEMA_FILE: json.dumps(question.schema), INSTRUCTIONS_FILE: process.SYSTEM_PROMPT},
    )
    answer = ""
    for event in _events(finished.stdout):
        if event.type == "item.completed" and event.item and event.item.type == "agent_message":
            answer = event.item.text
        elif event.type == "turn.failed":
            raise _error(settings, event.error.message if event.error else "")
        elif event.type == "turn.completed":
            usage = event.usage or _Usage()
            return Reply(answer_in(answer, question), usage.input_tokens + usage.output_tokens)
    message = process.failed(settings.command, finished.stderr or finished.stdout)
    # If it printed anything or ended well, it may have asked the model, so that call is not free.
    raise (Unavailable if finished.status and not finished.stdout else ModelError)(message)


async def account(settings: ModelSettings) -> str | None:
    finished = await process.login_status(settings.command, ("login", "status"), VARIABLES)
    if not finished:
        return None
    # Its words are not repeated, since they can hold a part of the key.
    said = finished.stdout + finished.stderr
    if "ChatGPT" in said:
        return "your ChatGPT plan, within its usage limits"
    if "API key" in said:
        return "Codex's API key, which is billed by the token"
    return "the account that Codex is logged in to"


def _events(stdout: str) -> list[_Event]:
    events = []
    for line in stdout.split("\n"):  # `splitlines` would also split at U+2028 inside a string
        with suppress(ValueError, RecursionError):
            events.append(msgspec.json.decode(line, type=_Event))
    return events


def _error(settings: ModelSettings, said: str) -> ModelError:
    if "usage limit" in said:
        message = f"Your Codex usage limit is reached. {ASKED_AGAIN} {quoted(said)}"
        return Unavailable(message, retry_seconds=LIMIT_REST_SECONDS)
    if "context window" in said:
        return ModelError(f"The question is too long. {ASK_LESS} {quoted(said)}", tokens=0)
    for pattern, cause in CAUSES.items():
        if re.search(pattern, said[:1000], re.IGNORECASE):
            return Unavailable(f"{cause} {quoted(said)}")
    return ModelError(process.failed(settings.command, said))
