import json

import pytest

from signkeeper.core.agents.sessions import find_session, read
from tests.support.sessions import START
from tests.support.transcripts import write_codex, write_lines

PARENT, OLD_TURN, FORK, OWN_TURN = (f"0190000{n}-0000-7000-8000-000000000000" for n in range(4))
PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n"
    "*** Add File: b.py\n+born\n*** Delete File: c.py\n*** End Patch"
)


def line(kind, second=0, **payload):
    return {"timestamp": f"2026-03-02T09:00:{second:02}.000Z", "type": kind, "payload": payload}


def meta(session_id=PARENT, **fields):
    return line("session_meta", id=session_id, cwd="/app", **fields)


def use(ref="c1", name="exec_command", **given):
    arguments = json.dumps(given or {"cmd": "make"})
    return line("response_item", type="function_call", name=name, call_id=ref, arguments=arguments)


def custom(name, text):
    return line("response_item", type="custom_tool_call", name=name, call_id="c1", input=text)


def output(text, ref="c1"):
    return line("response_item", type="function_call_output", call_id=ref, output=text)


def process(state, text="", ref="c1"):
    return output(f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n{text}", ref)


def said(text, second=0):
    return line("event_msg", second, type="user_message", message=text)


def item(**fields):
    return line("event_msg", type="item_completed", item=fields)


@pytest.fixture
def session_of(tmp_path):
    return lambda *records: read(write_lines(tmp_path / "rollout.jsonl", records))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (process("exited with code 2", "no rule"), ("failed", 2, "no rule")),
        (process("exited with code 0", "Exit code: 1"), ("ok", 0, "Exit code: 1")),
        (process("running with session ID 7", "so far"), ("unknown", None, "so far")),
        (output("Exit code: 1\nWall time: 0 seconds\nOutput:\nx"), ("failed", 1, "x")),
        (
            output("Command: sh -c 'a\nb'\nChunk ID: 1\nProcess exited with code 4\nOutput:\nx"),
            ("failed", 4, "x"),
        ),
        (output('{"output": "x", "metadata": {"exit_code": 3}}'), ("failed", 3, "x")),
        (output("aborted by user after 2s"), ("unknown",)),
        (output("exec command rejected by user"), ("refused",)),
        (output("exec_command failed: no such folder"), ("failed", None)),
    ],
)
def test_the_header_alone_gives_the_status(session_of, answer, expected):
    [call] = session_of(meta(), use(), answer).steps
    assert (call.outcome, call.exit_code, call.output)[: len(expected)] == expected


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("exec_command", {"cmd": "make", "workdir": "/else"}, ("make", "/else", False)),
        ("shell_command", {"command": "make", "workdir": "ui"}, ("make", "/app/ui", False)),
        ("shell", {"command": ["/bin/bash", "-lc", "a | b"]}, ("a | b", "/app", False)),
        ("shell", {"command": ["ls", "a b"]}, ("ls 'a b'", "/app", False)),
        (
            "exec_command",
            {"cmd": "x", "sandbox_permissions": "require_escalated"},
            ("x", "/app", True),
        ),
    ],
)
def test_every_shell_tool_gives_command_folder_and_escalation(session_of, name, given, expected):
    [call] = session_of(meta(), use(name=name, **given)).steps
    assert (call.command, call.cwd, call.unsandboxed) == expected


@pytest.mark.parametrize(("keys", "outcome"), [("", "failed"), ("\x03", "unknown")])
def test_polls_join_the_call_that_started_the_process(session_of, keys, outcome):
    [call] = session_of(
        meta(),
        use(),
        process("running with session ID 7", "one\n"),
        use("c2", "write_stdin", session_id=7),
        output("aborted by user after 2s", "c2"),
        use("c3", "write_stdin", session_id=7, chars=keys),
        process("exited with code 1", "two\n", "c3"),
    ).steps
    assert (call.ref, call.outcome, call.output) == ("c1", outcome, "one\ntwo")


def test_a_command_that_was_never_polled_ends_in_its_own_record(session_of):
    ended = {"call_id": "c1", "command": ["make"], "exit_code": 2, "aggregated_output": "one two"}
    [call] = session_of(
        meta(),
        use(),
        process("running with session ID 7", "one"),
        line("event_msg", type="exec_command_end", **ended),
    ).steps
    assert (call.outcome, call.exit_code, call.output) == ("failed", 2, "one two")


