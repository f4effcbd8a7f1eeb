"""init, doctor, the service, and the daemon as a process."""

import json
import os
import plistlib
import re
import signal
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from signkeeper.core.config.file import load_config
from signkeeper.core.config.locations import config_file
from tests.support.git import git
from tests.support.running import cli, failed_wrapper, until, work, write_config
from tests.support.sessions import ran
from tests.support.telegram import TOKEN, Refusal


def start(*words):
    command = [sys.executable, "-m", "signkeeper.bot.cli", *words]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True)


def pair(telegram, *flags, user, chat=None):
    with start("init", "--api-url", telegram.url, *flags) as init:
        init.stdin.write(f"Use this token to access the HTTP API: {TOKEN}\n")
        init.stdin.flush()
        said = ""
        while not (link := re.search(r"t\.me/signs_bot\?start(?:group)?=(\w+)\n", said)):
            line = init.stdout.readline()
            assert line, init.stderr.read()
            said += line
        telegram.type("/start guess", user=666)
        telegram.type(f"/start {link[1]}", user=user, chat=chat)
        assert init.wait() == 0
        return said + init.stdout.read() + init.stderr.read()


def test_init_pairs_by_a_link_and_writes_a_private_config(telegram):
    config_file().write_text("# mine\n[signs]\nlayout = 'bullet'\n")
    said = pair(telegram, "--exclude", "secret-app", user=42)
    config = load_config()
    assert (config.telegram.chat_id, config.telegram.reviewers) == (42, [42])
    assert (config.signs.layout, config.projects.exclude) == ("bullet", ["secret-app"])
    assert "# mine" in config_file().read_text()
    assert config_file().stat().st_mode & 0o077 == 0
    assert "pass through Telegram's servers" in said
    assert TOKEN not in said
    assert ([message.chat for message in telegram.messages], list(telegram.updates)) == ([42], [])


def test_init_pairs_a_group_and_adds_a_reviewer(telegram):
    pair(telegram, "--group", user=42, chat=-9)
    pair(telegram, "--reviewer", user=43)
    settings = load_config().telegram
    assert (settings.chat_id, settings.reviewers) == (-9, [42, 43])


@pytest.mark.parametrize(("typed", "cure"), [("hello\n", "not a bot's"), ("1:wrong\n", "refuses")])
def test_init_writes_nothing_for_a_bad_token(telegram, typed, cure):
    error = cli("init", "--api-url", telegram.url, typed=typed, code=1).stderr
    assert cure in error
    assert "1:wrong" not in error
    assert not config_file().exists()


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


def test_doctor_gives_the_cure_for_each_fault(repo, telegram):
    def faults():
        checks = json.loads(cli("doctor", "--json", code=1).stdout)["checks"]
        return {one["topic"]: one["text"] for one in checks if one["level"] == "fault"}

    write_config(telegram=telegram.config(reviewers=[]))
    assert list(faults()) == ["config", "transcripts"]
    write_config(telegram=telegram.config())
    telegram.failures["sendChatAction"] = Refusal(400, "Bad Request: chat not found")
    work(repo, failed_wrapper())
    cli("extract")
    (repo / ".git" / "MERGE_HEAD").write_text(git(repo, "rev-parse", "HEAD"))
    assert "press Start" in faults()["telegram"]
    assert "merge" in faults()["app_one"]
    (repo / "CLAUDE.md").chmod(0o444)
    assert "read-only" in faults()["app_one"]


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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_the_daemon_runs_alone_beside_the_cli_and_stops_cleanly(repo, telegram, stop):
    write_config(telegram=telegram.config())
    work(repo, failed_wrapper(), sessions=3)
    telegram.failures["getMe"] = Refusal(401, "Unauthorized")
    with start("run") as running:
        try:
            await until(lambda: telegram.refusals)
            telegram.failures.clear()
            [card] = await until(lambda: telegram.cards)
            with start("run") as second:
                assert "already running" in second.stderr.read()
                assert second.wait() == 1
            with start("approve", "1") as command:
                assert "committed" in command.stdout.read()
            await until(lambda: "committed" in card.text)
        finally:
            running.send_signal(stop)
        log = running.stderr.read()
    assert (running.returncode, "Traceback" in log, TOKEN[10:] in log) == (0, False, False), log
    assert "refuses the bot's token" in log
