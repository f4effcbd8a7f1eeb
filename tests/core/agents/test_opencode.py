import json
import os
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from signkeeper.core.agents.opencode import AGENT
from signkeeper.core.agents.sessions import read, transcript_stamps, transcripts_of
from signkeeper.core.domain.errors import UserError
from signkeeper.core.learn.scan import scan
from signkeeper.core.store import transcripts
from signkeeper.core.transcripts import database
from tests.support.agents import opencode_database, write_opencode1, write_opencode2
from tests.support.running import context
from tests.support.sessions import START, ran, said

STEPS = [said("one"), ran("make", "no rule", code=2), said("two")]
REFUSAL = "The user rejected permission to use this specific tool call"
WITH_REASON = {"status": "error", "error": f"{REFUSAL} with the following feedback: use just"}


def execute(sql, *values):
    with closing(opencode_database()[1]) as db:
        db.execute(sql, values)


def with_part(part):
    """A session of version 1 whose call is replaced by this part."""
    path = write_opencode1("s", "/app", STEPS, at=START)
    execute("UPDATE part SET data = ? WHERE id = 's-step0002-part'", json.dumps(part))
    return read(path).steps[1:-1]


def tool(name, **state):
    return {"type": "tool", "tool": name, "callID": "c", "state": {"status": "completed", **state}}


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (tool("bash", output="(no output)", metadata={"exit": 1}), ("failed", 1, "")),
        (tool("bash", metadata={"exit": 2.0}), ("failed", 2)),
        (tool("bash", metadata={"exit": "2"}), ("failed", 2)),
        (tool("bash", output="x", metadata={"exit": None}), ("unknown", None, "x")),
        (tool("bash", output="terminated command after exceeding timeout 5 ms"), ("failed", None)),
        (tool("bash", status="running"), ("unknown",)),
        (tool("bash", status="error", error="Tool execution aborted"), ("unknown",)),
        (tool("bash", status="error", error=f"{REFUSAL}."), ("refused",)),
        (tool("shell", status="error", error={"type": "permission.rejected"}), ("refused",)),
        (tool("invalid", output="no such tool"), ("failed",)),
    ],
)
def test_the_exit_code_and_the_error_give_the_outcome(part, expected):
    [call] = with_part(part)
    assert (call.outcome, call.exit_code, call.output)[: len(expected)] == expected


def test_a_reason_is_typed_only_if_the_tool_is_opencodes_own():
    assert with_part(tool("bash", **WITH_REASON))[1].text == "use just"
    assert len(with_part(tool("wiki_search", **WITH_REASON))) == 1


def test_an_answer_is_typed_unless_it_was_picked():
    asked = {"questions": [{"question": "Which?", "options": [{"label": "a, b"}, {"label": "c"}]}]}
    _, answer = with_part(tool("question", input=asked, metadata={"answers": [["a, b", "mine"]]}))
    assert (answer.text, answer.answers) == ("mine", "Which?")


def test_a_patch_gives_a_call_for_each_file_and_a_command_has_its_folder():
    patch = "*** Begin Patch\n*** Update File: a.py\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
    calls = with_part(tool("apply_patch", input={"patchText": patch}))
    assert [(call.action, call.path, call.after) for call in calls] == [
        ("edit", "a.py", "y"),
        ("create", "b.py", "z"),
    ]
    assert with_part(tool("bash", input={"command": "ls", "workdir": "ui"}))[0].cwd == "/app/ui"


def test_neither_added_text_nor_added_quotes_are_typed():
    path = write_opencode1(
        "s", "/app", [said('"say \\"hi\\""'), said("2")], at=START, headless=True
    )
    added = json.dumps({"type": "text", "text": "always x", "synthetic": True})
    execute("INSERT INTO part VALUES ('z', 's-step0001', 's', 0, ?)", added)
    assert read(path).steps[0].text == 'say "hi"'


def test_version_2_may_keep_a_replys_parts_in_a_table():
    path = write_opencode2("s", "/app", STEPS, at=START)
    execute("CREATE TABLE session_part (message_id, ordinal, data)")
    execute("INSERT INTO session_part VALUES ('s-step0002', 0, ?)", json.dumps(tool("skill")))
    assert read(path).steps[1].tool == "skill"


