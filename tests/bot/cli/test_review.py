"""The same review in a terminal."""

import json
import os
import sys
from subprocess import run

import pytest

from signkeeper.bot.cli import COMMANDS
from tests.support.git import git
from tests.support.running import bad_flag, cli, failed_wrapper, work, write_config

ADD = ("add", "--title", "Tabs", "--problem", "Spaces creep in.", "--solution", "Use tabs.")


def counts():
    status = json.loads(cli("status", "--json").stdout)
    return [status[name] for name in ("pending", "approved", "applied", "rejected")]


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


@pytest.fixture
def four_lessons(repo):
    for sessions, program in zip((5, 4, 3, 2), ("aa", "bb", "cc", "dd"), strict=True):
        work(repo, bad_flag(program), sessions=sessions)
    assert "4 new lessons" in cli("extract").stdout


def test_review_approves_rejects_edits_and_skips(four_lessons, repo):
    output = cli("review", typed="a\nr not ours\nwhat?\ne\nSpell it `--color`.\nv\na\ns\n").stdout
    assert counts() == [1, 0, 2, 1]
    assert "Spell it `--color`." in (repo / "CLAUDE.md").read_text()
    assert git(repo, "rev-list", "--count", "HEAD") == "3"
    assert "\x1b" not in output


def test_review_stops_at_the_end_of_its_input(four_lessons):
    assert "4 lessons left" in cli("review", typed="").stdout


def test_apply_makes_one_commit_for_a_file_and_can_hold_it_back(four_lessons, repo):
    cli("review", "--no-apply", typed="a\na\nq\n")
    assert counts() == [2, 2, 0, 0]
    assert cli("apply", "--dry-run").stdout.count("+**Solution**") == 2
    assert git(repo, "status", "--short") == ""
    assert "no commit was asked for" in cli("apply", "--no-commit").stdout
    assert git(repo, "status", "--short") == "M CLAUDE.md"
    cli("apply")
    assert (git(repo, "rev-list", "--count", "HEAD"), git(repo, "status", "--short")) == ("2", "")
    assert "Nothing is waiting" in cli("apply").stdout


def test_verdicts_by_number(four_lessons):
    assert "has changed" in cli("approve", 1, "--revision", 7, code=1).stderr
    assert "committed" in cli("approve", "#1").stdout
    assert "Rejected" in cli("reject", 2, "too", "obvious").stdout
    assert "rejected already" in cli("approve", 2, code=1).stderr
    assert "Removed" in cli("undo", 1).stdout
    assert counts() == [2, 0, 0, 1]


def test_extract_takes_a_path_or_a_session_id(repo):
    first, second, _ = work(repo, failed_wrapper(), sessions=3)
    assert json.loads(cli("extract", first, "--json").stdout)["read"] == 1
    assert json.loads(cli("extract", second.stem, "--json").stdout)["pending"] == 1
    assert json.loads(cli("status", "--json").stdout)["sessions"] == 2
    assert "neither a path nor" in cli("extract", "nonesuch", code=1).stderr


def test_a_capture_from_elsewhere_can_be_given_its_project(repo):
    folder = work("/build/agent/app", failed_wrapper(), sessions=3)[0].parent
    assert "not on this machine" in cli("extract", folder).stdout
    assert "1 new lesson" in cli("extract", folder, "--project", repo).stdout


def test_add_asks_for_what_is_missing_and_adds_it_once():
    assert "Added #1" in cli(*ADD[:3], typed="Spaces creep in.\nUse tabs.\n").stdout
    assert "already #1" in cli(*ADD).stdout
    assert "--solution" in cli(*ADD[:5], typed="", code=2).stderr
    assert counts() == [1, 0, 0, 0]


def test_add_applies_at_once_to_a_folders_file(repo):
    (repo / "web").mkdir()
    cli(*ADD, "--target", "web/CLAUDE.md", "--apply")
    assert git(repo, "show", "--name-only", "--format=") == "web/CLAUDE.md"
    [sign] = json.loads(cli("list", "--json").stdout)["signs"]
    assert (sign["file"], sign["solution"], sign["number"]) == ("web/CLAUDE.md", "Use tabs.", 1)


def test_what_was_undone_can_be_added_again(repo):
    cli(*ADD, "--apply")
    cli("undo", 1)
    assert "Added #2" in cli(*ADD, "--apply").stdout
    assert (repo / "CLAUDE.md").read_text().count("Use tabs.") == 1


@pytest.mark.parametrize("target", ["../CLAUDE.md", ".git/CLAUDE.md", "setup.py"])
def test_add_refuses_a_target_that_is_not_ours(target):
    cli(*ADD, "--target", target, "--apply", code=1)
    assert counts() == [0, 0, 0, 0]


def test_a_file_that_refuses_keeps_the_verdict_for_apply(repo):
    (repo / "CLAUDE.md").chmod(0o444)
    assert "read-only" in cli(*ADD, "--apply", code=1).output
    assert "read-only" in cli("status").stdout
    (repo / "CLAUDE.md").chmod(0o644)
    cli("apply")
    assert counts() == [0, 0, 1, 0]


def test_settings_shape_the_sign_and_the_commit(repo):
    write_config(signs={"layout": "bullet", "commit_message": "chore({file}): {action} {title}"})
    cli(*ADD, "--apply")
    assert "\n- Use tabs.\n" in (repo / "CLAUDE.md").read_text()
    assert git(repo, "log", "-1", "--format=%s") == "chore(CLAUDE.md): add Tabs"


def test_preview_stores_nothing_and_needs_no_config_or_checkout():
    write_config(broken=True)
    folder = work("/no/such/app", failed_wrapper(), sessions=3)[0].parent
    [lesson] = json.loads(cli("preview", folder, "--json").stdout)["lessons"]
    assert (lesson["kind"], lesson["confidence"], lesson["promoted"]) == ("gotcha", 0.8, True)
    assert [set(seen) for seen in lesson["evidence"]] == [{"session", "ref"}] * 3
    assert lesson["rule"] in cli("preview", folder).stdout
    assert os.listdir(os.environ["SIGNKEEPER_HOME"]) == ["config.toml"]  # noqa: PTH208


def test_help_lists_every_command_and_misuse_exits_with_2():
    assert all(f"  {name} " in cli("help").stdout for name in COMMANDS)
    assert "--no-commit" in cli("help", "apply").stdout
    for words in (["nonesuch"], ["help", "nonesuch"], ["approve", "x"], ["preview"]):
        cli(*words, code=2)


def test_start_reviews_in_the_terminal_when_there_is_no_telegram(repo):
    work(repo, failed_wrapper(), sessions=3)
    assert "committed on main" in cli("start", typed="a\n").stdout


def test_with_no_transcripts_start_says_where_it_looked_and_plays_the_demo():
    command = [sys.executable, "-m", "signkeeper.bot.cli", "start"]
    output = run(command, input="", capture_output=True, text=True, check=True).stdout
    told = (os.environ["CODEX_HOME"], "Run `make test`", "committed on main", "0 of 2 since")
    assert all(part in output for part in (*told, "byte for byte"))
    assert counts() == [0, 0, 0, 0]
