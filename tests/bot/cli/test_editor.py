"""Consent to the editor, `editor show`, and the spending in `status`."""

import json
from functools import partial

import pytest

from signkeeper.bot.cli import init
from signkeeper.bot.telegram.pairing import Pairing
from signkeeper.core.config.file import load_config
from signkeeper.core.config.locations import config_file
from signkeeper.core.learn import consent
from signkeeper.core.learn.editing import Editor
from signkeeper.core.learn.scan import scan
from tests.support.clients import CHATGPT, LOGGED_OUT, claude_answers
from tests.support.editor import finds
from tests.support.running import (
    cli,
    context,
    daemon,
    failed_wrapper,
    has_problem,
    until,
    work,
    write_config,
)
from tests.support.sessions import said
from tests.support.telegram import TOKEN

ASKED = "Send this?"
NO_LESSONS = claude_answers({"lessons": [], "vetoes": []})


@pytest.fixture(autouse=True)
def history(repo, model, monkeypatch):
    monkeypatch.chdir(repo)
    model.answer = finds()
    work(repo, [said("Mend the importer, it skips rows"), *failed_wrapper()])


@pytest.fixture
def terminal(monkeypatch):
    for name in ("consent", "editor", "init", "run"):
        monkeypatch.setattr(f"signkeeper.bot.cli.{name}.interactive", lambda: True)


@pytest.fixture
def claude(install_client):
    return install_client("claude", NO_LESSONS)


@pytest.fixture
def other(tmp_path):
    (tmp_path / "bank/.git").mkdir(parents=True)
    work(tmp_path / "bank", [said("Round the interest down, please")])
    return tmp_path / "bank"


def spending():
    return json.loads(cli("status", "--json").stdout)["model"]


def test_a_yes_sends_what_was_shown_and_the_allowance_pays(terminal, claude, other):
    shown = cli("editor", "show", ".").stdout
    assert claude.calls == []
    output = cli("start", typed="l\nbnak\nl\nbank\ns\nyes\n").output
    assert [call["prompt"] for call in claude.questions] == [shown]
    settings = load_config().model
    assert (settings.command, settings.send, settings.exclude) == ("claude", "all", ["bank"])
    told = ("subscription (max)", "can miss", f"{settings.history_tokens:,} tokens", "is bnak")
    assert all(part in output for part in (*told, shown))
    assert spending() == {
        "tokens_today": 0,
        "calls_today": 1,
        "tokens_per_day": 100_000,
        "history_tokens": settings.history_tokens,
        "history_tokens_spent": 32,
        "tokens_total": 32,
        "unread_sessions": 0,
        "unread_messages": 0,
    }
    assert f"32 of {settings.history_tokens:,} for the history · 32 in all" in cli("status").stdout
    assert ASKED not in cli("start").output


@pytest.mark.parametrize(("typed", "asks_again"), [("n\n", False), ("\nperhaps\n", True)])
def test_nothing_is_sent_without_a_yes_and_a_no_is_remembered(terminal, claude, typed, asks_again):
    assert ASKED in cli("start", typed=typed).output
    assert (ASKED in cli("start").output) == asks_again
    assert claude.questions == [] and not load_config().model


def test_with_no_terminal_nothing_is_asked(claude):
    assert ASKED not in cli("start", typed="y\n").output
    assert "at a terminal" in cli("editor", "setup", typed="y\n", code=1).stderr
    assert claude.calls == [] and not config_file().exists()


def test_only_a_client_that_is_logged_in_is_offered(terminal, install_client):
    install_client("claude", status=LOGGED_OUT)
    assert ASKED not in cli("start").output
    assert "codex login" in cli("editor", "setup", code=1).stderr
    install_client("codex", status=CHATGPT)
    output = cli("start").output
    assert "ChatGPT plan" in output and "AGENTS.md" in output


def test_init_asks_after_pairing_and_counts_no_excluded_project(
    terminal, claude, other, monkeypatch
):
    async def paired(*_):
        return Pairing(chat=1, user=1, name="Dev")

    monkeypatch.setattr(init, "_pair", paired)
    output = cli("init", "--exclude", "bank", typed=f"{TOKEN}\ny\n").output
    assert "1 project (app_one)" in output
    assert load_config().telegram and load_config().model.send == "all"


@pytest.mark.parametrize(("typed", "send"), [("n\n", "typed"), ("y\n", "all")])
def test_the_first_releases_table_is_offered_more_once(terminal, model, typed, send):
    write_config(model=model.config(tokens_per_day=50_000))
    assert "only what you typed" in cli("start", typed=typed).output
    assert ASKED not in cli("start").output
    assert (load_config().model.send, load_config().model.tokens_per_day) == (send, 50_000)
    assert bool(model.times_shown("unrecognized")) == (send == "all")


def test_another_back_end_gets_neither_the_old_key_nor_the_old_name(terminal, claude, model):
    write_config(model=model.config(send="all", key="the-old-key", exclude=["bank"]))
    cli("editor", "setup", "--client", "claude", typed="y\n")
    assert (load_config().model.name, load_config().model.key) == ("", "")
    cli("editor", "setup", "--url", model.url, "--name", "big", typed="the-new-key\ny\n")
    settings = load_config().model
    assert (settings.command, settings.name, settings.key) == ("", "big", "the-new-key")
    assert settings.exclude == ["bank"] and model.prompts == claude.questions == []
    assert "http://" in cli("editor", "setup", "--url", "nowhere", code=1).stderr


@pytest.mark.parametrize(("flags", "typed"), [(["--off"], ""), ([], "n\n")])
def test_switching_off_keeps_the_projects_that_were_left_out(terminal, model, flags, typed):
    write_config(model=model.config(send="all", exclude=["bank"]))
    cli("editor", "setup", *flags, typed=typed)
    assert ASKED not in cli("start").output
    assert spending() is None and model.prompts == []
    cli("editor", "setup", typed="y\n")
    assert load_config().model.exclude == ["bank"]


def test_a_project_that_was_read_can_still_be_left_out(terminal, model):
    write_config(model=model.config(send="all"))
    cli("extract", "--model")
    cli("editor", "setup", typed="l\napp_one\ny\n")
    assert load_config().model.exclude == ["app_one"]


async def test_telegram_shows_the_spending(telegram, model):
    async with daemon(telegram.config(), model=model.config(history_tokens=50_000)):
        await until(lambda: model.prompts)
        telegram.type("/status")
        await until(lambda: any("50,000 for the history" in m.text for m in telegram.messages))


async def test_switching_off_stops_an_editor_that_is_running(model):
    write_config(model=model.config(send="all"))
    async with context(model=model.config(send="all")) as ctx:
        await scan(ctx)
        editor = Editor(ctx, ctx.config.model, partial(scan, ctx, []))
        await consent.switch_off(ctx)
        await editor.read_due()
        assert model.prompts == [] and await has_problem(ctx, "Restart")


def test_show_and_status_keep_to_what_may_be_sent(model, repo, other):
    work(repo, failed_wrapper("lint"))
    write_config(model=model.config(exclude=["bank"]))
    shown = cli("editor", "show").stdout
    assert "importer" in shown and "unrecognized" not in shown and "interest" not in shown
    assert cli("editor", "show", "bank").stdout == ""
    assert "nonesuch" in cli("editor", "show", "nonesuch", code=1).stderr
    assert "Waiting to be read: 1 session." in cli("status").stdout
    assert model.prompts == []
