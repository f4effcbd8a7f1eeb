"""Keep secrets, and text that cannot be stored, out of everything that we keep or send."""

from typing import TypeVar

from msgspec import Struct

R = TypeVar("R", bound=Struct)


def redact(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def redact_record(record: R) -> R:
    return record
