"""What Codex's tools are given and what they answer: patches, scripts and status headers."""

import re
import shlex
from typing import Any, NamedTuple

from ..domain.session import Action, Outcome
from .records import loads
from .steps import Result, exited, slashed, string
from .text import text_of

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output|Script)\b.*\n)+"
    r"Output:\n?"
)
_EXIT = re.compile(r"(?:Process exited with code|Exit code:) (-?\d{1,10})")
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_TRUNCATED = re.compile(r"\A(?:(?:Warning: truncated output|Total output lines:).*\n+)+")
_REFUSED = re.compile(r"rejected by user|reject command|\bRejected\(|^[\w ]{0,30}\brejected\b")
_FAILED = re.compile(r"[\w ]{0,40}\b(?:failed|error)\b|unable to |unsupported call", re.IGNORECASE)
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_ACTIONS = {"Add": Action.CREATE, "Update": Action.EDIT, "Delete": Action.DELETE}
_SHELLS = ("bash", "sh", "zsh", "pwsh", "powershell")
_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_TOKEN = (
    rf"\btools\.(?P<tool>\w+)\("
    rf"""|["']?\b(?P<key>\w+)["']?\s*+:\s*+(?P<value>{_STRING}|\d+)|(?P<text>{_STRING})"""
    r"""|(?P<unclosed>["'`])|//[^\n]*"""
)


class FileChange(NamedTuple):
    action: Action
    path: str
    before: str
    after: str


def result_of(output: Any) -> tuple[Result, str]:
    """The result so far, and the id of the process if it is still running."""
    text = text_of(output)
    if header := _HEADER.match(text):
        body = _TRUNCATED.sub("", text[header.end() :])
        if status := _EXIT.search(header[0]):
            return exited(int(status[1]), body), ""
        if running := _RUNNING.search(header[0]):
            return Result(Outcome.UNKNOWN, body), running[1]
        if header[0].startswith("Script"):
            return _script_result(header[0], body.lstrip("\n"))
        return Result(Outcome.OK, body), ""
    return _structured(text) or (_from_prose(text), "")


def _script_result(header: str, body: str) -> tuple[Result, str]:
    if header.startswith("Script failed"):
        body = body.removeprefix("Script error:\n")
        return Result(Outcome.REFUSED if _REFUSED.search(body[:300]) else Outcome.FAILED, body), ""
    if not header.startswith("Script completed"):
        return Result(Outcome.UNKNOWN, body), ""
    # A script that prints only the output has lost the status, as a pipe would.
    return _structured(body) or (Result(Outcome.OK, body), "")


def _structured(text: str) -> tuple[Result, str] | None:
    value = loads(text) if text.startswith("{") else None
    if not isinstance(value, dict) or not isinstance(output := value.get("output"), str):
        return None
    status = value["metadata"] if isinstance(value.get("metadata"), dict) else value
    if type(code := status.get("exit_code")) is int and abs(code) < 1 << 32:
        return exited(code, output), ""
    if "session_id" in status:
        return Result(Outcome.UNKNOWN, output), str(status["session_id"])
    return None


def _from_prose(text: str) -> Result:
    if text.startswith("aborted"):
        return Result(Outcome.UNKNOWN, text)
    if _REFUSED.search(text[:300].partition("\n")[0]):
        return Result(Outcome.REFUSED, text)
    return Result(Outcome.FAILED if _FAILED.match(text) else Outcome.OK, text)


def command_of(given: dict[str, Any]) -> str:
    command = given.get("cmd") or given.get("command")
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    program = slashed(words[0]).rpartition("/")[2].removesuffix(".exe") if words else ""
    if program in _SHELLS and len(words) > 2 and words[-2] in ("-c", "-lc", "-Command"):
        return words[-1]
    return shlex.join(words)


def file_changes(patch: str) -> list[FileChange]:
    _, *parts = _PATCHED.split(patch)
    return [
        FileChange(_PATCH_ACTIONS[verb], slashed(path.strip()), _side(body, "-"), _side(body, "+"))
        for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _side(hunks: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunks.split("\n") if line.startswith((sign, " ")))


def script_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """The tools that a piece of JavaScript calls, with those arguments that are literals."""
    calls: list[tuple[str, dict[str, Any]]] = []
    patch = ""
    for token in re.finditer(_SCRIPT_TOKEN, script, re.DOTALL):
        if token["unclosed"]:
            break
        if token["tool"]:
            calls.append((token["tool"], {}))
        elif token["key"] and calls:
            calls[-1][1].setdefault(token["key"], _literal(token["value"]))
        elif token["text"] and "*** Begin Patch" in token["text"]:
            patch = _literal(token["text"])
    return [(tool, {"input": patch} if tool == "apply_patch" else given) for tool, given in calls]


def _literal(source: str) -> str:
    if source.isdigit():
        return source
    as_json = re.sub(r'\\(.)|"', _json_escape, source[1:-1], flags=re.DOTALL)
    return string(loads(f'"{as_json}"'))


def _json_escape(found: re.Match[str]) -> str:
    character = found[1] or '"'
    return f"\\{character}" if character in '"\\bfnrtu' else character
