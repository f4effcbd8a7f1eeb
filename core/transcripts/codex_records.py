"""The fields of Codex's records that we read. The rest is skipped, not decoded."""

from typing import Any

from msgspec import Raw, Struct, field


class Item(Struct, gc=False):
    type: str = ""
    content: Any = None
    command: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None


class Git(Struct, gc=False):
    branch: str | None = None


class Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    git: Git | None = None
    cwd: str = ""
    turn_id: str | None = None
    role: str = ""
    content: Raw = Raw(b"null")
    message: Any = None
    item: Item | None = None
    name: str = ""
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    user_instructions: str | None = None


class Record(Struct, gc=False):
    timestamp: str = ""  # as written, since it is a typed message's only id
    type: str = ""
    payload: Payload = field(default_factory=Payload)
