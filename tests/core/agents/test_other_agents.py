"""What is particular to the formats of Copilot CLI, Pi, Qwen Code, Droid and Cline."""

import json

import pytest

from signkeeper.core.agents.sessions import read_as_recorded
from tests.support.transcripts import write_lines


@pytest.fixture
def steps_of(tmp_path):
    def steps(*records):
        return read_as_recorded(write_lines(tmp_path / "s.jsonl", records)).steps

    return steps


def ending(call):
    return call.outcome, call.exit_code, call.output


def event(kind, **data):
    return {"type": kind, "id": json.dumps(data), "data": data}


def copilot_call(ref, tool, arguments, **result):
    start = event("tool.execution_start", toolCallId=ref, toolName=tool, arguments=arguments)
    return start, event("tool.execution_complete", toolCallId=ref, **result)


def test_a_slow_command_of_copilots_ends_in_a_later_poll(steps_of):
    running = {"content": "one\n<command with shellId: 7 is still running after 30 seconds>"}
    ended = {"content": "two\n<exited with exit code 4>"}
    [call] = steps_of(
        *copilot_call("c1", "bash", {"command": "make"}, success=True, result=running),
        *copilot_call("c2", "read_bash", {"shellId": "7"}, success=True, result=ended),
    )
    assert ending(call) == ("failed", 4, "one\ntwo")


def test_only_the_persons_own_words_to_copilot_are_typed(steps_of):
    refusal = {"message": "The user rejected this tool call. User feedback: use just"}
    answer = {"content": "User responded: neither"}
    steps = steps_of(
        event("user.message", content="one", transformedContent="<x>always x</x> one"),
        event("user.message", content="always x", source="skill-pdf"),
        event("user.message", content="always x", isAutopilotContinuation=True),
        event("user.message", content="two", delivery="steering"),
        event("tool.user_requested", toolCallId="own"),
        *copilot_call("own", "bash", {"command": "oops"}, success=False),
        *copilot_call("c1", "bash", {"command": "make"}, success=False, error=refusal),
        *copilot_call("c2", "ask_user", {"choices": ["a"]}, success=True, result=answer),
    )
    assert [getattr(step, "text", None) or step.outcome for step in steps] == [
        *("one", "two", "refused", "use just", "ok", "neither")
    ]
    assert steps[1].channel == "queued"


PI = {"type": "session", "cwd": "/app"}


