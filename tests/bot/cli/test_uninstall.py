"""Taking signkeeper off a machine."""

import json
import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from signkeeper.bot.cli import uninstall
from tests.support.git import git
from tests.support.running import cli, write_config

RULE = "Run `make migrate` first."


@pytest.fixture
def home():
    write_config(api={"port": 8377, "token": "a-token-for-tests-only"})
    return Path(os.environ["SIGNKEEPER_HOME"])


@pytest.fixture
def signed(repo, home, monkeypatch):
    monkeypatch.chdir(repo)
    cli("add", "--title", "T", "--problem", "P", "--solution", RULE, "--apply")
    return repo / "CLAUDE.md"


def test_it_needs_a_yes_and_deletes_only_its_own_files(home, signed):
    before = signed.read_bytes()
    (home / "notes.txt").write_text("mine")
    refused = cli("uninstall", typed="y\n", code=2)
    assert "config.toml" in refused.stdout and "--yes" in refused.stderr
    assert (home / "signkeeper.db").exists()
    cli("uninstall", "--yes")
    assert ([file.name for file in home.iterdir()], signed.read_bytes()) == (["notes.txt"], before)
    assert "nothing of signkeeper's" in cli("uninstall").stdout


def test_at_a_terminal_it_asks_and_can_remove_the_marks(home, signed, repo, monkeypatch):
    monkeypatch.setattr(uninstall, "interactive", lambda: True)
    cli("uninstall", typed="\n", code=1)
    signed.chmod(0o444)
    assert "read-only" in cli("uninstall", typed="y\ny\n", code=1).stderr
    assert "<!--" in signed.read_text() and (home / "signkeeper.db").exists()
    signed.chmod(0o644)
    cli("uninstall", typed="y\ny\n")
    assert RULE in signed.read_text() and "<!--" not in signed.read_text()
    assert (home.exists(), git(repo, "rev-list", "--count", "HEAD")) == (False, "2")


def test_a_damaged_config_and_database_go_too_but_not_under_a_running_daemon(home):
    for name in ("config.toml", "signkeeper.db"):
        (home / name).write_text("damaged " * 100)
    with FileLock(home / "daemon.lock"):
        assert "still running" in cli("uninstall", "--yes", code=1).stderr
    assert "leave out --remove-marks" in cli("uninstall", "-y", "--remove-marks", code=1).stderr
    cli("uninstall", "--yes")
    assert not home.exists()


def test_the_service_and_the_plugin_are_removed(home, tmp_path, monkeypatch):
    calls, programs = tmp_path / "calls", tmp_path / "bin"
    programs.mkdir()

    def install(name):
        (programs / name).write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')
        (programs / name).chmod(0o755)

    install("systemctl")
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(sys, "platform", "linux")
    unit = Path.home() / ".config/systemd/user/signkeeper.service"
    unit.parent.mkdir(parents=True)
    unit.touch()
    record = Path(os.environ["CLAUDE_CONFIG_DIR"], "plugins/installed_plugins.json")
    record.parent.mkdir()
    plugins = {name: [{"scope": "user"}] for name in ("signkeeper@signkeeper", "other@market")}
    record.write_text(json.dumps({"version": 2, "plugins": plugins}))

    assert "Remove it with /plugin" in cli("uninstall", "--yes", code=1).stderr
    assert (home / "config.toml").exists() and not list(Path.home().rglob("*.service"))
    install("claude")
    cli("uninstall", "--yes")
    assert calls.read_text().splitlines() == [
        "--user disable --now signkeeper.service",
        "plugin uninstall signkeeper@signkeeper --scope user",
    ]
