"""What a person types is what is written, and what their files hold stays on the machine."""

import json

import pytest

from tests.support.running import cli

ADD = ("add", "--title", "Tabs", "--problem", "Spaces creep in.", "--solution", "Use tabs.")
KEY = "ghp_" + "a1B2" * 9


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


def test_a_key_in_a_nearby_line_is_not_on_the_card(repo):
    (repo / "CLAUDE.md").write_text(f"- Publish with `mill push all` and the key {KEY}\n")
    cli(*ADD[:-1], "Publish with `mill push all` on Fridays.")
    card = cli("review", typed="").stdout
    assert "the key [redacted]" in card
    assert KEY not in card


def test_a_sign_written_by_hand_is_listed_without_keys_or_terminal_controls(repo):
    (repo / "CLAUDE.md").write_text(f"## Signs\n- Log in with {KEY} \x1b[2Jfirst\n")
    [sign] = json.loads(cli("list", "--json").stdout)["signs"]
    assert sign["solution"] == "Log in with [redacted] first"
