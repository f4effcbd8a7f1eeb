import tarfile

import pytest

from signkeeper.core.agents.sessions import find_transcripts, read, read_as_recorded
from signkeeper.core.domain.errors import UserError
from signkeeper.core.domain.session import Message
from tests.support.transcripts import write_lines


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


def test_every_real_format_is_read_whole(shared, tmp_path):
    with tarfile.open(shared / "corpus" / "formats.tar.xz") as archive:
        archive.extractall(tmp_path / "real", filter="data")
    sessions = [read(file) for file in find_transcripts(tmp_path / "real")]
    assert {session.agent for session in sessions} == {"claude", "codex", "gemini"}
    assert all((session.cwd or session.cwd_hash) and not session.malformed for session in sessions)


def test_the_real_clients_sessions_give_the_same_failure_and_correction(shared, tmp_path):
    with tarfile.open(shared / "corpus" / "agent_samples.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    homes = [home for home in (tmp_path / "agent_samples").iterdir() if any(home.glob(".*"))]
    assert len(homes) == 7
    for home in homes:
        sessions = [read_as_recorded(file) for file in find_transcripts(home)]
        steps = [(session.id, step) for session in sessions for step in session.steps]
        typed = [step.text for _, step in steps if isinstance(step, Message)]
        failed = {one for one, step in steps if getattr(step, "exit_code", None) == 1}
        assert {session.agent for session in sessions} == {home.name.rstrip("2")}
        assert (len(failed), len(typed)) == (3, 4)
        assert not any("list the files" in text for text in typed)
