"""Results kept from one scan to the next, so that old episodes are not judged again.

A memo changes no result: without one, the judges find the same lessons, only more slowly.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self, TypeVar, TypeVarTuple, get_type_hints

from msgspec import DecodeError, msgpack

Arguments = TypeVarTuple("Arguments")
R = TypeVar("R")


def _code_version() -> bytes:
    """A hash of the packages whose results are kept, and of the shell's grammar."""
    core, version = Path(__file__).parent.parent, sha256(sys.version.encode())
    for package in ("judges", "extractors", "text", "domain", "audit", "guards", "review"):
        for file in sorted((core / package).rglob("*.py"), key=str):
            with suppress(OSError):  # such as the dangling link with which an editor locks a file
                version.update(file.read_bytes())
    if (grammar := find_spec("tree_sitter_bash")) and grammar.origin:
        version.update(b"%d" % Path(grammar.origin).stat().st_mtime)
    return version.digest()


# Taken at import, since an upgrade may replace the files while a daemon runs.
_CODE_VERSION = _code_version()


class Memo:
    def __init__(self) -> None:
        self.earlier: dict[bytes, bytes] = {}
        self.used: dict[bytes, bytes] = {}

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        """Empty if it is damaged, or if other code made it."""
        memo = cls()
        with suppress(DecodeError):
            version, results = msgpack.decode(stored, type=tuple[bytes, dict[bytes, bytes]])
            memo.earlier = results if version == _CODE_VERSION else {}
        return memo

    def encode(self) -> bytes:
        """Only the results that were asked for, so none outlives the episode that it came from."""
        return msgpack.encode((_CODE_VERSION, self.used))

    def call(self, function: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        """`function(*arguments)`, for a function whose result depends on nothing else.

        Its arguments and its annotated result must be of types that msgspec can encode.
        """
        name, decode = _described(function)
        key = sha256(msgpack.encode((name, arguments))).digest()[:16]
        if encoded := self.used.get(key) or self.earlier.get(key):
            result: R = decode(encoded)
        else:
            result = function(*arguments)
            encoded = msgpack.encode(result)
        self.used[key] = encoded
        return result


@cache
def _described(function: Callable[..., Any]) -> tuple[str, Callable[[bytes], Any]]:
    name = f"{function.__module__}.{function.__qualname__}"
    return name, msgpack.Decoder(get_type_hints(function)["return"]).decode
