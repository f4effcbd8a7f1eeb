"""The `doctor` command."""

import json

import pytest

from tests.support.agents import write_pi, write_qwen
from tests.support.git import git
from tests.support.running import cli, failed_wrapper, work, write_config
from tests.support.sessions import START, ran
from tests.support.telegram import Refusal


def test_doctor_passes_a_sound_set_up_and_says_why_nothing_is_learned(repo, telegram):
    write_config(telegram=telegram.config()).chmod(0o600)
    work(repo, [ran("ls", "src")])
    assert "Nothing has been scanned yet" in cli("doctor").stdout
    cli("extract")
    report = cli("doctor").stdout
    assert all(part in report for part in ("@signs_bot", f"{repo}/CLAUDE.md", "No mistake has"))
    work(repo, failed_wrapper(), sessions=2)
    cli("extract")
    assert "No lesson is strong enough" in cli("doctor").stdout


def test_doctor_gives_the_fix_for_each_error(repo, telegram):
    def errors():
        checks = json.loads(cli("doctor", "--json", code=1).stdout)["checks"]
        return {check["topic"]: check["text"] for check in checks if check["level"] == "fault"}

    write_config(telegram=telegram.config(reviewers=[]))
    assert list(errors()) == ["config", "transcripts"]
    write_config(telegram=telegram.config())
    telegram.failures["sendChatAction"] = Refusal(400, "Bad Request: chat not found")
    work(repo, failed_wrapper())
    cli("extract")
    (repo / ".git" / "MERGE_HEAD").write_text(git(repo, "rev-parse", "HEAD"))
    assert "press Start" in errors()["telegram"]
    assert "merge" in errors()["app_one"]
    (repo / "CLAUDE.md").chmod(0o444)
    assert "read-only" in errors()["app_one"]


@pytest.mark.parametrize("deliver", ["commit", "branch"])
def test_doctor_names_an_agent_that_will_miss_the_signs(repo, deliver, monkeypatch):
    monkeypatch.chdir(repo)
    write_config(signs={"deliver": deliver})
    write_pi("p", repo, failed_wrapper(), at=START)
    write_qwen("q", repo, failed_wrapper(), at=START)
    cli("extract")
    assert "Qwen Code will not see them" in " ".join(cli("doctor").stdout.split())


def test_doctor_lists_agents_and_notes_a_changed_format_and_a_hidden_sign(repo, monkeypatch):
    git(repo, "mv", "CLAUDE.md", "AGENTS.md")
    git(repo, "commit", "-m", "Rename")
    session = write_pi("s", repo, failed_wrapper(), at=START)
    monkeypatch.chdir(repo)
    cli("extract")
    cli("add", "--title", "Tabs", "--problem", "Spaces.", "--solution", "Use tabs.", "--apply")
    (repo / "AGENTS.override.md").touch()
    session.write_text(session.read_text().replace('"version": 3', '"version": 4'))
    report = " ".join(cli("doctor").stdout.split())
    assert "pi: transcripts in" in report
    assert "no transcripts of Claude Code, Codex," in report
    assert "Pi may have changed its format" in report
    assert "Pi will not see the signs in" in report
    assert "Delete the empty AGENTS.override.md" in report