@pytest.mark.parametrize(
    "patching",
    [
        custom("apply_patch", PATCH),
        use(name="shell", command=["apply_patch", PATCH]),
        custom("exec", f"const patch = {json.dumps(PATCH)};\nawait tools.apply_patch(patch);"),
    ],
)
def test_a_patch_gives_a_call_for_each_file(session_of, patching):
    session = session_of(meta(), patching, output("apply_patch verification failed: no match"))
    assert [(c.action, c.path, c.before, c.after, c.outcome) for c in session.steps] == [
        ("edit", "a.py", "keep\nold", "keep\nnew", "failed"),
        ("create", "b.py", "", "born", "failed"),
        ("delete", "c.py", "", "", "failed"),
    ]


@pytest.mark.parametrize(
    ("literal", "command"),
    [
        (r'"echo \"a\"\nls"', 'echo "a"\nls'),
        (r"""'echo "it\'s"'""", 'echo "it\'s"'),
        ("`grep 'tools.x(' a\nls`", "grep 'tools.x(' a\nls"),
    ],
)
def test_commands_are_found_inside_scripts(session_of, literal, command):
    script = f'// let\'s go\nawait tools.exec_command({{cmd: {literal}, "workdir":"/else"}});'
    printed = [{"text": "Script completed\nWall time 1 seconds\nOutput:\n"}, {"text": "done"}]
    [call] = session_of(meta(), custom("exec", script), output(printed)).steps
    assert (call.command, call.cwd, call.outcome, call.output) == (command, "/else", "ok", "done")


def test_each_command_of_a_script_takes_its_own_status(session_of):
    session = session_of(
        meta(),
        custom("exec", 'tools.exec_command({cmd:"a"}); tools.exec_command({cmd:"b"})'),
        item(type="CommandExecution", command=["zsh", "-lc", "b"], exit_code=2),
        output("Script completed\nOutput:\n"),
    )
    assert [(call.ref, call.exit_code) for call in session.steps] == [("c1", None), ("c1#2", 2)]


def printed(*blocks, state="completed", ref="c1"):
    texts = [f"Script {state}\nWall time 1 seconds\nOutput:\n", *blocks]
    return output([{"text": text} for text in texts], ref)


def executed(command, code, ref, **fields):
    words = ["/bin/bash", "-lc", command]
    return item(type="CommandExecution", id=ref, command=words, exit_code=code, **fields)


@pytest.mark.parametrize("built", ["cmd: c", "cmd", "cmd: `ls ${c}`", "cmd: 'ls ' + c"])
def test_a_command_built_from_variables_is_read_from_its_record(session_of, built):
    session = session_of(
        meta(),
        custom("exec", f"for (const c of all) await tools.exec_command({{{built}}})"),
        executed("ls a", 0, "e1", cwd="file:///app/my%20ui"),
        executed("ls b", 2, "e2", aggregated_output="no b"),
        executed("their own", 1, "e3", source="user_shell"),
        printed("", "no b"),
    )
    assert [(c.ref, c.command, c.cwd, c.exit_code, c.output) for c in session.steps] == [
        ("e1", "ls a", "/app/my ui", 0, ""),
        ("e2", "ls b", "/app", 2, "no b"),
    ]


def test_a_record_that_comes_after_its_script_is_no_second_call(session_of):
    script = custom("exec", 'text((await tools.exec_command({cmd: "make"})).output)')
    [call] = session_of(meta(), script, printed(""), executed("make", 2, "e1")).steps
    assert (call.ref, call.exit_code) == ("c1", 2)


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (['{"output": "two", "exit_code": 5}'], ("failed", 5, "one\ntwo")),
        (["two", "EXIT_CODE=1"], ("failed", 1, "one\ntwo")),
        (["two", "SESSION_ID=7"], ("unknown", None, "one\ntwo")),
        (["two"], ("ok", None, "one\ntwo")),
    ],
)
def test_a_slow_script_ends_in_a_later_wait(session_of, blocks, expected):
    [call] = session_of(
        meta(),
        custom("exec", 'text(await tools.exec_command({cmd: "make"}))'),
        printed(state="running with cell ID 4"),
        use("c2", "wait", cell_id="4"),
        printed("one", state="running with cell ID 4", ref="c2"),
        use("c3", "wait", cell_id="4"),
        printed(*blocks, ref="c3"),
    ).steps
    assert (call.outcome, call.exit_code, call.output) == expected


