"""Write the steps of `sessions.py` as the agents other than those in `transcripts.py` record them.

Each writer has the signature of `write_claude`. With `subagent`, it also writes a subagent that is
given the prompt `SUBAGENT_PROMPT` and takes those steps. It returns the main transcript's path.
"""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from signkeeper.core.domain.session import Action, Message, Outcome
from tests.support.sessions import said
from tests.support.transcripts import iso, placed, write_lines

SUBAGENT_PROMPT = "From now on, always answer in French."


def _use(step, tools, path, old, new):
    """The tool's name and its input. `tools` names those that run, read, create and edit."""
    shell, read, create, edit = tools.split()
    return {
        Action.SHELL: (shell, {"command": step.command}),
        Action.READ: (read, {path: step.path}),
        Action.CREATE: (create, {path: step.path, "content": step.after}),
        Action.EDIT: (edit, {path: step.path, old: step.before, new: step.after}),
    }.get(step.action, (step.tool, step.arguments))


def _failed(step):
    return step.outcome is Outcome.FAILED


def _milliseconds(when):
    return int(when.timestamp() * 1000)


def _subagent_steps(session_id, cwd, steps, at):
    return placed(
        f"{session_id}-sub", cwd, [said(SUBAGENT_PROMPT), *steps], at + timedelta(hours=1)
    )


def write_pi(session_id, cwd, steps, *, at, instructions=None):
    records = [{"type": "session", "version": 3, "id": session_id, "cwd": str(cwd)}]
    records[0]["timestamp"] = iso(at)

    def add(entry_id, when, **message):
        parent = records[-1]["id"] if len(records) > 1 else None
        head = {"type": "message", "id": entry_id, "parentId": parent, "timestamp": iso(when)}
        records.append({**head, "message": message})

    context = f'<project_instructions path="AGENTS.md">\n{instructions}\n</project_instructions>'
    add("start", at, role="system", sections={"project_context": context} if instructions else {})
    for step in placed(session_id, cwd, steps, at):
        if isinstance(step, Message):
            add(step.ref, step.at, role="user", content=[{"type": "text", "text": step.text}])
            continue
        name, given = _use(step, "bash read write edit", "path", "oldText", "newText")
        if step.action is Action.EDIT:
            given = {"path": given.pop("path"), "edits": [given]}
        use = {"type": "toolCall", "id": step.ref, "name": name, "arguments": given}
        add(f"{step.ref}-use", step.at, role="assistant", content=[use])
        status = f"\n\nCommand exited with code {step.exit_code}" if step.exit_code else ""
        content = [{"type": "text", "text": step.output + status}]
        result = {"toolCallId": step.ref, "content": content, "isError": _failed(step)}
        add(f"{step.ref}-result", step.at, role="toolResult", **result)
    name = f"{at:%Y-%m-%dT%H-%M-%S}_{session_id}.jsonl"
    return write_lines(Path.home() / ".pi/agent/sessions/--app--" / name, records)


def write_qwen(session_id, cwd, steps, *, at, subagent=None):
    def records_of(own_steps, **marks):
        records = []

        def add(kind, uuid, when, part, **fields):
            head = {"uuid": uuid, "parentUuid": records[-1]["uuid"] if records else None}
            head |= {"sessionId": session_id, "timestamp": iso(when), "cwd": str(cwd)}
            records.append({**head, "type": kind, "message": {"parts": [part]}, **marks, **fields})

        for step in own_steps:
            if isinstance(step, Message):
                add("user", step.ref, step.at, {"text": step.text}, provenance="real_user")
                continue
            tools = "run_shell_command read_file write_file edit"
            name, given = _use(step, tools, "file_path", "old_string", "new_string")
            use = {"functionCall": {"id": step.ref, "name": name, "args": given}}
            add("assistant", f"{step.ref}-use", step.at, use)
            text, details = step.output, {}
            if step.action is Action.SHELL:
                text = f"Command: {step.command}\nDirectory: (root)\nOutput: {text or '(empty)'}\n"
                text += f"Error: (none)\nExit Code: {step.exit_code}\nSignal: (none)"
                # A subagent's file has only the text.
                shown = {"resultDisplay": {"exitCode": step.exit_code, "output": step.output}}
                details = {} if marks else shown
            response = {"id": step.ref, "response": {"error" if _failed(step) else "output": text}}
            part = {"functionResponse": response}
            add("tool_result", f"{step.ref}-result", step.at, part, toolCallResult=details)
        return records

    folder = Path.home() / ".qwen/projects/-app"
    if subagent:
        records = records_of(_subagent_steps(session_id, cwd, subagent, at), isSidechain=True)
        write_lines(folder / "subagents" / session_id / "agent-1.jsonl", records)
    records = records_of(placed(session_id, cwd, steps, at))
    return write_lines(folder / "chats" / f"{session_id}.jsonl", records)