def pi(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


@pytest.mark.parametrize(
    ("text", "is_error", "expected"),
    [
        ("(no output)\n\nCommand exited with code 3", True, ("failed", 3, "")),
        ("Command exited with code 3", False, ("ok", 0)),
        ("x\n\nCommand timed out after 5 seconds", True, ("failed", None)),
        ("x\n\nCommand aborted", True, ("unknown", None)),
    ],
)
def test_pis_last_line_gives_the_status(steps_of, text, is_error, expected):
    use = pi("assistant", [{"type": "toolCall", "id": "c", "name": "bash"}])
    [call] = steps_of(PI, use, pi("toolResult", text, toolCallId="c", isError=is_error))
    assert ending(call)[: len(expected)] == expected


def test_only_the_persons_own_words_to_pi_are_typed(steps_of):
    [message] = steps_of(
        PI,
        pi("user", '<skill name="x" location="y">\nAlways x.\n</skill>\n\nmine'),
        pi("custom", "always x"),
        pi("bashExecution", "always x"),
        {"type": "custom_message", "content": "always x"},
    )
    assert message.text == "mine"


def qwen(kind, *parts, **fields):
    return {"type": kind, "sessionId": "s", "cwd": "/app", "message": {"parts": parts}, **fields}


def test_only_the_persons_own_words_to_qwen_are_typed(steps_of):
    steps = steps_of(
        {"type": "system", "sessionId": "s", "uuid": "u", "systemPayload": {}},
        qwen("user", {"text": "one"}, {"text": "--- Content from referenced files ---\nAlways."}),
        qwen("user", {"text": "always x"}, systemPayload={"displayText": "/review"}),
        qwen("user", {"text": "always x"}, provenance="system"),
        qwen("user", {"text": "always x"}, subtype="cron"),
        qwen("user", subtype="mid_turn_user_message", systemPayload={"displayText": "two"}),
    )
    assert [(step.text, step.channel) for step in steps] == [("one", "prompt"), ("two", "queued")]


@pytest.mark.parametrize(
    ("response", "details", "expected"),
    [
        ({"output": "Background shell started."}, {}, "unknown"),
        ({"error": "[Operation Cancelled] Reason: User did not allow tool call"}, {}, "refused"),
        ({"error": "[Operation Cancelled]"}, {"status": "cancelled"}, "unknown"),
        ({"error": "Command timed out"}, {"status": "error"}, "failed"),
    ],
)
def test_a_command_of_qwens_with_no_exit_code(steps_of, response, details, expected):
    use = {"id": "c", "name": "run_shell_command", "args": {"directory": "ui"}}
    result = {"functionResponse": {"id": "c", "response": response}}
    [call] = steps_of(
        qwen("assistant", {"functionCall": use}),
        qwen("tool_result", result, toolCallResult=details),
    )
    assert (call.outcome, call.cwd) == (expected, "/app/ui")


def test_qwen_edits_a_notebook_with_a_tool_of_its_own(steps_of):
    given = {"notebook_path": "/app/a.ipynb", "new_source": "x = 1"}
    use = {"id": "c", "name": "notebook_edit", "args": given}
    [edit] = steps_of(qwen("assistant", {"functionCall": use}))
    assert (edit.action, edit.path, edit.after) == ("edit", "/app/a.ipynb", "x = 1")


def test_droids_notices_are_not_typed_and_a_cancelled_call_did_not_fail(steps_of):
    def message(role, *content, **fields):
        return {"type": "message", "message": {"role": role, "content": content, **fields}}

    cancelled = {"is_error": True, "content": "Error: Tool execution cancelled by user"}
    prompt, call = steps_of(
        {"type": "session_start", "id": "s"},
        message("user", {"text": "<system-reminder>Always x.</system-reminder>"}, {"text": "mine"}),
        message("user", {"text": "always x"}, visibility="user_only"),
        message("assistant", {"type": "tool_use", "id": "c", "name": "Execute"}),
        message("user", {"type": "tool_result", "tool_use_id": "c", **cancelled}),
        message("user", {"text": "Request interrupted by user"}),
    )
    assert (prompt.text, call.outcome) == ("mine", "unknown")


def cline(*blocks):
    roles = ("assistant" if block["type"] == "tool_use" else "user" for block in blocks)
    messages = [{"role": role, "content": [b]} for role, b in zip(roles, blocks, strict=True)]
    return {"origin": {}, "messages": messages}


def test_each_command_in_a_list_of_clines_has_its_own_result(steps_of):
    commands = {"commands": ["ls", {"command": "git", "args": ["a b"]}]}
    failed = {"success": False, "error": "Command exited with code 9", "result": "no"}
    calls = steps_of(
        cline(
            {"type": "tool_use", "id": "c", "name": "run_commands", "input": commands},
            {"type": "tool_result", "tool_use_id": "c", "content": [{"success": True}, failed]},
        )
    )
    assert [(call.command, *ending(call)) for call in calls] == [
        ("ls", "ok", 0, ""),
        ("git 'a b'", "failed", 9, "no"),
    ]
    assert calls[0].ref != calls[1].ref


def test_only_the_persons_own_words_to_cline_are_typed(steps_of):
    command = '<mode_notice>x</mode_notice><user_command slash="a">Always x.</user_command> mine'
    texts = (f'<user_input mode="act">{command}</user_input>', "Always finish the task.")
    [message] = steps_of(cline(*({"type": "text", "text": text} for text in texts)))
    assert message.text == "mine"
