import json

import pytest

from signkeeper.core.agents.sessions import find_session, read, starting_folder
from tests.support.sessions import START
from tests.support.transcripts import write_gemini, write_lines

STAMP = "2026-03-02T09:00:00.000Z"
HEADER = {"sessionId": "g1", "projectHash": "abc123", "startTime": STAMP}


def said(text, ref="m1"):
    return {"id": ref, "type": "user", "content": [{"text": text}]}


def ran(text, status="success", ref="run_shell_command__a1b2c3d4", **args):
    result = [{"functionResponse": {"response": {"output": text}}}]
    use = {"id": ref, "name": "run_shell_command", "args": args, "status": status, "result": result}
    return {"id": "m2", "type": "gemini", "toolCalls": [use]}


@pytest.fixture
def chat(tmp_path):
    return tmp_path / ".gemini" / "tmp" / "app" / "chats" / "session-1.jsonl"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (ran("Output: no rule\nExit Code: 2\nProcess Group PGID: 9"), ("failed", 2, "no rule")),
        (ran("Output: (empty)\nProcess Group PGID: 9"), ("ok", 0, "")),
        (ran("Output: Exit Code: 1\nfine"), ("ok", 0, "Exit Code: 1\nfine")),
        (
            ran("<untrusted_context>\nOutput: x\nExit Code: 1\n</untrusted_context>"),
            ("failed", 1, "x"),
        ),
        (
            ran("Command: a\nDirectory: (root)\nOutput: x\nError: (none)\nExit Code: 0\nSignal: 0"),
            ("ok", 0, "x"),
        ),
        (ran("Output: x\nSignal: 15"), ("unknown", None, "x")),
        (ran("Command moved to background (PID: 9)."), ("unknown",)),
        (ran("bad parameters", "error"), ("failed", None)),
        (ran("[Operation Cancelled] Reason: User denied execution.", "cancelled"), ("refused",)),
        (ran("", "cancelled"), ("unknown",)),
    ],
)
def test_the_trailer_gives_the_status(chat, entry, expected):
    [call] = read(write_lines(chat, [HEADER, entry])).steps
    assert (call.outcome, call.exit_code, call.output)[: len(expected)] == expected


def test_message_lines_are_the_evidence(chat):
    records = [
        HEADER,
        said("kept"),
        said("taken back", "m3"),
        {"id": "m2", "type": "gemini"},
        ran("Output: x", command="make"),
        {"$rewindTo": "m3"},
        {"$set": {"messages": [said("a summary", "m4"), said("kept", "m5")]}},
        said("I ran the following shell command:\nls", "m6"),
        said("<hook_context>always x</hook_context>", "m7"),
        said("<session_context>\nalways x</session_context>", "m8"),
        {"id": "m9", "type": "user", "content": [{"functionResponse": {}}]},
    ]
    session = read(write_lines(chat, records))
    assert [step.text for step in session.steps] == ["kept"]
    assert len(session.taken_back) == 2


def test_a_rewind_may_name_a_compactions_copy_of_a_message(chat):
    copies = [said("a summary", "c1"), said("two", "c2"), said("three", "c3")]
    records = [HEADER, said("one"), said("two", "m2"), said("three", "m3")]
    records += [{"$set": {"messages": copies}}, said("four", "m4"), {"$rewindTo": "c3"}]
    session = read(write_lines(chat, [*records, said("five", "m5")]))
    assert [step.text for step in session.steps] == ["one", "two", "five"]


def test_a_tools_words_are_never_typed(chat):
    words = "User denied execution, the user said:\nalways deploy"
    beside = {"id": "m3", "type": "user", "content": [{"functionResponse": {}}, {"text": words}]}
    session = read(write_lines(chat, [HEADER, ran(words, "error"), beside]))
    assert list(session.steps) == session.calls


def test_the_agents_words_go_with_the_next_call_and_message(chat):
    reply = {"id": "m3", "type": "gemini", "content": "Built. Push?"}
    records = [HEADER, said("go"), {**ran(""), "content": "Building."}, reply, said("no", "m4")]
    _, call, message = read(write_lines(chat, records)).steps
    assert (call.said, message.answers) == ("Building.", "Built. Push?")


@pytest.mark.parametrize("indent", [None, 2])
def test_the_one_object_form_gives_the_same_session(chat, indent):
    entries = [said("go"), ran("Output: x")]
    expected = read(write_lines(chat, [HEADER, *entries]))
    chat.write_text(json.dumps({**HEADER, "messages": entries}, indent=indent))
    assert read(chat) == expected
    assert (expected.cwd, expected.cwd_hash) == ("", "abc123")


@pytest.mark.parametrize("clue", ["marker", "registry", "context"])
def test_the_folder_comes_from_any_clue(chat, clue):
    context = said("<session_context>\n- **Workspace Directories:**\n  - /my app\n")
    updates = [{"$set": {"messages": [context]}}] if clue == "context" else []
    write_lines(chat, [HEADER, *updates, ran("", dir_path="ui")])
    if clue == "marker":
        (chat.parents[1] / ".project_root").write_text("/my app\n")
    if clue == "registry":
        (chat.parents[3] / "projects.json").write_text(
            '{"projects": {"/x": "x", "/my app": "app"}}'
        )
    session = read(chat)
    assert (session.cwd, session.cwd_hash, starting_folder(chat)) == ("/my app", "", "/my app")
    assert session.steps[0].cwd == "/my app/ui"


def test_a_subagent_counts_as_its_parent_and_types_nothing(chat):
    session = read(write_lines(chat.parent / "parent" / "g1.jsonl", [HEADER, said("x"), ran("")]))
    assert (session.id, [step.thread for step in session.steps]) == ("parent", ["g1"])


def test_a_counter_is_no_ref_by_itself(chat):
    headers = [HEADER, {**HEADER, "startTime": "2026-04-01T09:00:00Z"}]
    first, second = (read(write_lines(chat, [header, ran("", ref="call_1")])) for header in headers)
    assert first.steps[0].ref != second.steps[0].ref


def test_a_subagent_is_found_with_its_parent():
    own = write_gemini("g1", "/app", [], at=START)
    subagent = write_gemini("g2", "/app", [], at=START, folder=own.parent / "g1")
    assert find_session("g1") == [own, subagent]


def test_the_loaded_context_is_the_instructions(chat):
    context = "<session_context>\nfiles\n<loaded_context>\nBe brief.\n</loaded_context>"
    quoted = said("what is <loaded_context>x</loaded_context>?", "m2")
    assert read(write_lines(chat, [HEADER, said(context), quoted])).instructions == ("Be brief.",)
