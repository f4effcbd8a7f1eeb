"""The time and the tokens that each agent's transcript records for a failed call."""

import json

import pytest

from signkeeper.core.agents.sessions import read
from signkeeper.core.extractors.calls.gather import observe

ERROR = "bash: lint: command not found"


def at(second):
    return f"2026-01-05T10:00:{second:02}.000Z"


def claude(second, kind, content, **message):
    record = {"type": kind, "uuid": f"u{second}", "sessionId": "s", "cwd": "/app"}
    return record | {"timestamp": at(second), "message": {"content": content, **message}}


def claude_call(second, ref, output_tokens):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90}
    block = {"type": "tool_use", "id": ref, "name": "Bash", "input": {"command": "lint"}}
    return claude(
        second, "assistant", [block], id="m", usage=usage | {"output_tokens": output_tokens}
    )


def claude_result(second, ref):
    block = {"type": "tool_result", "tool_use_id": ref, "is_error": True}
    return claude(second, "user", [block | {"content": f"Exit code 127\n{ERROR}"}])


def codex(second, kind, record="response_item", **payload):
    return {"timestamp": at(second), "type": record, "payload": {"type": kind, **payload}}


def codex_call(second, ref):
    return codex(
        second, "function_call", name="exec_command", call_id=ref, arguments='{"cmd": "lint"}'
    )


def codex_result(second, ref):
    output = f"Process exited with code 127\nOutput:\n{ERROR}"
    return codex(second, "function_call_output", call_id=ref, output=output)


def codex_count(second, total, last):
    usage = {"input_tokens": last, "output_tokens": 80}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": usage}
    return codex(second, "token_count", "event_msg", info=info)


def gemini_call(second, ref):
    result = [{"functionResponse": {"response": {"output": f"Output: {ERROR}\nExit Code: 127"}}}]
    call = {"id": ref, "name": "run_shell_command", "args": {"command": "lint"}}
    return call | {"status": "success", "result": result, "timestamp": at(second)}


CLAUDE = [
    claude(0, "user", "hello"),
    claude(20, "user", "<task-notification>done</task-notification>"),
    claude_call(22, "a", output_tokens=3),  # A placeholder: the reply is still being written.
    claude_result(25, "a"),
    claude_call(26, "b", output_tokens=80),
    claude_result(27, "b"),
]
CODEX = [
    codex(0, "", "session_meta", id="s", cwd="/app"),
    codex_count(1, total=7, last=7),
    codex(20, "user_message", "event_msg", message="check it"),
    codex_call(22, "a"),
    codex_count(22, total=7, last=7),  # A repeat.
    codex_call(23, "b"),
    codex_result(25, "a"),
    codex_result(27, "b"),
    codex_count(27, total=1007, last=1000),
]
GEMINI = [
    {"sessionId": "s", "startTime": at(0)},
    {"id": "1", "type": "user", "timestamp": at(20), "content": "check it"},
    {
        "id": "2",
        "type": "gemini",
        "timestamp": at(22),
        "tokens": {"input": 1000, "output": 50, "thoughts": 30},
        "toolCalls": [gemini_call(25, "a"), gemini_call(27, "b")],
    },
]


def costs(folder, records):
    path = folder / "session.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    failures = observe(read(path), "/app")
    return [(call.seconds, call.input_tokens, call.output_tokens) for call in failures]


@pytest.mark.parametrize("records", [CLAUDE, CODEX, GEMINI], ids=["claude", "codex", "gemini"])
def test_parallel_calls_share_the_tokens_and_count_no_second_twice(tmp_path, records):
    assert costs(tmp_path, records) == [(5, 500, 40), (2, 500, 40)]


def test_what_is_not_recorded_is_not_guessed(tmp_path):
    records = [claude(0, "user", "hello"), claude_call(2, "a", 80), claude_result(5, "a")]
    del records[1]["message"]["usage"], records[2]["timestamp"]
    assert costs(tmp_path, records) == [(None, 0, 0)]
