"""Installing the daemon as a service. `trials/service.py` does it with a real daemon."""

import os
import plistlib
import sys
from pathlib import Path

import pytest

from signkeeper.bot.cli import service
from signkeeper.bot.environment import check_environment, fingerprints, service_environment
from signkeeper.core.config.schema import Config
from tests.support.running import cli

# Like the real one, it is slow to unload a service, and then refuses it for a while.
LAUNCHCTL = """
case $1 in
bootstrap) [ -s $0.loaded ] && exit 37
    [ -s $0.busy ] && { : > $0.busy; echo 'Bootstrap failed: 5' >&2; exit 5; }
    echo running > $0.loaded;;
bootout) echo ending > $0.loaded; echo yes > $0.busy
    echo 'Boot-out failed: 36: Operation now in progress' >&2; exit 36;;
print) read state < $0.loaded || exit 113
    [ $state = ending ] && : > $0.loaded; echo "state = $state";;
esac
""".replace("$0", '"$0"')


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a stand-in on PATH, since a test machine has no service manager."""
    folder = tmp_path / 'my 100% "bin"'
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(service, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(sys, "platform", "linux")

    def install(name, script=""):
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/{name}\n{script}')
        (folder / name).chmod(0o755)
        return lambda: (tmp_path / name).read_text().splitlines()

    return install


@pytest.fixture
def daemon_answers(monkeypatch):
    async def ask(*_, seconds):
        return ""

    monkeypatch.setattr(service, "ask", ask)


def test_the_systemd_unit_has_the_users_path(program, daemon_answers):
    calls, unit = program("systemctl"), Path.home() / ".config/systemd/user/signkeeper.service"
    assert "is running" in cli("service", "install").stdout
    assert '/my 100%% \\"bin\\""\n' in unit.read_text()
    assert f'ExecStart="{sys.executable}" "-m" "signkeeper.bot.cli" "run"' in unit.read_text()
    assert "installed, but not running" in cli("doctor", code=1).stdout
    cli("service", "uninstall")
    assert [call.split()[1] for call in calls()] == ["daemon-reload", "enable", "disable"]
    assert "not installed" in cli("service", "uninstall").stdout


@pytest.mark.parametrize("linger", ["yes", "no"])
def test_it_says_when_a_logout_would_stop_it(program, daemon_answers, linger):
    program("systemctl")
    program("loginctl", f"echo Linger={linger}")
    assert ("enable-linger" in cli("service", "install").stderr) == (linger == "no")


def test_a_daemon_that_dies_at_once_is_reported_with_its_log(program):
    program("systemctl", '[ "$2" != is-active ]')
    program("journalctl", "echo The API cannot listen")
    said = cli("service", "install", code=1)
    assert "is running" not in said.output
    assert "did not start" in said.stderr and "The API cannot listen" in said.stderr


def test_a_daemon_in_a_terminal_is_not_taken_for_the_service(program, monkeypatch):
    program("systemctl")
    monkeypatch.setattr(service, "is_running", lambda folder: True)
    assert "another signkeeper is running" in cli("service", "install").stdout


def test_launchd_is_given_time_to_unload_the_old_agent(program, daemon_answers, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    calls = program("launchctl", LAUNCHCTL)
    agent = Path.home() / "Library/LaunchAgents/signkeeper.plist"
    cli("service", "install")
    assert plistlib.loads(agent.read_bytes())["EnvironmentVariables"]["PATH"] == os.environ["PATH"]
    assert cli("service", "install").stderr == ""
    again = ["bootout", "print", "print", "bootstrap", "bootstrap"]
    assert [call.split()[0] for call in calls()[1:]] == again
    assert "failed" not in cli("service", "uninstall").stdout
    assert not agent.exists()


@pytest.mark.parametrize(
    ("name", "value", "config", "kept"),
    [
        ("https_proxy", "http://proxy:1", {}, True),
        ("all_proxy", "socks5://proxy:1", {}, True),
        ("SSL_CERT_FILE", "/etc/work.pem", {}, True),
        ("SSH_AUTH_SOCK", "/run/user/1/ssh", {}, True),
        ("SSH_AUTH_SOCK", "/private/tmp/com.apple.launchd.x/Listeners", {}, False),
        ("GIT_DIR", "/app/.git", {}, False),
        ("GH_TOKEN", "x", {}, False),
        ("GH_TOKEN", "x", {"project": {"app": {"deliver": "pr"}}}, True),
        ("ANTHROPIC_API_KEY", "x", {"model": {"command": "codex"}}, False),
        ("ANTHROPIC_API_KEY", "x", {"model": {"command": "claude"}}, True),
    ],
)
def test_the_service_gets_what_made_the_terminal_work(monkeypatch, name, value, config, kept):
    monkeypatch.setenv(name, value)
    found = service_environment(Config.model_validate(config))
    assert found.get(name) == (value if kept else None)


def test_the_daemon_names_what_it_lacks_and_an_ssh_agent_that_is_gone(monkeypatch, tmp_path):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    with monkeypatch.context() as terminal:
        terminal.setenv("https_proxy", "http://me:hunter2@proxy:1")
        terminal.setenv("PATH", "/elsewhere")
        seen = fingerprints(Config())
        assert (check_environment(Config(), seen), "hunter2" in str(seen)) == ([], False)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "gone"))
    lacks, gone = check_environment(Config(), seen)
    assert ("terminal's https_proxy." in lacks.text, "agent is gone" in gone.text) == (True, True)
