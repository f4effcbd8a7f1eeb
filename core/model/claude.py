"""The back end for the user's own Claude Code: headless, with no tools and no saved session."""

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from ..config.locations import expand_home
from ..config.schema import TOKEN_VARIABLE, ModelSettings
from ..text.redact import redact
from ..transcripts.own_calls import FOLDER_PREFIX
from .question import LARGEST_REPLY, LONGEST_DETAIL, Question, Reply, Unavailable, too_large

OVERHEAD_TOKENS = 2000  # the client's own system prompt
HEADLESS = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence")


class _Usage(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(msgspec.Struct):
    # `subtype` says "success" even after an API error.
    is_error: bool
    result: str | None = None
    structured_output: Any = None
    usage: _Usage = msgspec.field(default_factory=_Usage)


async def ask(settings: ModelSettings, question: Question) -> Reply:
    command = [_program(settings), *HEADLESS, "--output-format", "json"]
    command += ["--json-schema", json.dumps(question.schema)]
    if settings.name:
        command += ["--model", settings.name]
    try:
        printed, complaint = await _run(command, question.prompt)
    except OSError as error:
        raise _failed(settings, error.strerror or "") from None
    try:
        result = msgspec.json.decode(printed, type=_Result)
    except (ValueError, RecursionError):
        raise _failed(settings, (complaint or printed).decode(errors="replace")) from None
    tokens = sum(msgspec.structs.astuple(result.usage))
    if result.is_error and not tokens:
        raise _failed(settings, result.result or "")
    # An error that cost tokens is the model's, such as giving up on the schema.
    return Reply(None if result.is_error else result.structured_output, tokens)


def _program(settings: ModelSettings) -> str:
    if found := shutil.which(expand_home(settings.command)):
        return str(Path(found).absolute())
    raise Unavailable(
        f"The model's command `{settings.command}` was not found. "
        "Install it, or give its full path as `model.command` in the config."
    )


def _failed(settings: ModelSettings, said: str) -> Unavailable:
    detail = redact(" ".join(said.split()))[:LONGEST_DETAIL]
    return Unavailable(
        f"The model's command failed. Check that `{settings.command}` is up to date and "
        f"logged in. It said: {detail or '-'}"
    )


async def _run(command: list[str], prompt: str) -> tuple[bytes, bytes]:
    """What it printed on stdout and on stderr."""
    with (
        tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(prompt.encode())
        stdin.seek(0)
        printed = await _output(command, folder, stdin, stderr)
        stderr.seek(0)
        return printed, stderr.read(LARGEST_REPLY)


async def _output(command: list[str], folder: str, stdin: IO[bytes], stderr: IO[bytes]) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    # Without this, `@file` in someone's message would send that file to the model.
    environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=asyncio.subprocess.PIPE,
        stderr=stderr,
        start_new_session=True,
    )
    assert process.stdout
    try:
        await process.stdout.readexactly(LARGEST_REPLY)
    except asyncio.IncompleteReadError as ended:
        await process.wait()
        return ended.partial
    finally:
        await _end(process)
    raise too_large()


async def _end(process: asyncio.subprocess.Process) -> None:
    """With its children, since the command may be a wrapper around the client."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), timeout=1)
