"""The back end for Codex."""

import json
from itertools import pairwise

import pytest

from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.model.asking import ask
from signkeeper.core.model.codex import account
from signkeeper.core.model.question import ModelError, Unavailable
from tests.support.clients import CHATGPT, codex_answers, codex_fails, prints
from tests.support.model import QUESTION

CODEX = ModelSettings(command="codex")


async def test_it_runs_read_only_with_the_login_and_saves_nothing(install_client, monkeypatch):
    monkeypatch.setenv("CODEX_API_KEY", "made-up")
    codex = install_client("codex", codex_answers('{"ready": true}'))
    reply = await ask(CODEX, QUESTION)
    await ask(ModelSettings(command=str(codex.path), name="small"), QUESTION)
    call, named = codex.calls
    words, values = call["words"], dict(pairwise(call["words"]))
    assert (reply.data, reply.tokens, call["prompt"]) == ({"ready": True}, 32, QUESTION.prompt)
    assert (words[0], words[-1], values["-s"]) == ("exec", "-", "read-only")
    assert {"--ephemeral", "features.shell_tool=false", "features.hooks=false"} <= set(words)
    assert json.loads(call["files"][values["--output-schema"]]) == QUESTION.schema
    assert "CODEX_API_KEY" not in call["environment"]
    assert "--model" not in words
    assert dict(pairwise(named["words"]))["--model"] == "small"


async def test_prose_is_no_answer_but_is_paid_for(install_client):
    install_client("codex", "print('not JSON'); " + codex_answers("Done."))
    reply = await ask(CODEX, QUESTION)
    assert (reply.data, reply.tokens) == (None, 32)


@pytest.mark.parametrize(
    ("code", "kind", "tokens", "cure"),
    [
        (codex_fails("You've hit your usage limit."), Unavailable, 0, "usage limit is reached"),
        (codex_fails("unexpected status 401 Unauthorized"), Unavailable, 0, "`codex login`"),
        (codex_fails("The 'x' model is not supported"), Unavailable, 0, "`model.name`"),
        (codex_fails("unexpected status 503"), Unavailable, 0, "asked again later"),
        (codex_fails("ran out of room in the context window"), ModelError, 0, "tokens_per_call"),
        (codex_fails("Something new"), ModelError, None, "up to date.*Something new"),
        ("sys.exit('unexpected argument')", Unavailable, 0, "up to date.*unexpected argument"),
        (prints({"type": "turn.started"}, status=1), ModelError, None, "up to date"),
    ],
    ids=lambda value: str(value)[-20:],
)
async def test_an_error_has_its_cost_and_its_cure(install_client, code, kind, tokens, cure):
    install_client("codex", code)
    with pytest.raises(ModelError, match=cure) as raised:
        await ask(CODEX, QUESTION)
    assert (raised.type, raised.value.tokens) == (kind, tokens)


@pytest.mark.parametrize(
    ("status", "payer"),
    [
        (CHATGPT, "your ChatGPT plan, within its usage limits"),
        (
            "print('Logged in using an API key - sk-***abcd', file=sys.stderr)",
            "Codex's API key, which is billed by the token",
        ),
        ("sys.exit('Not logged in')", None),
    ],
)
async def test_the_account_is_named_without_asking_a_model(install_client, status, payer):
    codex = install_client("codex", status=status)
    assert await account(CODEX) == payer
    assert [call["words"] for call in codex.calls] == [["login", "status"]]
