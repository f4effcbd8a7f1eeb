"""The back end for Claude Code, and the running of a command."""

import asyncio
import json
import os
from itertools import pairwise
from pathlib import Path

import pytest

from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.model.asking import ask
from signkeeper.core.model.claude import account
from signkeeper.core.model.question import ModelError, Unavailable
from signkeeper.core.transcripts.own_calls import FOLDER_PREFIX
from tests.support.clients import (
    CLAUDE_USAGE,
    LOGGED_OUT,
    SUBSCRIBED,
    claude_answers,
    claude_fails,
    claude_result,
    prints,
)
from tests.support.model import QUESTION
from tests.support.running import until

CLAUDE = ModelSettings(command="claude")
READY = {"ready": True}
NOT_LOGGED_IN = claude_fails("Not logged in · Please run /login", api_error="no_credential")
HAS_KEY = prints({"loggedIn": True, "authMethod": "api_key", "apiKeySource": "ANTHROPIC_API_KEY"})


def by_key(with_key, without):
    return f"exec({with_key!r} if 'ANTHROPIC_API_KEY' in environ else {without!r})"


async def test_it_is_one_bare_call_in_an_empty_folder(install_client, monkeypatch):
    monkeypatch.setenv("SIGNKEEPER_TELEGRAM_TOKEN", "1:token")
    claude = install_client("claude", claude_answers(READY))
    reply = await ask(CLAUDE, QUESTION)
    [call] = claude.calls
    values, environment = dict(pairwise(call["words"])), call["environment"]
    assert (reply.data, reply.tokens, call["prompt"]) == (READY, 32, QUESTION.prompt)
    assert {"-p", "--safe-mode", "--no-session-persistence"} <= set(call["words"])
    assert (values["--tools"], values["--model"], values["--max-turns"]) == ("", "sonnet", "1")
    assert json.loads(values["--json-schema"]) == QUESTION.schema
    assert environment["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] == str(QUESTION.reply_tokens)
    assert "SIGNKEEPER_TELEGRAM_TOKEN" not in environment
    assert Path(call["folder"]).name.startswith(FOLDER_PREFIX)
    assert not call["files"]
    assert not Path(call["folder"]).exists()


async def test_a_wrapper_of_any_name_is_asked_as_claude_code_and_nothing_else(install_client):
    wrapper = install_client("codex-or-claude", claude_answers(READY))
    settings = ModelSettings(command=str(wrapper.path), name="opus")
    assert (await ask(settings, QUESTION)).data == READY
    assert "codex-or-claude" in await account(settings)
    [call] = wrapper.calls
    assert call["words"][-2:] == ["--model", "opus"]


@pytest.mark.parametrize(
    ("code", "data"),
    [
        pytest.param(
            prints([{"type": "system"}, claude_result(structured_output=READY)]), READY, id="list"
        ),
        pytest.param(prints(claude_result(result='Here: {"ready": true}')), READY, id="as text"),
        pytest.param(prints(claude_result(result="Done.")), None, id="prose"),
        pytest.param(claude_fails(subtype="error_max_turns"), None, id="out of turns"),
        pytest.param(
            claude_fails(subtype="error_max_structured_output_retries"), None, id="out of tries"
        ),
    ],
)
async def test_the_answer_is_read_in_each_form(install_client, code, data):
    install_client("claude", code)
    assert (await ask(CLAUDE, QUESTION)).data == data


@pytest.mark.parametrize(
    ("code", "kind", "tokens", "cure"),
    [
        (NOT_LOGGED_IN, Unavailable, 0, "not logged in. Run `claude auth login`"),
        (claude_fails(api_error_status=401), Unavailable, 0, "refused. Run `claude auth login`"),
        (
            claude_fails("resets 3pm", api_error="usage_limit_reached", api_error_status=429),
            Unavailable,
            0,
            "usage limit.*resets 3pm",
        ),
        (claude_fails(api_error_status=529), Unavailable, 0, "overloaded"),
        (claude_fails(api_error_status=529, usage=CLAUDE_USAGE), ModelError, 32, "overloaded"),
        (claude_fails(api_error_status=404), Unavailable, 0, "`model.name`"),
        (claude_fails(api_error="connection_failed"), Unavailable, 0, "Check the network"),
        (claude_fails(api_error_status=400), ModelError, 0, "`model.tokens_per_call`"),
        (claude_fails("Something new"), Unavailable, 0, "up to date.*Something new"),
        ("sys.exit('error: unknown option')", Unavailable, 0, "up to date.*unknown option"),
        ("print([])", ModelError, None, "up to date"),
        ("print('[' * 99999)", ModelError, None, "up to date"),
        ("while True: print('y' * 9999)", ModelError, None, "4 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_an_error_has_its_cost_and_its_cure(install_client, code, kind, tokens, cure):
    install_client("claude", code)
    with pytest.raises(ModelError, match=cure) as raised:
        await ask(CLAUDE, QUESTION)
    assert (raised.type, raised.value.tokens) == (kind, tokens)


@pytest.mark.parametrize(
    ("is_subscribed", "server", "payer"),
    [
        pytest.param(True, "", "subscription (max)", id="the login wins"),
        pytest.param(False, "", "ANTHROPIC_API_KEY", id="no login"),
        pytest.param(True, "http://127.0.0.1:9", "ANTHROPIC_API_KEY", id="a server of its own"),
    ],
)
async def test_the_account_that_is_named_is_the_one_that_pays(
    install_client, monkeypatch, is_subscribed, server, payer
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server)
    answer = claude_answers(READY)
    claude = install_client(
        "claude",
        by_key(answer, answer if is_subscribed else NOT_LOGGED_IN),
        by_key(HAS_KEY, SUBSCRIBED if is_subscribed else LOGGED_OUT),
    )
    assert payer in await account(CLAUDE)
    assert (await ask(CLAUDE, QUESTION)).data == READY
    assert ("ANTHROPIC_API_KEY" in claude.questions[-1]["environment"]) == ("KEY" in payer)


@pytest.mark.parametrize("status", [LOGGED_OUT, "print('Hello')", "sys.exit('unknown command')"])
async def test_there_is_no_account_without_a_login(install_client, status):
    install_client("claude", status=status)
    assert await account(CLAUDE) is None


async def test_a_missing_or_broken_command_is_named(install_client):
    assert await account(CLAUDE) is None
    with pytest.raises(Unavailable, match="was not found"):
        await ask(CLAUDE, QUESTION)
    install_client("claude").path.write_text("not a program")
    with pytest.raises(Unavailable, match="could not be run"):
        await ask(CLAUDE, QUESTION)


async def test_a_command_is_ended_when_its_question_is_dropped(install_client):
    claude = install_client("claude", "time.sleep(600)")
    asking = asyncio.create_task(ask(CLAUDE, QUESTION))
    [call] = await until(lambda: claude.calls)
    asking.cancel()
    await asyncio.wait([asking])
    with pytest.raises(ProcessLookupError):
        os.kill(call["pid"], 0)
