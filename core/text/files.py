"""Reading and replacing files that people edit, and saying what is wrong with them."""

import codecs
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..domain.errors import UserError

LARGEST_FILE = 2**20
# UTF-32 first: its little-endian mark begins like UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes, name: object) -> str:
    """Text as an editor or PowerShell saved it, with plain line ends."""
    if len(data) > LARGEST_FILE:
        raise UserError(f"{name} is larger than 1 MB. Split it, or check that it is the right one.")
    encoding = next((encoding for mark, encoding in MARKS if data.startswith(mark)), "utf-8-sig")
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


def write_whole(path: Path, text: str, *, private: bool = False) -> None:
    """Whole or not at all. Others can never read a private file, not even for a moment."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600 if private else 0o666)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def pasting_slip(text: str) -> str:
    """For text that would not parse: a cause that no parser names, with its cure, or ""."""
    if text.lstrip().startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if "\xa0" in text:
        line = text.count("\n", 0, text.index("\xa0")) + 1
        return f"Line {line} has a no-break space, as a web page gives. Type a plain one there."
    return ""


def field_name(location: Iterable[int | str]) -> str:
    """pydantic's ("rules", 0, "fix") as a person would write it: rules[1].fix."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")
