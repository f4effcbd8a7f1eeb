"""The `start` command."""

import os
import sys
from subprocess import run

import pytest

from tests.support.running import cli, failed_wrapper, proposal_counts, work


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


def test_start_reviews_in_the_terminal_when_there_is_no_telegram(repo):
    work(repo, failed_wrapper(), sessions=3)
    assert "committed on main" in cli("start", typed="a\n").stdout


def test_with_no_transcripts_start_says_where_it_looked_and_plays_the_demo():
    command = [sys.executable, "-m", "signkeeper.bot.cli", "start"]
    output = run(command, input="", capture_output=True, text=True, check=True).stdout
    told = (os.environ["CODEX_HOME"], "Run `make test`", "committed on main", "✗✗✗ │ ✓✓")
    assert all(part in output for part in (*told, "byte for byte"))
    assert proposal_counts() == [0, 0, 0, 0]