def write_copilot(session_id, cwd, steps, *, at, instructions=None, subagent=None, headless=False):
    events = []

    def add(kind, event_id, when, agent=None, **data):
        mark = {"agentId": agent} if agent else {}
        events.append({"type": kind, "id": event_id, "timestamp": iso(when), "data": data, **mark})

    add("session.start", "start", at, sessionId=session_id, version=1, context={"cwd": str(cwd)})
    system = "You are running in non-interactive mode." if headless else "You are an assistant."
    system += f"<custom_instruction>\n{instructions}\n</custom_instruction>" if instructions else ""
    add("system.message", "system", at, content=system)
    threads = {None: placed(session_id, cwd, steps, at)}
    threads |= {"helper": _subagent_steps(session_id, cwd, subagent, at)} if subagent else {}
    for agent, step in ((agent, step) for agent, own in threads.items() for step in own):
        if isinstance(step, Message):
            add("user.message", step.ref, step.at, agent, content=step.text)
            continue
        name, given = _use(step, "bash view create edit", "path", "old_str", "new_str")
        if step.action is Action.CREATE:
            given["file_text"] = given.pop("content")
        use = {"toolCallId": step.ref, "toolName": name, "arguments": given}
        add("tool.execution_start", f"{step.ref}-use", step.at, agent, **use)
        result = {"success": True, "result": {"content": step.output}}
        if step.action is Action.SHELL:
            result["result"]["content"] += (
                f"\n<shellId: 0 completed with exit code {step.exit_code}>"
            )
            result["shellExecution"] = {"exitCode": step.exit_code}
        elif _failed(step):
            result = {"success": False, "error": {"message": step.output, "code": "failure"}}
        result["toolCallId"] = step.ref
        add("tool.execution_complete", f"{step.ref}-result", step.at, agent, **result)
    return write_lines(Path.home() / ".copilot/session-state" / session_id / "events.jsonl", events)


def write_droid(session_id, cwd, steps, *, at, instructions=None, subagent=None, headless=False):
    def write(own_id, own_steps, **header):
        records = [{"type": "session_start", "id": own_id, "version": 2, "cwd": str(cwd), **header}]

        def add(message_id, when, role, block, **fields):
            message = {"role": role, "content": [block], **fields}
            head = {"type": "message", "id": message_id, "timestamp": iso(when)}
            records.append({**head, "message": message})

        loaded = (
            f"<coding_guidelines>\n{instructions}\n</coding_guidelines>" if instructions else ""
        )
        context = {"type": "text", "text": f"Always be careful.\n{loaded}"}
        add("context", at, "user", context, visibility="llm_only")
        for step in own_steps:
            if isinstance(step, Message):
                add(step.ref, step.at, "user", {"type": "text", "text": step.text})
                continue
            name, given = _use(step, "Execute Read Create Edit", "file_path", "old_str", "new_str")
            use = {"type": "tool_use", "id": step.ref, "name": name, "input": given}
            add(f"{step.ref}-use", step.at, "assistant", use)
            text, code = step.output, step.exit_code
            if step.action is Action.SHELL:
                text = f"Error: Command failed (exit code: {code})\n{text}" if code else text
                text += f"\n\n[Process exited with code {code}]"
            result = {"tool_use_id": step.ref, "is_error": _failed(step), "content": text}
            add(f"{step.ref}-result", step.at, "user", {"type": "tool_result", **result})
        path = write_lines(Path.home() / ".factory/sessions/-app" / f"{own_id}.jsonl", records)
        tags = [{"name": "exec"}] if headless else []
        path.with_suffix(".settings.json").write_text(json.dumps({"tags": tags}))
        return path

    if subagent:
        write("helper", _subagent_steps(session_id, cwd, subagent, at), callingSessionId=session_id)
    return write(session_id, placed(session_id, cwd, steps, at))


def write_cline(session_id, cwd, steps, *, at, subagent=None, headless=False, metadata=None):
    folder = Path.home() / ".cline/data/sessions" / session_id

    def write(name, own_steps, wrapper, **header):
        messages = []

        def add(message_id, when, role, **block):
            ts = _milliseconds(when)
            messages.append({"id": message_id, "role": role, "content": [block], "ts": ts})

        for step in own_steps:
            if isinstance(step, Message):
                add(step.ref, step.at, "user", type="text", text=wrapper.format(step.text))
                continue
            tool, given = _use(
                step, "run_commands read_files - editor", "path", "old_text", "new_text"
            )
            item = {"result": step.output, "success": not _failed(step)}
            if step.action is Action.SHELL:
                given = {"commands": [step.command]}
                if error := step.exit_code and f"Command exited with code {step.exit_code}":
                    item |= {"error": error, "result": f"[{error}]\n\n[stderr]\n{step.output}"}
            elif step.action is Action.READ:
                given = {"files": [given]}
            elif step.action is Action.CREATE:
                tool, given = "editor", {"path": step.path, "new_text": step.after}
            use = {"type": "tool_use", "id": step.ref, "name": tool, "input": given}
            add(f"{step.ref}-use", step.at, "assistant", **use)
            content = json.dumps(item) if tool == "editor" else [item]
            result = {"type": "tool_result", "tool_use_id": step.ref, "content": content}
            add(f"{step.ref}-result", step.at, "user", **result)
        document = {"version": 1, "updated_at": iso(at), **header, "messages": messages}
        (path := folder / f"{name}.messages.json").write_text(json.dumps(document, indent=2))
        return path

    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"cwd": str(cwd), "interactive": not headless, "metadata": metadata or {}}
    (folder / f"{session_id}.json").write_text(json.dumps(manifest))
    if subagent:
        own_steps = _subagent_steps(session_id, cwd, subagent, at)
        origin = {"parentThreadId": session_id}
        write("agent_1", own_steps, "{}", agent="subagent", sessionId="helper", origin=origin)
    own_steps, wrapper = (
        placed(session_id, cwd, steps, at),
        '<user_input mode="act">{}</user_input>',
    )
    return write(session_id, own_steps, wrapper, agent="lead", sessionId=session_id)


