"""The fields of Claude Code's records that we read. The rest is skipped, not decoded."""

from datetime import datetime
from typing import Any

from msgspec import Raw, Struct, field

LONG_LINE = 2000
_AFTER_ECHO = b',"sourceToolAssistantUUID":"'


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    is_error: bool | None = None
    # Most bytes of a transcript are files that were read, which need never be decoded.
    content: Raw = Raw(b"null")


class Body(Struct, gc=False):
    content: str | list[Block] = ""


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    is_meta: bool = False
    origin: Any = None
    files: Any = None
    content: Any = None


class Progress(Struct, rename="camel", gc=False):
    agent_id: str = ""
    message: "Record | str | None" = None


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: datetime | None = None
    cwd: str = ""
    session_id: str = ""
    git_branch: str | None = None
    message: Body | None = None
    data: Progress | None = None
    attachment: Attachment | None = None
    operation: str = ""
    content: Any = None
    entrypoint: str = ""
    origin: Any = None
    agent_id: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_synthetic: bool = False
    plan_content: str | None = None
    stream_id: str = field(default="", name="session_id")
    stream_parent: str | None = field(default=None, name="parent_tool_use_id")


def without_echo(line: bytes) -> bytes:
    """Cut out `toolUseResult`, which repeats a result and is half of all bytes.

    Only where the line is laid out as usual, and its end names the same parent as its start:
    otherwise the cut could swallow a second record.
    """
    if len(line) < LONG_LINE or (end := line.rfind(_AFTER_ECHO, -1000)) < 0:
        return line
    parent = line[end + len(_AFTER_ECHO) :].partition(b'"')[0]
    if not line.startswith(b'{"parentUuid":"%b"' % parent):
        return line
    start = line.find(b'Z","toolUseResult":', 0, end)
    if start < 0 or line.find(b'"tool_result"', 0, start) < 0:
        return line
    return line[: start + len(b'Z"')] + line[end:]
