"""A transcript's bytes as UTF-8 lines, however the file was saved."""

import codecs
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..domain.errors import UserError

MEGABYTE = 1 << 20
MAX_LINE = 64 * MEGABYTE
MAX_FILE = 2048 * MEGABYTE
BUFFER = 256 << 10
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[bytes]]:
    """The file's lines, decompressed if it is zstd.

    A line longer than `MAX_LINE` comes in pieces. An indented JSON document comes as one line.
    """
    try:
        with ExitStack() as stack:
            if not path.is_file():
                raise UserError(f"There is no transcript file at this path. Check it: {path}")
            if path.stat().st_size > MAX_FILE:
                raise _too_large(path)
            file = stack.enter_context(io.BufferedReader(io.FileIO(path), BUFFER))
            if file.peek(4).startswith(_ZSTD_MAGIC):
                yield _decompressed_lines(file, path)
            else:
                yield _lines(file, path)
    except OSError as error:
        raise UserError(
            f"{path.name} cannot be read: {error.strerror}. "
            f"Check its permissions and its disk. File: {path}"
        ) from error


def _lines(file: "io.BufferedReader[Any]", path: Path) -> Iterator[bytes]:
    head = file.peek(256)[:256]
    if head.startswith(codecs.BOM_UTF8):
        file.read(len(codecs.BOM_UTF8))
        head = head.removeprefix(codecs.BOM_UTF8)
    encoding = _wide_encoding(head)
    if _is_indented(head.decode(encoding or "utf-8", "ignore")):
        return iter([_whole_document(file, encoding, path)])
    if encoding is None:
        return iter(partial(file.readline, MAX_LINE), b"")
    text = codecs.getreader(encoding)(file, "replace")
    return _utf8_lines(iter(partial(text.read, BUFFER), ""))


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16, which PowerShell's `>` writes, or UTF-32. Without a BOM, a NUL by `{` shows it."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {b"{\0": "utf-16-le", b"\0{": "utf-16-be"}.get(head[:2])


def _is_indented(head: str) -> bool:
    first, _, rest = head.lstrip().partition("\n")
    return (first.rstrip(), rest.lstrip()[:1]) in (("{", '"'), ("[", "{"))


def _whole_document(file: IO[bytes], encoding: str | None, path: Path) -> bytes:
    data = file.read(MAX_LINE)
    if file.read(1):
        raise UserError(
            f"{path.name} is one JSON document of over {MAX_LINE // MEGABYTE} MB, "
            f"so it was not read. Move it out of the folder. File: {path}"
        )
    return (data.decode(encoding, "replace").encode() if encoding else data) + b"\n"


def _utf8_lines(chunks: Iterator[str]) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        for piece in chunk.encode().splitlines(keepends=True):
            line += piece
            if piece.endswith(b"\n") or len(line) >= MAX_LINE:
                yield bytes(line)
                line.clear()
    yield bytes(line)


def _decompressed_lines(file: IO[bytes], path: Path) -> Iterator[bytes]:
    import zstandard

    stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    size = 0
    try:
        for line in _lines(io.BufferedReader(stream, BUFFER), path):
            size += len(line)
            if size > MAX_FILE:
                raise _too_large(path)
            yield line
    except zstandard.ZstdError as error:
        raise UserError(
            f"{path.name} is a damaged zstd file ({error}). Restore or remove it. File: {path}"
        ) from error


def _too_large(path: Path) -> UserError:
    return UserError(
        f"{path.name} holds over {MAX_FILE // MEGABYTE} MB, so it was not read. "
        f"Split it between lines, or move it out of the folder. File: {path}"
    )