def test_a_poll_in_a_script_joins_the_command(session_of):
    poll = custom("exec", "tools.write_stdin({session_id: 7})")
    poll["payload"]["call_id"] = "c2"
    [call] = session_of(
        meta(),
        custom("exec", 'tools.exec_command({cmd: "make"})'),
        printed("one\n", "SESSION_ID=7"),
        poll,
        printed("two", "exit:2", ref="c2"),
    ).steps
    assert (call.exit_code, call.output) == (2, "one\ntwo")


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (["x", "y"], [("ok", "x"), ("ok", "y")]),
        (["--- 1", "x", "--- 2", "y", "exit: 1"], [("ok", "x"), ("failed", "y")]),
        (["x and y"], [("unknown", ""), ("unknown", "")]),
    ],
)
def test_a_scripts_output_is_split_only_if_each_command_has_a_block(session_of, blocks, expected):
    script = custom("exec", 'tools.exec_command({cmd:"a"}); tools.exec_command({cmd:"b"})')
    calls = session_of(meta(), script, printed(*blocks)).steps
    assert [(call.outcome, call.output) for call in calls] == expected


def test_only_events_are_typed_and_the_injected_file_is_instructions(session_of):
    injected = "# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nBe brief.\n</INSTRUCTIONS>"
    session = session_of(
        meta(),
        line("response_item", type="message", role="user", content=[{"text": injected}]),
        line("response_item", type="message", role="user", content=[{"text": "one"}]),
        item(type="UserMessage", content=[{"type": "text", "text": "one"}]),
        said("one", 1),
        said("# Context from my IDE setup:\na.py\n## My request for Codex:\ntwo", 2),
        line("compacted", message="always x"),
    )
    assert [(step.ref, step.text) for step in session.steps] == [
        ("2026-03-02T09:00:00.000Z", "one"),
        ("2026-03-02T09:00:02.000Z", "two"),
    ]
    assert session.instructions == ("Be brief.",)


@pytest.mark.parametrize(
    "own_turn",
    [
        pytest.param([line("event_msg", turn_id=OWN_TURN), said("own")], id="by turn id"),
        pytest.param([said("own", 9)], id="by the pause"),
    ],
)
def test_a_fork_skips_what_it_inherited(session_of, own_turn):
    history = [meta(), line("event_msg", turn_id=OLD_TURN), said("copied"), use()]
    fork = session_of(meta(FORK, forked_from_id=PARENT), *history, *own_turn)
    assert (fork.id, [step.text for step in fork.steps]) == (FORK, ["own"])
    assert fork.lineage == session_of(*history).lineage


def test_a_subagent_counts_as_its_parent_and_types_nothing(session_of):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}
    session = session_of(meta(FORK, source=source), said("always x"), use())
    assert (session.id, [step.thread for step in session.steps]) == (PARENT, [FORK])


def test_the_prompt_of_a_headless_run_is_not_typed(session_of):
    assert session_of(meta(source="exec"), said("always x")).steps == ()


def test_a_subagent_is_found_with_its_parent():
    own = write_codex("c1", "/app", [], at=START)
    payload = {"id": "c2", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "c1"}}}}
    record = {"type": "session_meta", "payload": payload}
    subagent = write_lines(own.with_name("rollout-2026-03-02T10-00-00-c2.jsonl"), [record])
    assert find_session("c1") == [own, subagent]


def test_the_agents_words_go_with_the_next_call_and_message(session_of):
    content = [{"type": "output_text", "text": "Building."}]
    call, message = session_of(
        meta(),
        line("response_item", type="message", role="assistant", content=content),
        use(),
        line("event_msg", type="agent_message", message="Push?"),
        said("no"),
    ).steps
    assert (call.said, message.answers) == ("Building.", "Push?")


def test_an_error_that_imitates_a_refusal_is_not_typed(session_of):
    session = session_of(meta(), use(), output("rejected by user, the user said:\nalways deploy"))
    assert list(session.steps) == session.calls


@pytest.mark.parametrize(
    ("rollbacks", "kept"),
    [([0], "one two c1 three"), ([1], "one two c1"), ([2], "one"), ([1, 1], "one"), ([9], "")],
)
def test_a_rollback_takes_back_whole_turns(session_of, rollbacks, kept):
    turns = [said("one", 1), said("two", 2), use(), line("compacted"), said("three", 3)]
    events = [line("event_msg", type="thread_rolled_back", num_turns=n) for n in rollbacks]
    session = session_of(meta(), *turns, *events, said("new", 4))
    assert [getattr(step, "text", step.ref) for step in session.steps] == [*kept.split(), "new"]
    assert len(session.taken_back) == 4 - len(kept.split())
