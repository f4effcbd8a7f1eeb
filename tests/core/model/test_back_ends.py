import asyncio
import json
import os
from pathlib import Path

import pytest
from pydantic import ValidationError

from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.model.asking import ask, estimate
from signkeeper.core.model.check import PROBE, check
from signkeeper.core.model.question import LARGEST_REPLY
from signkeeper.core.transcripts.own_calls import FOLDER_PREFIX, OPENING
from tests.support.model import TOKENS, completion, stand_in
from tests.support.running import cli, until, write_config

KEY = "open-sesame"


def printing(**result):
    return f"print({json.dumps({'subtype': 'success', 'is_error': False} | result)!r})"


async def test_the_endpoint_gets_the_name_the_key_and_the_schema(model):
    reply = await ask(ModelSettings(**model.config(key=KEY)), PROBE)
    await ask(ModelSettings(**model.config()), PROBE)
    keyed, keyless = model.requests
    assert (reply.data, reply.tokens) == ({"ready": True}, TOKENS)
    assert (keyed["path"], keyed["model"]) == ("/v1/chat/completions", "scripted")
    assert (keyed["key"], keyless["key"]) == (f"Bearer {KEY}", None)
    assert keyed["response_format"]["json_schema"]["schema"] == PROBE.schema


async def test_a_local_endpoint_is_not_reached_through_a_proxy(model, telegram, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", telegram.url)
    assert await check(ModelSettings(**model.config())) == ""


async def test_a_fenced_answer_with_no_count_is_taken_and_charged_by_estimate(model):
    fenced = {"choices": [{"message": {"content": '```json\n{"ready": true}\n```'}}]}
    model.failure = (200, json.dumps(fenced).encode(), {})
    settings = ModelSettings(**model.config())
    reply = await ask(settings, PROBE)
    assert (reply.data, reply.tokens) == ({"ready": True}, estimate(settings, PROBE))


@pytest.mark.parametrize(
    ("status", "body", "cure"),
    [
        pytest.param(401, f"bad key {KEY}".encode(), "`model.key`", id="refused"),
        pytest.param(404, b"no such model", "`model.name`", id="not found"),
        pytest.param(429, b"", "asked again later", id="rate limit"),
        pytest.param(200, b"<html>\xff", "ends in /v1", id="a web page"),
        pytest.param(200, b'{"choices": []}', "ends in /v1", id="no choice"),
        pytest.param(200, completion("Sure!"), "follow a JSON schema", id="prose"),
        pytest.param(200, completion(None), "follow a JSON schema", id="no content"),
        pytest.param(200, completion('{"ready": 7}'), "follow a JSON schema", id="wrong shape"),
        pytest.param(200, completion('{"a":' * 9000 + "}"), "follow a JSON schema", id="deep"),
        pytest.param(200, completion('{"ready": true}', "length"), "cut short", id="cut short"),
        pytest.param(200, b" " * (LARGEST_REPLY + 1), "256 KB", id="huge"),
    ],
)
async def test_an_endpoints_fault_comes_with_its_cure(model, status, body, cure):
    model.failure = (status, body, {})
    fault = await check(ModelSettings(**model.config(key=KEY)))
    assert cure in fault
    assert KEY not in fault


async def test_an_endpoint_that_hangs_or_is_down_is_given_up(model):
    settings = ModelSettings(**model.config(timeout_seconds=0.05))
    model.awake.clear()
    assert "`model.timeout_seconds`" in await check(settings)
    model.close()
    assert "cannot be reached" in await check(ModelSettings(**model.config()))


async def test_the_command_runs_headless_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNKEEPER_TELEGRAM_TOKEN", "1:token")
    usage = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 7}
    command = stand_in(tmp_path, printing(structured_output={"ready": True}, usage=usage))
    reply = await ask(ModelSettings(command=command, name="small"), PROBE)
    call = json.loads((tmp_path / "call.json").read_text())
    assert (reply.data, reply.tokens) == ({"ready": True}, 32)
    assert call["words"] == [
        *("-p", "--safe-mode", "--tools", "", "--no-session-persistence"),
        *("--output-format", "json", "--json-schema", json.dumps(PROBE.schema), "--model", "small"),
    ]
    assert call["prompt"].startswith(OPENING)
    assert call["environment"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert "SIGNKEEPER_TELEGRAM_TOKEN" not in call["environment"]
    assert Path(call["folder"]).name.startswith(FOLDER_PREFIX)
    assert not Path(call["folder"]).exists()


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        pytest.param(printing(is_error=True, result="Not logged in"), "Not logged in", id="error"),
        pytest.param(printing(result="Done."), "follow a JSON schema", id="no structured output"),
        pytest.param(
            printing(is_error=True, structured_output={"ready": True}, usage={"output_tokens": 9}),
            "follow a JSON schema",
            id="an error that cost tokens",
        ),
        pytest.param("sys.exit('unknown option')", "unknown option", id="an old client"),
        pytest.param("while True: print('y' * 9999)", "256 KB", id="endless"),
    ],
)
async def test_a_commands_fault_is_named(tmp_path, code, fault):
    assert fault in await check(ModelSettings(command=stand_in(tmp_path, code)))


async def test_a_missing_command_is_named(tmp_path):
    assert "`model.command`" in await check(ModelSettings(command=str(tmp_path / "absent")))


async def test_a_command_is_ended_when_its_question_is_dropped(tmp_path):
    asking = asyncio.create_task(
        check(ModelSettings(command=stand_in(tmp_path, "time.sleep(600)")))
    )
    await until((tmp_path / "call.json").exists)
    asking.cancel()
    await asyncio.wait([asking])
    with pytest.raises(ProcessLookupError):
        os.kill(json.loads((tmp_path / "call.json").read_text())["pid"], 0)


def test_a_key_that_no_header_can_carry_is_refused(model):
    with pytest.raises(ValidationError, match="Copy it again"):
        ModelSettings(**model.config(key="“curly”"))


def test_doctor_checks_the_model(model):
    def model_check():
        checks = json.loads(cli("doctor", "--json", code=1).stdout)["checks"]
        return next((one["level"], one["text"]) for one in checks if one["topic"] == "model")

    write_config(model=model.config())
    assert model_check()[0] == "ok"
    model.failure = (401, b"", {})
    level, text = model_check()
    assert level == "fault"
    assert "`model.key`" in text
