"""The examples in docs/reference/api.md work as they are printed."""

import asyncio
import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from signkeeper.core.config.schema import Config
from tests.support.api import DATE_FIX, TOKEN, proposed, serving
from tests.support.running import cli

PAGE = (Path(__file__).parents[3] / "docs/reference/api.md").read_text(encoding="utf-8")


def example(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_requests_work(repo):
    port = Config.model_validate(tomllib.loads(example("toml"))).api.port
    async with serving() as api:
        await proposed(api, repo)
        script = example("sh").replace(f":{port}/", f":{api.base_url.port}/")
        shell = await asyncio.create_subprocess_exec(
            *("sh", "-ec", script),
            cwd=repo,
            env={"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "TOKEN": TOKEN},
            stdout=asyncio.subprocess.PIPE,
        )
        printed = (await shell.communicate())[0].decode()
    assert shell.returncode == 0
    _, analyzed, found, _, approved = json.loads(f"[{printed.replace('}{', '},{')}]")
    assert analyzed["analysis"]["failedTasks"] == 1
    assert [gotcha["content"] for gotcha in found["gotchas"]] == [DATE_FIX]
    assert approved["committed"]


def test_the_build_log_is_read(repo, tmp_path):
    log = tmp_path / "build.jsonl"
    log.write_text(example("jsonl").replace("/home/dev/app", str(repo)))
    shown = cli("analyze", log).stdout
    assert "2 tasks: 2 passed, 0 failed, 1 retried." in shown
    assert "Add the `.js` extension" in shown
    assert "malformed" not in shown
