"""Words that were taken back teach nothing, and a session that was copied counts once."""

import json
import os
from contextlib import closing
from datetime import timedelta

import pytest

from signkeeper.core.agents.sessions import read
from signkeeper.core.learn.conclude import originals
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from tests.support import agents
from tests.support.running import context
from tests.support.sessions import START, ran, said
from tests.support.transcripts import iso, records_of, write_lines

ID = "5f0c2a7e91b4"
STEPS = [said("one"), ran("ls"), said("two"), ran("make"), said("three")]
LATER = START + timedelta(minutes=5)


def texts(path):
    session = read(path)
    kept = [getattr(step, "text", None) or step.command for step in session.steps]
    return kept, len(session.taken_back)


@pytest.mark.parametrize(
    ("write", "rewind", "added"),
    [
        (agents.write_pi, {"type": "message", "message": {"role": "user", "content": "4"}}, ["4"]),
        (agents.write_pi, {"type": "branch_summary", "summary": "always x"}, []),
        (agents.write_qwen, {"type": "system", "subtype": "rewind"}, []),
    ],
)
def test_a_branch_of_a_tree_that_was_left_is_taken_back(write, rewind, added):
    path, parent = write(ID, "/app", STEPS, at=START), f"{ID}-step0002-result"
    links = {"id": "new", "uuid": "new", "parentId": parent, "parentUuid": parent}
    write_lines(path, [*records_of(path), rewind | links])
    assert texts(path) == (["one", "ls", *added], 3)


@pytest.mark.parametrize(
    ("write", "table"),
    [(agents.write_opencode1, "session"), (agents.write_opencode2, "session_v2")],
)
def test_opencodes_undo_counts_before_it_deletes_anything(write, table):
    path = write(ID, "/app", STEPS, at=START)
    with closing(agents.opencode_database()[1]) as db:
        db.execute(f"UPDATE {table} SET revert = ?", [json.dumps({"messageID": f"{ID}-step0003"})])
    assert texts(path) == (["one", "ls"], 3)


@pytest.mark.parametrize(
    "write", [agents.write_opencode1, agents.write_copilot, agents.write_cline]
)
async def test_a_rewind_that_deletes_records_takes_the_rule_back(repo, write):
    steps = [said("hello"), said("go on"), said("From now on, always use pnpm, not npm.")]
    async with context(clock=lambda: LATER) as ctx:
        for kept, lessons in ((steps, 1), (steps[:2], 0)):
            write(ID, repo, kept, at=START)
            await scan(ctx)
            assert len(await verdicts.waiting(ctx)) == lessons


def droid_copy(original, records, made_at):
    header, *rest = records_of(original)
    header |= {"id": "copy", "parent": ID}
    copy = write_lines(original.with_name("copy.jsonl"), [header, *rest[:records]])
    copy.with_suffix(".settings.json").write_text('{"tags": []}')
    os.utime(copy, (0, made_at.timestamp()))
    return copy


def test_droids_rewind_is_a_copy_that_leaves_the_rest_behind():
    original = agents.write_droid(ID, "/app", STEPS, at=START)
    assert texts(droid_copy(original, 4, LATER)) == (["one", "ls"], 3)
    assert read(original.with_name("copy.jsonl")).lineage == ID


def test_what_follows_a_fork_or_precedes_a_compaction_in_droid_stands():
    original = agents.write_droid(ID, "/app", STEPS, at=START)
    assert texts(droid_copy(original, 4, START + timedelta(seconds=2))) == (["one", "ls"], 0)
    assert texts(droid_copy(original, 0, LATER)) == ([], 0)


@pytest.mark.parametrize("write", [agents.write_pi, agents.write_qwen, agents.write_copilot])
def test_a_fork_shares_its_originals_lineage_and_refs(write, tmp_path):
    original = write(ID, "/app", STEPS, at=START)
    (fork := tmp_path / "fork.jsonl").write_text(original.read_text().replace(f'"{ID}"', '"fork"'))
    assert (read(fork).id, read(fork).lineage) == ("fork", read(original).lineage)
    assert [step.ref for step in read(fork).steps] == [step.ref for step in read(original).steps]


def test_opencodes_fork_is_known_although_its_messages_have_new_ids():
    original, fork = (read(agents.write_opencode1(each, "/app", STEPS, at=START)) for each in "ab")
    assert (fork.lineage, fork.steps[2].ref) == (original.lineage, original.steps[2].ref)


def test_what_cline_imported_is_left_to_the_original():
    imported = {"sourceSessionId": "s1", "importedAt": iso(START + timedelta(seconds=2.5))}
    path = agents.write_cline(ID, "/app", STEPS, at=START, metadata={"importedFrom": imported})
    assert (texts(path), read(path).lineage) == ((["two", "make", "three"], 0), "s1")


def test_a_copy_of_a_copy_counts_as_the_first():
    lineages = [("a", "prompt"), ("b", "a"), ("c", "b"), ("d", "c"), ("x", "y"), ("y", "x")]
    assert originals(lineages).items() >= {"b": "a", "c": "a", "d": "a"}.items()
