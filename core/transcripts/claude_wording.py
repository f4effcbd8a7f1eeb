"""Claude Code says in prose how a call ended, and who wrote a message."""

import re
from typing import Any

from ..domain.session import Action, Channel, Outcome
from .steps import ACTIONS, Result, string
from .text import between, typed, without_blocks

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b\n?")
_BY_PERSON = ("The user doesn't want to", "User rejected", "Permission for this tool use was")
_BY_RULE = re.compile(
    r"Permission (?:to \w+|for this \w+) |Claude requested permissions|PreToolUse:|Blocked: "
    r"|Hook PreToolUse|[^\n]{0,80}(?:operation blocked by hook|requires? approval)"
)
_CANCELLED = ("Sibling tool call errored", "Cancelled: ", "[Request interrupted", "Interrupted by")
_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command did not complete within",
)
_NOT_TYPED = (
    "Implement the following plan:",
    "[Request interrupted by user",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "This session is being continued from a previous",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Unknown slash command:",
    "Unknown skill:",
    "[Image: ",
    "Tool loaded.",
)
_BARE_COMMANDS = re.compile(r"/[\w:-]++(?:\s++/[\w:-]++)*+")
_AFTER_ANSWERS = re.compile(r"\. (?:You can now continue|Read the answers)[^\n]*\Z")
_SHELLS = frozenset(tool for tool, action in ACTIONS.items() if action is Action.SHELL)
_OK = Outcome.OK


def result_of(tool: str, text: str, is_error: bool | None) -> Result:
    if "<" in text:
        text = _unwrapped(text)
    if tool in _SHELLS and (reset := text.rfind("Shell cwd was reset to ", -1000)) >= 0:
        text = text[:reset]
    if is_error:
        return _error(text)
    if tool not in _SHELLS:
        return Result(_OK, text)
    return Result(Outcome.UNKNOWN, text) if text.startswith(_BACKGROUND) else Result(_OK, text, 0)


def _unwrapped(text: str) -> str:
    text = without_blocks(text, "system-reminder")
    if text.startswith("<tool_use_error>"):
        return between(text, "<tool_use_error>", "</tool_use_error>")
    if text.startswith("<persisted-output>"):
        return between(text, "):\n", "</persisted-output>").removesuffix("...\n")
    return text


def _error(text: str) -> Result:
    if status := _EXIT.match(text):
        output = text[status.end() :]
        if output.startswith("[Request interrupted"):
            return Result(Outcome.UNKNOWN, output)
        return Result(Outcome.FAILED, output, int(status[1]))
    if text.startswith(_BY_PERSON) or _BY_RULE.match(text):
        return Result(Outcome.REFUSED, text)
    return Result(Outcome.UNKNOWN if text.startswith(_CANCELLED) else Outcome.FAILED, text)


def prompt_words(text: str) -> tuple[str, Channel]:
    if text.lstrip().startswith(("<command-name>", "<command-message>")):
        return between(text, "<command-args>", "</command-args>").strip(), Channel.ARGUMENTS
    words = typed(text)
    if words.startswith(_NOT_TYPED) or _BARE_COMMANDS.fullmatch(words):
        words = ""
    return words, Channel.PROMPT


def refusal_words(refusal: str, given: dict[str, Any]) -> str:
    if not refusal.startswith(_BY_PERSON):
        return ""
    words = refusal.partition("the user said:\n")[2].partition("\n\nNote: The user's next")[0]
    # Leaving a question to talk it over sends the harness's words in the person's name.
    if "questions" in given and words.lstrip().startswith(("The user ", "User ")):
        return ""
    return words.strip()


def answer_words(text: str, given: dict[str, Any]) -> str:
    """From `"question"="answer", …`, the answers that the model had not offered, and any notes."""
    questions = {string(asked.get("question")): asked for asked in _objects(given, "questions")}
    marks = sorted((text.find(f'"{question}"='), question) for question in questions)
    text = _AFTER_ANSWERS.sub("", text)
    words = []
    for start, question in reversed(marks):
        if start >= 0:
            reply = text[start:].removeprefix(f'"{question}"=').removesuffix(", ")
            words.append(_own_words(reply, _objects(questions[question], "options")))
            text = text[:start]
    return "\n".join(filter(None, reversed(words)))


def _own_words(reply: str, options: list[dict[str, Any]]) -> str:
    reply, _, notes = reply.partition(" user notes: ")
    reply = re.split(r" selected (?:preview|markdown):", reply)[0]
    answer = reply[1:].removesuffix('"') if reply.startswith('"') else ""
    # Several choices are joined by commas, which a label can hold too.
    rest = f", {answer}, "
    for label in sorted((string(option.get("label")) for option in options), key=len, reverse=True):
        rest = rest.replace(f", {label}, ", ", ")
    own = dict.fromkeys([rest[2:-2].strip(), notes.strip()])
    return "\n".join(filter(None, own))


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = holder.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
