"""Decode JSON lines into typed records. A bad line or field is skipped, and the rest is kept."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from ..domain.errors import UserError
from . import lines

T = TypeVar("T")

UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)
MAX_BAD_FIELDS = 16
# How a record usually begins, for finding one in the middle of a damaged line.
_RECORD_STARTS = (b'{"parentUuid":', b'{"timestamp":')
_PADDING = re.compile(r"[\s\0\x1a\ufeff]*")


class RecordStream(Generic[T]):
    """Iterates over the records in `source`, and counts the lines it skips in `malformed`."""

    def __init__(self, source: Iterable[bytes], record_type: type[T]) -> None:
        self.malformed = 0
        self._source = iter(source)
        self._decoder = msgspec.json.Decoder(record_type)
        self._lax_decoder = msgspec.json.Decoder(record_type, strict=False)  # Takes "1" or 1.0.

    def __iter__(self) -> Iterator[T]:
        decode = self._decoder.decode
        for line in self._source:
            try:
                yield decode(line)
            except UNDECODABLE:
                yield from self._recover(line)

    def _recover(self, line: bytes) -> Iterator[T]:
        """Whatever can be saved from a line that the fast, strict decoder refused."""
        if len(line) >= lines.MAX_LINE and not line.endswith(b"\n"):
            self.malformed += 1
            next((piece for piece in self._source if piece.endswith(b"\n")), None)
            return
        values, whole = _leading_values(decode_bytes(line))
        if not values and line.endswith(b"\n"):
            # An agent that was killed mid-line appends its next record to the unfinished one.
            start = max(line.rfind(opening) for opening in _RECORD_STARTS)
            values = _leading_values(decode_bytes(line[start:]))[0] if start > 0 else []
        if len(values) == 1 and isinstance(values[0], list):  # From `--output-format json`.
            values = values[0]
        records = [_decode_leniently(value, self._lax_decoder) for value in values]
        # A line without a newline is still being written. The next scan will read it.
        if None in records or (not whole and line.endswith(b"\n")):
            self.malformed += 1
        yield from (record for record in records if record is not None)


def first_record(path: Path, record_type: type[T]) -> T:
    """A transcript's header. Blank if the file is empty or cannot be read."""
    with suppress(UserError), lines.open_lines(path) as source:
        return next(iter(RecordStream(source, record_type)), record_type())
    return record_type()


def parse_json(data: bytes | str | msgspec.Raw) -> Any:
    """The JSON value in `data`, or None if there is none."""
    try:
        return msgspec.json.decode(data)
    except UNDECODABLE:
        values, _ = _leading_values(data if isinstance(data, str) else decode_bytes(bytes(data)))
        return _decode_leniently(values[0], msgspec.json.Decoder()) if values else None


def decode_bytes(data: bytes) -> str:
    """Decode as UTF-8, reading any invalid bytes as Windows-1252."""
    return data.decode("utf-8", "signkeeper.latin")


def _read_as_latin(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("signkeeper.latin", _read_as_latin)


def _leading_values(text: str) -> tuple[list[Any], bool]:
    """The JSON values that a line starts with, and whether they make up all of it."""
    decoder = json.JSONDecoder(strict=False, parse_constant=_as_null, parse_float=_finite)
    values: list[Any] = []
    position = 0
    while (padding := _PADDING.match(text, position)) and padding.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, padding.end())
        except UNDECODABLE:
            return values, False
        values.append(value)
        if not isinstance(value, dict):
            break
    return values, True


def _as_null(_: str) -> None:
    return None


def _finite(number: str) -> float | None:
    return None if abs(value := float(number)) == float("inf") else value


def _encode(value: Any) -> bytes:
    try:
        text = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return b"null"
    # The round trip replaces lone surrogates, which neither msgspec nor SQLite accepts.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _decode_leniently(value: Any, decoder: msgspec.json.Decoder[T]) -> T | None:
    """Decode a record, dropping any field that has the wrong type."""
    for _ in range(MAX_BAD_FIELDS):
        try:
            return decoder.decode(_encode(value))
        except msgspec.ValidationError as error:
            if not _drop_field(value, str(error).partition(" - at `$")[2]):
                break
        except UNDECODABLE:
            break
    return None


def _drop_field(value: Any, path: str) -> bool:
    """Remove what a path such as `.message.content[0].id` names."""
    keys = [name or int(index) for name, index in re.findall(r"\.([\w$]+)|\[(\d+)\]", path)]
    if not keys:
        return False
    for key in keys[:-1]:
        value = value[key]
    del value[keys[-1]]
    return True
