from pathlib import Path

import pytest

from signkeeper.core.agents.registry import transcript_folders
from signkeeper.core.agents.sessions import find_session, find_transcripts
from signkeeper.core.domain.errors import UserError
from tests.support.sessions import START, said
from tests.support.transcripts import write_claude, write_codex, write_gemini, write_lines


def test_each_transcript_is_found_once_at_any_depth(tmp_path):
    found = [
        "A.JSONL",
        "b/c/d.jsonl",
        "e.jsonl.zst",
        "f.jsonl",
        "session-1.json",
        "session-2.jsonl",
    ]
    others = ["f.jsonl.zst", "session-2.json", "package.json", "._A.jsonl", "agent-1.meta.json"]
    for name in found + others:
        write_lines(tmp_path / "all" / name, [])
    assert find_transcripts(tmp_path / "all") == [tmp_path / "all" / name for name in found]
    assert find_transcripts(named := tmp_path / "all" / "package.json") == [named]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere"):
        find_transcripts(tmp_path / "nowhere")


def test_an_unset_or_empty_variable_means_the_agents_default(monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.setenv("CODEX_HOME", "")
    monkeypatch.setenv("GEMINI_CLI_HOME", "~/g")
    home = Path.home()
    assert transcript_folders() == {
        "claude": [home / ".claude/projects"],
        "codex": [home / ".codex/sessions", home / ".codex/archived_sessions"],
        "gemini": [home / "g/.gemini/tmp"],
    }


@pytest.mark.parametrize("write", [write_claude, write_codex, write_gemini])
def test_a_session_is_found_by_its_whole_id(write):
    own = write("aaaaaaaa-1", "/app", [said("go")], at=START)
    write("aaaaaaaa-2", "/other", [said("go")], at=START)
    assert find_session("aaaaaaaa-1") == [own]
    assert [find_session(wrong) for wrong in ("aaaaaaaa", "1", "*", "")] == [[]] * 4


def test_claudes_subagents_are_found_below_and_beside():
    own = write_claude("s1", "/app", [said("go")], at=START)
    record = {"type": "user", "sessionId": "s1", "isSidechain": True}
    below = write_lines(own.parent / "s1/subagents/agent-1.jsonl", [record])
    beside = write_lines(own.parent / "agent-2.jsonl", [record])
    write_lines(own.parent / "agent-3.jsonl", [{**record, "sessionId": "s2"}])
    assert find_session("s1") == [own, below, beside]


def test_codexs_and_geminis_subagents_are_found():
    codex = write_codex("c1", "/app", [], at=START)
    payload = {"id": "c2", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "c1"}}}}
    record = {"type": "session_meta", "payload": payload}
    spawned = write_lines(codex.with_name("rollout-2026-03-02T10-00-00-c2.jsonl"), [record])
    gemini = write_gemini("g1", "/app", [], at=START)
    nested = write_gemini("g2", "/app", [], at=START, folder=gemini.parent / "g1")
    assert (find_session("c1"), find_session("g1")) == ([codex, spawned], [gemini, nested])
