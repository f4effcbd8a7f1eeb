import tarfile

import pytest

from signkeeper.core.agents.sessions import find_session, find_transcripts, read, read_as_recorded
from signkeeper.core.domain.errors import UserError
from tests.support.sessions import START, edited, ran, said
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


@pytest.mark.parametrize("write", [write_claude, write_codex, write_gemini])
def test_a_session_is_found_by_its_whole_id(write):
    own = write("aaaaaaaa-1", "/app", [said("go")], at=START)
    write("aaaaaaaa-2", "/other", [said("go")], at=START)
    assert find_session("aaaaaaaa-1") == [own]
    assert [find_session(wrong) for wrong in ("aaaaaaaa", "1", "*", "")] == [[]] * 4


@pytest.mark.parametrize("write", [write_claude, write_codex, write_gemini])
def test_every_agent_gives_the_same_steps(write):
    steps = [said("use the café menu"), edited("a.py"), ran("make", "no rule", code=2)]
    session = read_as_recorded(write("session-one", "/app", steps, at=START))
    message, edit, shell = session.steps
    assert (session.id, session.cwd, session.started) == ("session-one", "/app", START)
    assert message.text == "use the café menu"
    assert (edit.action, edit.path, edit.before, edit.after) == ("edit", "/app/a.py", "old", "new")
    assert (shell.command, shell.exit_code, shell.output) == ("make", 2, "no rule")


def test_every_real_format_is_read_whole(shared, tmp_path):
    with tarfile.open(shared / "corpus" / "formats.tar.xz") as archive:
        archive.extractall(tmp_path / "real", filter="data")
    sessions = [read(file) for file in find_transcripts(tmp_path / "real")]
    assert {session.agent for session in sessions} == {"claude", "codex", "gemini"}
    assert all((session.cwd or session.cwd_hash) and not session.malformed for session in sessions)