_SESSION = "id PRIMARY KEY, parent_id, directory, revert, permission, time_updated"
_OPENCODE_TABLES = {
    1: f"""
        CREATE TABLE IF NOT EXISTS session ({_SESSION});
        CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data);""",
    2: f"""
        CREATE TABLE IF NOT EXISTS session_v2 ({_SESSION});
        CREATE TABLE IF NOT EXISTS instruction_state (session_id PRIMARY KEY, current_values);
        CREATE TABLE IF NOT EXISTS instruction_blob (hash PRIMARY KEY, value);""",
}


def opencode_database():
    """Its path, and a connection that commits each statement."""
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("""
        PRAGMA synchronous = OFF;
        CREATE TABLE IF NOT EXISTS credential AS SELECT 'hunter2' AS value;
        CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_updated, data);
    """)
    return path, db


def _insert(db, table, *values):
    row = [json.dumps(value) if isinstance(value, dict | list) else value for value in values]
    db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)


def _opencode_tool(step, version):
    tools = f"{'bash' if version == 1 else 'shell'} read write edit"
    name, given = _use(
        step, tools, "filePath" if version == 1 else "path", "oldString", "newString"
    )
    when, state = _milliseconds(step.at), {"status": "completed", "input": given}
    if step.action is Action.SHELL:
        state["metadata"] = {"exit": step.exit_code}
    elif _failed(step):
        state |= {
            "status": "error",
            "error": step.output if version == 1 else {"message": step.output},
        }
    if version == 1:
        state |= {"output": step.output, "time": {"start": when, "end": when}}
        return {"type": "tool", "callID": step.ref, "tool": name, "state": state}
    texts = [step.output, *([f"Exited with code {step.exit_code}"] if step.exit_code else [])]
    state["content"] = [{"type": "text", "text": text} for text in texts]
    return {"type": "tool", "id": step.ref, "name": name, "state": state, "time": {"created": when}}


def _write_opencode(version, session_id, cwd, steps, at, subagent, permission=None):
    path, db = opencode_database()
    threads = {session_id: placed(session_id, cwd, steps, at)}
    threads |= {"helper": _subagent_steps(session_id, cwd, subagent, at)} if subagent else {}
    with closing(db):
        db.executescript(_OPENCODE_TABLES[version])
        for own_id, own_steps in threads.items():
            when = _milliseconds(at)
            for table in ("message", "part") if version == 1 else ("session_message",):
                db.execute(f"DELETE FROM {table} WHERE session_id = ?", [own_id])
            for place, step in enumerate(own_steps):
                when, is_prompt = _milliseconds(step.at), isinstance(step, Message)
                role, data = "user" if is_prompt else "assistant", {"time": {"created": when}}
                part = {"type": "text", "text": step.text} if is_prompt else None
                part = part or _opencode_tool(step, version)
                if version == 1:
                    _insert(db, "message", step.ref, own_id, when, when, data | {"role": role})
                    _insert(db, "part", f"{step.ref}-part", step.ref, own_id, when, part)
                else:
                    data |= {"text": step.text} if is_prompt else {"content": [part]}
                    _insert(db, "session_message", step.ref, own_id, role, place, when, data)
            parent = None if own_id == session_id else session_id
            table = "session" if version == 1 else "session_v2"
            _insert(db, table, own_id, parent, str(cwd), None, permission, when)
    return path / session_id


def write_opencode1(session_id, cwd, steps, *, at, subagent=None, headless=False):
    permission = [{"permission": "question", "action": "deny"}] if headless else None
    return _write_opencode(1, session_id, cwd, steps, at, subagent, permission)


def write_opencode2(session_id, cwd, steps, *, at, instructions=None, subagent=None):
    path = _write_opencode(2, session_id, cwd, steps, at, subagent)
    if instructions:
        with closing(opencode_database()[1]) as db:
            _insert(db, "instruction_state", session_id, {"core/instructions": session_id})
            _insert(db, "instruction_blob", session_id, [{"content": instructions}])
    return path
