"""The back end for OpenAI-compatible endpoints."""

import json

import pytest

from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.model.asking import ask
from signkeeper.core.model.question import LARGEST_REPLY, ModelError, Unavailable
from tests.support.model import QUESTION, TOKENS, Response, completion

KEY = "open-sesame"
READY = '{"ready": true}'


async def asked(model, **settings):
    return await ask(ModelSettings(**model.config(**settings)), QUESTION)


async def test_it_sends_the_name_the_key_the_schema_and_one_message(model):
    reply = await asked(model, key=KEY)
    await asked(model)
    keyed, keyless = model.requests
    assert (reply.data, reply.tokens) == ({"ready": True}, TOKENS)
    assert (keyed["path"], keyed["model"]) == ("/v1/chat/completions", "scripted")
    assert keyed["key"] == f"Bearer {KEY}"
    assert keyed["response_format"]["json_schema"]["schema"] == QUESTION.schema
    assert keyed["messages"] == [{"role": "user", "content": QUESTION.prompt}]
    assert keyless == keyed | {"key": None}


async def test_a_local_endpoint_is_not_reached_through_a_proxy(model, telegram, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", telegram.url)
    assert (await asked(model)).data == {"ready": True}


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        (["max_tokens", "temperature"], {"max_completion_tokens", "response_format"}),
        (["response_format"], {"max_tokens", "temperature"}),
        (["response_format", "temperature", "max_tokens", "max_completion_tokens"], set()),
    ],
)
async def test_a_parameter_that_the_server_refuses_is_left_out(model, refused, kept):
    def answer(prompt):
        for name in refused:
            if name in model.requests[-1]:
                return Response(400, f"Unsupported parameter: '{name}'".encode())
        return READY

    model.answer = answer
    assert (await asked(model)).data == {"ready": True}
    last = model.requests[-1]
    assert last.keys() - {"model", "messages", "path", "key"} == kept
    assert last.get("max_completion_tokens", QUESTION.reply_tokens) == QUESTION.reply_tokens
    assert set(model.prompts) == {QUESTION.prompt}


@pytest.mark.parametrize(
    ("content", "data"),
    [
        pytest.param(f"```json\n{READY}\n```", {"ready": True}, id="fence"),
        pytest.param(f"For {{x}}: {READY} Not {{}}.", {"ready": True}, id="braces in prose"),
        pytest.param(f'<think>{{"ready": false}} {{</think>{READY}', {"ready": True}, id="think"),
        pytest.param('Maybe {"ready": false}.</think>No.', None, id="no opening tag"),
        pytest.param(f"<think>Maybe {READY}", None, id="still thinking"),
        pytest.param('{"ready": "a </think> b"}', {"ready": "a </think> b"}, id="tag in a value"),
        pytest.param(
            [
                {"type": "text", "text": '{"ready":'},
                {"type": "thinking", "thinking": [{"text": "hm"}]},
                {"type": "text", "text": "true}"},
            ],
            {"ready": True},
            id="content parts",
        ),
        pytest.param('{"ready": [{"a": 1}, ', None, id="a part of an unfinished answer"),
        pytest.param('{"ready": "\\ud800"}', None, id="not Unicode"),
        pytest.param("Sure!", None, id="prose"),
        pytest.param(None, None, id="no content"),
        pytest.param('{"a":' * 90_000, None, id="deep"),
    ],
)
async def test_the_answer_is_found_in_what_surrounds_it(model, content, data):
    model.answer = lambda prompt: completion(content)
    assert (await asked(model)).data == data


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5}, 15),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 95}, 95),
        ({"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40}}, 50),
        ({"completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 40}}, 45),
        ({"total_tokens": -9}, None),
        ({"total_tokens": "many"}, None),
        (None, None),
    ],
)
async def test_reasoning_is_counted_once_and_an_odd_count_loses_no_answer(model, usage, tokens):
    body = {"choices": [{"message": {"content": READY}}], "usage": usage}
    model.answer = lambda prompt: Response(200, json.dumps(body).encode())
    reply = await asked(model)
    assert (reply.data, reply.tokens) == ({"ready": True}, tokens)


@pytest.mark.parametrize(
    ("response", "kind", "tokens", "cure"),
    [
        (Response(401, f"bad key {KEY}".encode()), Unavailable, 0, "`model.key`"),
        (Response(404, b"no such \x1b[2Jmodel"), Unavailable, 0, "`model.name`"),
        (Response(429), Unavailable, 0, "asked again later"),
        (Response(400, b"too long"), ModelError, 0, "`model.tokens_per_call`"),
        (Response(400, b"max_tokens temperature json_schema"), ModelError, 0, "`model.name`"),
        (Response(500), ModelError, 0, "asked again later"),
        (Response(200, b"<html>\xff"), Unavailable, 0, "ends in /v1"),
        (Response(200, b'{"choices": [], "usage": {}}'), ModelError, None, "ends in /v1"),
        (Response(200, b'{"cho', {"Content-Length": 99}), ModelError, None, "broke off"),
        (completion(READY, "length"), ModelError, TOKENS, "cut short"),
        (Response(200, b" " * (LARGEST_REPLY + 1)), ModelError, None, "4 MB"),
    ],
)
async def test_an_error_has_its_cost_and_its_cure(model, response, kind, tokens, cure):
    model.answer = lambda prompt: response
    with pytest.raises(ModelError, match=cure) as raised:
        await asked(model, key=KEY)
    assert (raised.type, raised.value.tokens) == (kind, tokens)
    assert KEY not in str(raised.value)
    assert str(raised.value).isprintable()


async def test_a_server_that_hangs_or_is_down_is_given_up(model):
    model.awake.clear()
    with pytest.raises(ModelError, match="timeout_seconds"):
        await asked(model, timeout_seconds=0.05)
    model.close()
    with pytest.raises(Unavailable, match="cannot be reached"):
        await asked(model)


def test_a_key_that_no_header_can_carry_is_refused(model):
    with pytest.raises(ValueError, match="Copy it again"):
        ModelSettings(**model.config(key="“curly”"))
