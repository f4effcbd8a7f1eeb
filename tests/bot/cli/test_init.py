"""Pairing with Telegram."""

import re

import pytest

from signkeeper.bot.cli import init
from signkeeper.bot.telegram.pairing import Pairing
from signkeeper.core.config.file import load_config
from signkeeper.core.config.locations import config_file
from tests.support.running import cli, spawn
from tests.support.telegram import TOKEN


def pair(telegram, *flags, user, chat=None):
    with spawn("init", "--api-url", telegram.url, *flags) as init:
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
    config_file().write_text("# mine\n[signs]\ncommit = false\n")
    said = pair(telegram, "--exclude", "secret-app", user=42)
    config = load_config()
    assert (config.telegram.chat_id, config.telegram.reviewers) == (42, [42])
    assert (config.signs.commit, config.projects.exclude) == (False, ["secret-app"])
    assert (config.signs.layout, config.signs.personal) == ("section", "project")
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
    assert (load_config().signs.layout, load_config().signs.personal) == ("bullet", "global")


@pytest.mark.parametrize(("typed", "cure"), [("hello\n", "not a bot's"), ("1:wrong\n", "refuses")])
def test_init_writes_nothing_for_a_bad_token(telegram, typed, cure):
    error = cli("init", "--api-url", telegram.url, typed=typed, code=1).stderr
    assert cure in error
    assert "1:wrong" not in error
    assert not config_file().exists()


@pytest.mark.parametrize(
    ("answers", "here", "elsewhere"),
    [
        ("\n", "commit", "commit"),
        ("yes\npr\n\n", "pr", "pr"),
        ("branch\nonly\n", "branch", "commit"),
    ],
)
def test_init_asks_how_signs_are_delivered(repo, monkeypatch, answers, here, elsewhere):
    async def paired(*_):
        return Pairing(chat=1, user=1, name="Dev")

    monkeypatch.setattr(init, "_pair", paired)
    monkeypatch.setattr(init, "interactive", lambda: True)
    monkeypatch.chdir(repo)
    cli("init", typed=f"{TOKEN}\n{answers}")
    chosen = [load_config().signs_for(root).deliver for root in (repo, repo.parent / "other")]
    assert chosen == [here, elsewhere]