def test_an_upgraded_session_is_one_transcript_read_from_where_it_went_on():
    path = write_opencode1("s", "/app", STEPS, at=START)
    before = read(path)
    write_opencode2("s", "/app", STEPS, at=START)
    assert transcripts_of(AGENT) == [path]
    assert read(path).steps[1].tool == "shell"
    assert [step.ref for step in read(path).steps] == [step.ref for step in before.steps]
    write_opencode1("s", "/app", [*STEPS, said("three")], at=START)
    assert read(path).steps[-1].text == "three"


def test_a_row_that_changes_in_place_changes_the_stamp():
    path = write_opencode1("s", "/app", STEPS[:2], at=START)
    before = transcript_stamps([path])
    execute("UPDATE part SET time_updated = time_updated + 1")
    assert transcript_stamps([path]) != before


def test_a_resting_database_is_listed_again_only_once_it_changes(monkeypatch):
    first = write_opencode2("a", "/app", STEPS, at=START)
    os.utime(first.parent, (1, 1))
    assert transcripts_of(AGENT) == [first]
    with monkeypatch.context() as patch:
        patch.delattr(sqlite3, "connect")
        assert list(transcript_stamps(transcripts_of(AGENT))) == [first]
    second = write_opencode2("b", "/app", STEPS, at=START)
    os.utime(first.parent, (2, 2))
    assert transcripts_of(AGENT) == [first, second]


def test_a_live_database_is_read_through_its_log_and_a_closed_one_is_left_as_it_was():
    file, writer = opencode_database()
    with closing(writer):
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("SELECT * FROM credential").fetchall()
        path = write_opencode2("s", "/app", STEPS, at=START)
        writer.execute("BEGIN IMMEDIATE")
        assert Path(f"{file}-wal").stat().st_size
        assert len(read(path).steps) == 3
    before = file.read_bytes()
    assert len(read(path).steps) == 3
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


@pytest.mark.parametrize(
    "sql", ["SELECT * FROM credential", "DELETE FROM session", "VACUUM INTO ':memory:'"]
)
def test_sqlite_refuses_to_read_credentials_to_write_or_to_copy(sql):
    file = write_opencode1("s", "/app", STEPS, at=START).parent
    with database.open_database(file, AGENT.tables) as db, pytest.raises(sqlite3.DatabaseError):
        db.execute(sql)


def test_a_locked_database_says_that_it_will_be_tried_again(monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    path = write_opencode1("s", "/app", STEPS, at=START)
    with closing(opencode_database()[1]) as writer:
        writer.executescript("BEGIN EXCLUSIVE; DELETE FROM part;")
        with pytest.raises(database.DatabaseBusy):
            read(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE session_v2 RENAME TO chats", "no table of sessions"),
        ("CREATE TABLE session_v3 (id)", "no table of sessions"),
        ("ALTER TABLE session_message RENAME seq TO place", "changed its format"),
        ("ALTER TABLE session_message RENAME data TO body", "changed its format"),
    ],
)
def test_a_changed_database_names_the_cause(change, cause):
    write_opencode2("s", "/app", STEPS, at=START)
    execute(change)
    [path] = transcripts_of(AGENT)
    with pytest.raises(UserError, match=cause):
        read(path)


async def test_a_scan_reports_a_changed_database_until_it_can_be_read(repo):
    write_opencode2("s", repo, STEPS, at=START)
    async with context() as ctx:
        for old, new, skipped in (("seq", "place", 1), ("place", "seq", 0)):
            execute(f"ALTER TABLE session_message RENAME {old} TO {new}")
            await scan(ctx)
            assert (await transcripts.skipped(ctx.store.read)).total() == skipped


def test_a_damaged_row_costs_only_its_message():
    path = write_opencode2("s", "/app", STEPS, at=START)
    execute("UPDATE session_message SET data = ? WHERE seq = 1", b'{"content": \xff')
    assert ([step.text for step in read(path).steps], read(path).malformed) == (["one", "two"], 1)


@pytest.mark.parametrize("session_id", ["a/../b", "..", "a.b c"])
def test_any_id_makes_a_path_in_the_database(session_id):
    write_opencode2(session_id, "/app", STEPS, at=START + timedelta(1))
    assert [read(path).id for path in transcripts_of(AGENT)] == [session_id]
