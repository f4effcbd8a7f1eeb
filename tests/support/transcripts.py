"""Write the steps of `sessions.py` to disk, as each agent would have recorded them.

Steps are stamped a second apart from `at`, and `ROOT` becomes `cwd`. A step's ref in the file
is made from the session's id and its place, so the same steps can serve several sessions, and
writing a session again with more steps is the same session, grown.
"""

import json
import os
import re
from datetime import UTC, timedelta
from hashlib import sha256
from pathlib import Path

import msgspec

from signkeeper.core.domain.session import Action, Call, Message, Outcome
from tests.support.sessions import ROOT

REFUSAL = "The user doesn't want to proceed with this tool use."


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")
    return path


def records_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_claude(session_id, cwd, steps, *, at, branch="main", instructions=None, folder=None):
    def record(kind, uuid, when, place=cwd, **fields):
        envelope = {"sessionId": session_id, "cwd": str(place), "gitBranch": branch}
        return {"type": kind, "uuid": uuid, "timestamp": iso(when), **envelope, **fields}

    records = [record("system", f"{session_id}-start", at)]
    if instructions is not None:
        files = [{"path": f"{cwd}/CLAUDE.md", "content": instructions}]
        attachment = {"type": "instructions", "files": files}
        records.append(record("attachment", f"{session_id}-memory", at, attachment=attachment))
    for step in placed(session_id, cwd, steps, at):
        if isinstance(step, Message):
            records.append(record("user", step.ref, step.at, message={"content": step.text}))
            continue
        use = {"type": "tool_use", "id": step.ref, "name": step.tool, "input": _input(step)}
        if step.unsandboxed:
            use["input"]["dangerouslyDisableSandbox"] = True
        records.append(
            record("assistant", f"{step.ref}-use", step.at, step.cwd, message={"content": [use]})
        )
        if step.outcome is not Outcome.UNKNOWN:
            message = {"content": [_claude_result(step)]}
            records.append(record("user", f"{step.ref}-result", step.at, step.cwd, message=message))
    slug = re.sub(r"\W|_", "-", str(cwd))
    folder = folder or Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", slug)
    return write_lines(Path(folder, f"{session_id}.jsonl"), records)


def write_codex(session_id, cwd, steps, *, at, branch="main", instructions=None, folder=None):
    """A typed message's ref is its time, so give each session an `at` of its own."""

    def record(kind, when, **payload):
        return {"timestamp": iso(when), "type": kind, "payload": payload}

    records = [record("session_meta", at, id=session_id, cwd=str(cwd), git={"branch": branch})]
    if instructions is not None:
        text = f"# AGENTS.md instructions for {cwd}\n\n<INSTRUCTIONS>\n{instructions}\n"
        content = [{"type": "input_text", "text": f"{text}</INSTRUCTIONS>"}]
        records.append(record("response_item", at, type="message", role="user", content=content))
    for step in placed(session_id, cwd, steps, at):
        if isinstance(step, Message):
            records.append(record("event_msg", step.at, type="user_message", message=step.text))
            continue
        use = _codex_use(step)
        records.append(record("response_item", step.at, call_id=step.ref, **use))
        if step.outcome is not Outcome.UNKNOWN:
            result = {"type": f"{use['type']}_output", "output": _codex_output(step)}
            records.append(record("response_item", step.at, call_id=step.ref, **result))
    folder = folder or Path(os.environ["CODEX_HOME"], "sessions", f"{at:%Y/%m/%d}")
    return write_lines(Path(folder, f"rollout-{at:%Y-%m-%dT%H-%M-%S}-{session_id}.jsonl"), records)


