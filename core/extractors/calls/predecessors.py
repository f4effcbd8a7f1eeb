"""The first release's notes as episodes, so that evidence whose transcripts are gone still counts.

Those notes held a diagnosis in place of the calls. Each becomes the shortest failed call, and the
shortest retry, that would have had that diagnosis.
"""

from collections.abc import Iterator
from typing import Any

from ..contract import Migration
from .gather import WRONG_TABS

Json = dict[str, Any]

# Notes of two of the three extractors may be on one call, and must not be taken for copies.
_PATH_SLOTS, _TOOL_SLOTS = 100, 200
# How the culprit of a quirk stood in its command, where not simply after the head.
_QUIRKS = {
    "backticks": '{head} "{culprit}`"',
    "path": "{head}; {culprit}",
    "merge": "{head} --delete-branch",
    "rewritten": "{head}",
}


def _episode(note: Json, kind: str, slots: int = 0, **fields: object) -> Json:
    if kind == "failed":
        fields["by_subagent"] = note.get("delegated", False)
    stamp = {name: note[name] for name in ("ref", "session", "at")}
    return {"type": kind, "slot": note.get("slot", 0) + slots, **stamp, **fields}


def _from_commands(note: Json) -> Iterator[Json]:
    if forms := [form for form in note.get("worked", "").splitlines() if form[0] != "@"]:
        yield _episode(note, "success", forms=forms)
    if not (failure := note.get("failure")):
        return
    fault, error, fix = failure["fault"], failure["error"], failure.get("fix")
    if fault == "ignored":
        error += f"\n{failure['culprit']}"
    elif fault == "option" and "detail" in failure:
        error += f"\nUsage: {failure['detail']}"
    text = _failed_command(failure, fix or {})
    yield _episode(
        note,
        "failed",
        text=text,
        error=error,
        outcome="refused" if fault in ("denied", "blocked") else "failed",
        later=_retries(text, failure["head"], fix) if fix else [],
    )


def _failed_command(failure: Json, fix: Json) -> str:
    fault, head, form = failure["fault"], failure["head"], failure.get("form", "")
    culprit, detail = failure.get("culprit", ""), failure.get("detail", "")
    if fault == "quirk":
        if detail == "glob":
            culprit = failure["error"].rpartition(": ")[2]
        return _QUIRKS.get(detail, "{head} {culprit}").format(head=head, culprit=culprit)
    if fault == "name":
        return " ".join(filter(None, (head, detail, culprit)))
    text = form or head
    extra = culprit if fault in ("option", "subcommand") else failure.get("target", "")
    if fix.get("remedy") == "value":
        extra = fix.get("old", "")
    return text if extra in text else f"{text} {extra}"


def _retries(text: str, head: str, fix: Json) -> list[Json]:
    old, new, form = fix.get("old", ""), fix.get("new", ""), fix.get("form", "")
    steps = []
    match fix["remedy"]:
        case "sandbox":
            return [{"text": text, "unsandboxed": True}]
        case "launcher" if text.startswith(old):
            retry = f"{new} {text.removeprefix(old).strip()}".strip()
        case "variable":
            retry = f"{new} {text}"
        case "folder":
            retry = f"cd {new} && {text}"
        case "step":
            steps, retry = [{"text": new}], text
        case "arguments":
            retry = " ".join([*(word for word in text.split() if word not in old.split()), new])
        case "value" if old and new:
            retry = text.replace(old, new)
        case _:
            retry = form or head
    return [*steps, {"text": f"cd {fix['folder']} && {retry}" if "folder" in fix else retry}]


def _from_paths(note: Json) -> Iterator[Json]:
    if present := note.get("present"):
        yield _episode(note, "success", _PATH_SLOTS, paths=present)
    elif path := note.get("wrong"):
        later = [{"tool": "Read", "text": note["right"]}] if "right" in note else []
        read = {"tool": "Read", "action": "read", "text": path, "error": note["quote"]}
        yield _episode(note, "failed", _PATH_SLOTS, **read, later=later)


def _from_tools(note: Json) -> Iterator[Json]:
    if worked := note.get("worked"):
        yield _episode(note, "success", _TOOL_SLOTS, forms=worked)
        return
    tool, cure = note["tool"], (note.get("cures") or [{}])[0]
    how, argument, old, new = (cure.get(name, "") for name in ("how", "argument", "old", "new"))
    call: Json = {"action": "other", "text": "", "error": note["quote"]}
    if how == "indent":
        call.update(action="edit", error=WRONG_TABS)
    elif how in ("qualify", "value", "absent", "shell") and argument:
        call["text"] = f"{argument}={old}"
    if how in ("qualify", "value"):
        call["later"] = [{"tool": tool, "text": f"{argument}={new}"}]
    elif how == "shell":
        call["later"] = [{"text": new}]
    yield _episode(note, "failed", _TOOL_SLOTS, tool=tool, **call)


PREDECESSORS: dict[str, Migration] = {
    "commands": _from_commands,
    "paths": _from_paths,
    "tools": _from_tools,
}
