"""Reading and writing the text files that people edit by hand, such as the config."""

import codecs
import os
import tempfile
from pathlib import Path

from ..domain.errors import UserError
from .snapshot import once_per_snapshot

LARGEST_FILE = 2**20
# UTF-32 first: its little-endian mark begins like UTF-16's.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@once_per_snapshot
def real_path(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, this does not raise if they form a loop."""
    return Path(os.path.realpath(path))


def decode(data: bytes, name: object) -> str:
    """Decode UTF-8, or UTF-16 or -32 as PowerShell saves it. `name` appears in errors."""
    if len(data) > LARGEST_FILE:
        raise UserError(f"{name} is larger than 1 MB. Split it, or check that it is the right one.")
    marked = (encoding for mark, encoding in BYTE_ORDER_MARKS if data.startswith(mark))
    encoding = next(marked, "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text:
        raise UserError(f"{name} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a plain file. Put one there.")
    try:
        with path.open("rb") as file:
            return decode(file.read(LARGEST_FILE + 1), path)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    """A crash leaves the old file or the new one. Only its owner can ever read a `private` file."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        temporary = Path(folder, path.name)
        temporary.touch(mode=0o600 if private else 0o666)
        temporary.write_text(text, encoding="utf-8")
        temporary.replace(path)


def copy_paste_hint(text: str) -> str:
    """Advice for text that failed to parse because of how it was pasted; otherwise "".

    Parsers report these mistakes as an unexpected character, which the user cannot see.
    """
    if text.lstrip().startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if "\xa0" in text:
        line = text.count("\n", 0, text.index("\xa0")) + 1
        return f"Line {line} has a no-break space, perhaps from a web page. Type a plain space."
    return ""