def write_gemini(session_id, cwd, steps, *, at, branch="main", instructions=None, folder=None):
    """Gemini does not record `branch`."""
    digest = sha256(str(cwd).encode()).hexdigest()
    loaded = f"<loaded_context>\n{instructions}\n</loaded_context>\n" if instructions else ""
    context = f"<session_context>\n- **Workspace Directories:**\n  - {cwd}\n{loaded}"
    records = [
        {"sessionId": session_id, "projectHash": digest, "startTime": iso(at), "kind": "main"},
        {"$set": {"messages": [{"id": "context", "type": "user", "content": [{"text": context}]}]}},
    ]
    for step in placed(session_id, cwd, steps, at):
        entry = {"id": step.ref, "timestamp": iso(step.at)}
        if isinstance(step, Message):
            records.append({**entry, "type": "user", "content": [{"text": step.text}]})
        else:
            records.append({**entry, "type": "gemini", "toolCalls": [_gemini_use(step)]})
    folder = folder or Path(os.environ["GEMINI_CLI_HOME"], ".gemini", "tmp", digest, "chats")
    return write_lines(Path(folder, f"session-{at:%Y-%m-%dT%H-%M}-{session_id[:8]}.jsonl"), records)


def placed(session_id, cwd, steps, at):
    for place, step in enumerate(steps, 1):
        fields = {name: _moved(value, cwd) for name, value in msgspec.structs.asdict(step).items()}
        fields.update(ref=f"{session_id}-step{place:04}", at=at + timedelta(seconds=place))
        yield type(step)(**fields)


def _moved(value, cwd):
    if isinstance(value, dict):
        return {key: _moved(item, cwd) for key, item in value.items()}
    return value.replace(ROOT, str(cwd)) if type(value) is str else value


def iso(when):
    return when.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _input(step: Call):
    return {
        Action.SHELL: {"command": step.command},
        Action.READ: {"file_path": step.path},
        Action.CREATE: {"file_path": step.path, "content": step.after},
        Action.EDIT: {"file_path": step.path, "old_string": step.before, "new_string": step.after},
    }.get(step.action, {**step.arguments, **({"path": step.path} if step.path else {})})


def _claude_result(step):
    text = f"Exit code {step.exit_code}\n{step.output}" if step.exit_code else step.output
    return {
        "type": "tool_result",
        "tool_use_id": step.ref,
        "is_error": step.outcome is not Outcome.OK,
        "content": REFUSAL if step.outcome is Outcome.REFUSED else text,
    }


def _codex_use(step):
    verbs = {Action.CREATE: "Add", Action.EDIT: "Update", Action.DELETE: "Delete"}
    if step.action in verbs:
        lines = ["*** Begin Patch", f"*** {verbs[step.action]} File: {step.path}"]
        lines += [f"-{line}" for line in step.before.splitlines()]
        lines += [f"+{line}" for line in step.after.splitlines()]
        patch = "\n".join([*lines, "*** End Patch"])
        return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    name = {Action.READ: "read_file", Action.SEARCH: "grep_files"}.get(step.action, step.tool)
    given = _input(step)
    if step.action is Action.SHELL:
        name, given = "exec_command", {"cmd": step.command, "workdir": step.cwd}
    if step.unsandboxed:
        given["sandbox_permissions"] = "require_escalated"
    return {"type": "function_call", "name": name, "arguments": json.dumps(given)}


def _codex_output(step):
    if step.outcome is Outcome.REFUSED:
        return "exec command rejected by user"
    code = step.exit_code or int(step.outcome is Outcome.FAILED)
    return f"Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{step.output}"


def _gemini_use(step):
    name = {
        Action.SHELL: "run_shell_command",
        Action.READ: "read_file",
        Action.SEARCH: "glob",
        Action.CREATE: "write_file",
        Action.EDIT: "replace",
    }.get(step.action, step.tool)
    given, status, response = _input(step), "success", {"output": step.output}
    if step.action is Action.SHELL:
        given["dir_path"] = step.cwd
        response = {"output": f"Output: {step.output or '(empty)'}\nExit Code: {step.exit_code}"}
    elif step.outcome is Outcome.FAILED:
        status, response = "error", {"error": step.output}
    if step.outcome in (Outcome.REFUSED, Outcome.UNKNOWN):
        reason = "User denied execution." if step.outcome is Outcome.REFUSED else ""
        status, response = "cancelled", {"error": reason}
    result = [{"functionResponse": {"response": response}}]
    return {"id": step.ref, "name": name, "args": given, "status": status, "result": result}
