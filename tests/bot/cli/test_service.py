"""Installing the daemon as a service."""

import os
import plistlib
import sys
from pathlib import Path

import pytest

from tests.support.running import cli


@pytest.fixture
def manager(tmp_path, monkeypatch):
    """Stands in for the service managers, which a test machine lacks; gives their calls."""
    folder, calls = tmp_path / 'my 100% "bin"', tmp_path / "calls"
    folder.mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return lambda: calls.read_text().splitlines()


def test_the_systemd_unit_has_the_users_path(manager, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    unit = Path.home() / ".config/systemd/user/signkeeper.service"
    cli("service", "install")
    assert '/my 100%% \\"bin\\""\n' in unit.read_text()
    assert f'ExecStart="{sys.executable}" "-m" "signkeeper.bot.cli" "run"' in unit.read_text()
    cli("service", "uninstall")
    assert [call.split()[1] for call in manager()] == ["daemon-reload", "enable", "disable"]
    assert "not installed" in cli("service", "uninstall").stdout


def test_the_launchd_agent_has_the_users_path(manager, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    agent = Path.home() / "Library/LaunchAgents/signkeeper.plist"
    cli("service", "install")
    assert plistlib.loads(agent.read_bytes())["EnvironmentVariables"]["PATH"] == os.environ["PATH"]
    cli("service", "uninstall")
    assert ([call.split()[0] for call in manager()], agent.exists()) == (
        ["bootstrap", "bootout"],
        False,
    )
