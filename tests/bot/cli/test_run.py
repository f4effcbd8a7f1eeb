"""The `start` command."""

import os
import sys
from subprocess import run

import pytest

from signkeeper.core.config.file import load_config
from tests.support.running import cli, failed_wrapper, proposal_counts, work, write_config


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


def test_start_reviews_in_the_terminal_when_there_is_no_telegram(repo):
    work(repo, failed_wrapper(), sessions=3)
    assert "committed on main" in cli("start", typed="a\n").stdout


@pytest.mark.parametrize("user", ["new", "scanned before", "no terminal", "config", "signs"])
def test_only_a_new_user_at_a_terminal_is_set_up_with_one_line_signs(repo, monkeypatch, user):
    monkeypatch.setattr("signkeeper.bot.cli.run.interactive", lambda: user != "no terminal")
    work(repo, failed_wrapper(), sessions=3)
    if user == "scanned before":
        cli("extract")
    elif user == "config":
        write_config()
    elif user == "signs":
        cli("add", "--title", "Tabs", "--problem", "Mixed.", "--solution", "Use tabs.", "--apply")
    cli("start", typed="a\n")
    is_new = user in ("new", "scanned before")
    lead = "- " if is_new else "**Solution**: "
    assert f"\n{lead}Run `pnpm run test`" in (repo / "CLAUDE.md").read_text()
    assert (load_config().signs.personal == "global") == is_new


def test_with_no_transcripts_start_says_where_it_looked_and_plays_the_demo():
    command = [sys.executable, "-m", "signkeeper.bot.cli", "start"]
    output = run(command, input="", capture_output=True, text=True, check=True).stdout
    told = (os.environ["CODEX_HOME"], "Run `make test`", "committed on main", "✗✗✗ │ ✓✓")
    assert all(part in output for part in (*told, "byte for byte"))
    assert proposal_counts() == [0, 0, 0, 0]
