"""Typed rules through whole scans: rewinds, copies, and the first release's notes."""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from signkeeper.core.domain.finding import StoredNotes
from signkeeper.core.extractors.messages import MESSAGES
from signkeeper.core.judges.history import History
from signkeeper.core.judges.statements import judge_statements
from signkeeper.core.learn.notes import decode_notes
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from tests.support.running import context
from tests.support.sessions import START, said
from tests.support.transcripts import write_claude, write_codex, write_gemini, write_lines

RULE = "Always use pnpm, not npm."


@pytest.fixture
async def ctx():
    async with context(clock=lambda: START + timedelta(days=1)) as opened:
        yield opened


async def peaks(ctx):
    await scan(ctx)
    return [found.lesson.peak for found in await verdicts.waiting(ctx)]


def records_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def event(second, **payload):
    stamp = (START + timedelta(hours=1, seconds=second)).isoformat()
    return {"timestamp": stamp, "type": "event_msg", "payload": payload}


@pytest.mark.parametrize("with_old_copy", [False, True])
@pytest.mark.parametrize(
    ("write", "rewind"),
    [
        (
            write_claude,
            {"type": "user", "uuid": "u", "parentUuid": "s1-start", "message": {"content": "hi"}},
        ),
        (write_codex, event(0, type="thread_rolled_back", num_turns=1)),
        (write_gemini, {"$rewindTo": "s1-step0002"}),
    ],
)
async def test_a_rewind_after_a_scan_takes_the_rule_back(ctx, repo, write, rewind, with_old_copy):
    path = write("s1", repo, [said("hello"), said(f"From now on, {RULE}")], at=START)
    if with_old_copy:
        shutil.copy(path, path.with_name(f"{path.stem}-copy.jsonl"))
    assert await peaks(ctx) == [80]
    write_lines(path, [*records_of(path), rewind])
    assert await peaks(ctx) == []


async def test_a_session_that_codex_imported_and_continued_counts_once(ctx, repo):
    original = write_claude("s1", repo, [said(RULE)], at=START)
    rollout = write_codex("t1", repo, [], at=START + timedelta(hours=1))
    turns = [
        event(1, type="task_started", turn_id="external-import-turn-1"),
        event(2, type="user_message", message=RULE),
        event(3, type="task_complete", turn_id="external-import-turn-1"),
    ]
    write_lines(rollout, [*records_of(rollout), *turns])
    assert await peaks(ctx) == [50]

    imports = {"records": [{"source_path": str(original), "imported_thread_id": "t1"}]}
    listed = Path(os.environ["CODEX_HOME"], "external_agent_session_imports.json")
    listed.write_text(json.dumps(imports))
    write_lines(rollout, [*records_of(rollout), event(9, type="user_message", message=RULE)])
    assert await peaks(ctx) == [50]
    [proposal] = await verdicts.waiting(ctx)
    assert proposal.lesson.occurrences == 2


async def test_a_copy_that_starts_midway_counts_as_its_original(ctx, repo):
    original = write_claude("s1", repo, [said("hello"), said(RULE)], at=START)
    resumed = write_claude("s2", repo, [said(RULE)], at=START + timedelta(hours=1))
    write_lines(resumed, [{**records_of(original)[-1], "sessionId": "s2"}, *records_of(resumed)])
    assert await peaks(ctx) == [50]


def from_the_first_release(*remarks):
    common = {"ref": "u1", "session": "s1", "at": "2026-03-02T09:00:00Z", "checksum": 7}
    body = json.dumps([{**common, "length": 47, **remark} for remark in remarks]).encode()
    decoded = decode_notes(MESSAGES, [StoredNotes("stated", 2, body)])
    assert not decoded.unreadable
    return History.of(decoded.notes)


@pytest.mark.parametrize(
    ("remark", "explicit"),
    [
        ({"text": "write commit messages in English", "force": 2}, [True]),
        ({"text": "the tests need Redis", "force": 2}, [True]),
        ({"text": "schreib Kommentare auf Englisch", "force": 2, "language": "de"}, [True]),
        ({"text": "use conventional commits", "force": 1, "correction": True}, [False]),
        ({"text": "never commit to main", "force": 1}, [False]),
        ({"text": "update the changelog", "rider": True, "topics": ["commit"]}, []),
    ],
)
def test_a_note_of_the_first_release_keeps_its_force(remark, explicit):
    history = from_the_first_release(remark)
    assert remark["text"] in history.messages[0].text
    assert [finding.explicit for finding in judge_statements(history)] == explicit


def test_the_first_releases_notes_on_one_message_are_one_message():
    history = from_the_first_release(
        {"text": "never commit to main", "force": 1},
        {"slot": 1, "text": "use named exports", "force": 2},
    )
    assert [message.ref for message in history.messages] == ["u1"]
    assert len(list(judge_statements(history))) == 2
