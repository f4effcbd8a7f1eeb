"""The time and the tokens that each agent's transcript records for a failed call."""

import json
from datetime import datetime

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


def milliseconds(second):
    return datetime.fromisoformat(at(second)).timestamp() * 1000


def entry(second, kind, **fields):
    return {"type": kind, "id": f"e{second}", "timestamp": at(second), **fields}


def message(second, role, content, **fields):
    return entry(second, "message", message={"role": role, "content": content, **fields})


def qwen(second, kind, parts, **fields):
    return entry(second, kind, sessionId="s", cwd="/app", message={"parts": parts}, **fields)


LINT = {"command": "lint"}
ENDS = {"a": 25, "b": 27}
COPILOT = [
    entry(0, "session.start", data={"sessionId": "s", "context": {"cwd": "/app"}}),
    entry(20, "user.message", data={"content": "check it"}),
    entry(22, "session.usage_record", data={"usage": {"inputTokens": 1000.0, "outputTokens": 80}}),
    *(
        entry(
            22,
            "tool.execution_start",
            data={"toolCallId": ref, "toolName": "bash", "arguments": LINT},
        )
        for ref in ENDS
    ),
    *(
        entry(
            end,
            "tool.execution_complete",
            data={"toolCallId": ref, "result": {"content": f"{ERROR}\n<exit code 127>"}},
        )
        for ref, end in ENDS.items()
    ),
]
PI = [
    entry(0, "session", cwd="/app"),
    message(20, "user", "check it"),
    message(
        22,
        "assistant",
        [{"type": "toolCall", "id": ref, "name": "bash", "arguments": LINT} for ref in ENDS],
        usage={"input": 10, "cacheRead": 900, "cacheWrite": 90, "output": 80},
    ),
    *(message(end, "toolResult", ERROR, toolCallId=ref, isError=True) for ref, end in ENDS.items()),
]
QWEN = [
    qwen(20, "user", [{"text": "check it"}]),
    qwen(
        22,
        "assistant",
        [{"functionCall": {"id": ref, "name": "run_shell_command", "args": LINT}} for ref in ENDS],
        usageMetadata={"promptTokenCount": 1000, "candidatesTokenCount": 80},
    ),
    *(
        qwen(end, "tool_result", [{"functionResponse": {"id": ref, "response": {"error": ERROR}}}])
        for ref, end in ENDS.items()
    ),
]
OPENCODE = [
    {"opencodeSession": {"id": "s", "root": "s", "directory": "/app"}},
    {"id": "1", "type": "user", "data": {"text": "go", "time": {"created": milliseconds(20)}}},
    {
        "id": "2",
        "type": "assistant",
        "data": {"tokens": {"input": 100, "cache": {"read": 900}, "output": 50, "reasoning": 30}},
        "parts": [
            {"type": "tool", "id": ref, "name": "shell", "time": {"completed": milliseconds(end)}}
            | {"state": {"status": "error", "input": LINT, "error": ERROR}}
            for ref, end in ENDS.items()
        ],
    },
]


def with_tool_blocks(tool, given):
    """The time, role and content of each message, as Droid and Cline record them."""
    yield 20, "user", '<user_input mode="act">check it</user_input>'
    uses = [{"type": "tool_use", "id": ref, "name": tool, "input": given} for ref in ENDS]
    yield 22, "assistant", uses
    for ref, end in ENDS.items():
        result = {"type": "tool_result", "tool_use_id": ref, "is_error": True, "content": ERROR}
        yield end, "user", [result]


DROID = [
    entry(0, "session_start", cwd="/app"),
    *(message(*fields) for fields in with_tool_blocks("Execute", LINT)),
]
METRICS = {"metrics": {"inputTokens": 1000, "outputTokens": 80}}
CLINE_MESSAGES = [
    {"ts": milliseconds(second), "role": role, "content": content, **METRICS}
    for second, role, content in with_tool_blocks("run_commands", {"commands": ["lint"]})
]
WITH_TOKENS = {
    "claude": CLAUDE,
    "codex": CODEX,
    "gemini": GEMINI,
    "opencode": OPENCODE,
    "copilot": COPILOT,
    "pi": PI,
    "qwen": QWEN,
    "cline": [{"updated_at": at(27), "messages": CLINE_MESSAGES}],
}


def costs(folder, records):
    path = folder / "session.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    failures = observe(read(path), "/app")
    return [(call.seconds, call.input_tokens, call.output_tokens) for call in failures]


@pytest.mark.parametrize("agent", WITH_TOKENS)
def test_parallel_calls_share_the_tokens_and_count_no_second_twice(tmp_path, agent):
    assert costs(tmp_path, WITH_TOKENS[agent]) == [(5, 500, 40), (2, 500, 40)]


def test_droid_records_only_the_time(tmp_path):
    assert costs(tmp_path, DROID) == [(5, 0, 0), (2, 0, 0)]


def test_a_result_without_a_time_is_left_untimed(tmp_path):
    records = [*PI[:-1], PI[-1] | {"timestamp": None}]
    assert costs(tmp_path, records) == [(5, 500, 40), (None, 500, 40)]


def test_what_is_not_recorded_is_not_guessed(tmp_path):
    records = [claude(0, "user", "hello"), claude_call(2, "a", 80), claude_result(5, "a")]
    del records[1]["message"]["usage"], records[2]["timestamp"]
    assert costs(tmp_path, records) == [(None, 0, 0)]
