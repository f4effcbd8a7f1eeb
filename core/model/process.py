"""Running an agent's command once, in an empty folder, and leaving no process behind."""

import asyncio
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..config.locations import expand_home
from ..config.schema import TOKEN_VARIABLE
from ..transcripts.own_calls import FOLDER_PREFIX
from .question import LARGEST_REPLY, ModelError, Unavailable, quoted, too_large

LOGIN_SECONDS = 15  # the longest wait for a client to say who is logged in
SYSTEM_PROMPT = "Answer the user's question at once, in the structured format that is required."


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str


async def run(
    command: str,
    arguments: Sequence[str],
    *,
    variables: Mapping[str, str | None],
    stdin: str = "",
    files: Mapping[str, str] | None = None,
) -> Finished:
    """`variables` change the environment, and None removes one. `files` are put in its folder."""
    program = shutil.which(expand_home(command))
    if not program:
        raise Unavailable(
            f"The model's command `{command}` was not found. "
            "Install it, or give its full path as `model.command` in the config."
        )
    merged = {**os.environ, **variables, TOKEN_VARIABLE: None}
    environment = {name: value for name, value in merged.items() if value is not None}
    try:
        with (
            tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as source,
            tempfile.TemporaryFile() as errors,
        ):
            for name, text in (files or {}).items():
                Path(folder, name).write_text(text, encoding="utf-8")
            source.write(stdin.encode(errors="replace"))
            source.seek(0)
            words = [str(Path(program).absolute()), *arguments]
            status, stdout = await _wait_for(words, folder, environment, source, errors)
            errors.seek(0)
            stderr = errors.read(LARGEST_REPLY)
    except OSError as error:
        raise Unavailable(
            f"The model's command `{command}` could not be run: {error.strerror}. "
            "Put that right, or correct `model.command` in the config."
        ) from None
    return Finished(status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))


async def login_status(
    command: str, arguments: Sequence[str], variables: Mapping[str, str | None]
) -> Finished | None:
    """Run a client's status command. None if it is missing, fails or hangs."""
    with suppress(ModelError, TimeoutError):
        async with asyncio.timeout(LOGIN_SECONDS):
            finished = await run(command, arguments, variables=variables)
        if finished.status == 0:
            return finished
    return None


def failed(command: str, error_text: str) -> str:
    """The message for an error that has no cure of its own."""
    return (
        f"The model's command failed. Check that `{command}` is up to date and logged in. "
        + quoted(error_text)
    )


async def _wait_for(
    words: list[str], folder: str, environment: dict[str, str], stdin: IO[bytes], stderr: IO[bytes]
) -> tuple[int, bytes]:
    process = await asyncio.create_subprocess_exec(
        *words,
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
        return await process.wait(), ended.partial
    finally:
        await _kill(process)
    raise too_large()


async def _kill(process: asyncio.subprocess.Process) -> None:
    """With its children, since the command may be a wrapper around the client."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), timeout=1)
