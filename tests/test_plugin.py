"""What can be checked without Claude Code. trials/real_client_loop.py runs the real one."""

import json
import os
import re
import shlex
import shutil
import subprocess
from importlib.metadata import version

import click
import pytest
import yaml

from signkeeper.bot.cli.group import cli as main
from signkeeper.core.exchange.backlog_format import parse
from signkeeper.core.instructions.signs import read_signs
from tests.support.examples import CHECKOUT, blocks
from tests.support.running import until

PLUGIN = CHECKOUT / "plugin"
SKILL = PLUGIN / "skills/managing-signs"
COMMANDS = ["add", "apply", "extract", "help", "list", "review", "status"]


def front_matter(page):
    return yaml.safe_load(page.read_text().split("---\n")[1])


def test_the_marketplace_installs_the_plugin_at_the_packages_version():
    [listed] = json.loads((CHECKOUT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    manifest = json.loads((CHECKOUT / listed["source"] / ".claude-plugin/plugin.json").read_text())
    assert (manifest["name"], manifest["version"]) == (listed["name"], version("signkeeper"))


def test_there_are_seven_commands_and_each_calls_its_namesake():
    assert sorted(page.stem for page in (PLUGIN / "commands").iterdir()) == COMMANDS
    for name in COMMANDS:
        assert f"`signkeeper {name}" in (PLUGIN / f"commands/{name}.md").read_text()


@pytest.mark.parametrize("name", COMMANDS)
def test_the_model_can_neither_start_a_command_nor_decide_unasked(name):
    page = PLUGIN / f"commands/{name}.md"
    settings = front_matter(page)
    assert settings["disable-model-invocation"] is True
    allowed = re.findall(r"Bash\((.*?):\*\)", settings.get("allowed-tools", ""))
    assert set(allowed) <= {f"signkeeper {name}", "signkeeper review --json"}
    assert not {"signkeeper add", "signkeeper review"} & set(allowed)
    # The client would run !`…` in a shell, with the arguments pasted in.
    assert "!`" not in page.read_text()
    assert "$ARGUMENTS" not in page.read_text().replace("<typed>$ARGUMENTS</typed>", "")


def test_every_command_line_in_the_plugin_is_one_that_signkeeper_takes():
    pages = "".join(page.read_text() for page in PLUGIN.rglob("*.md"))
    lines = set(re.findall(r"`signkeeper ([^`]+)`", pages))
    assert "approve N --revision R" in lines
    for line in lines:
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group):
            _, command, words = command.resolve_command(click.Context(command), words)
        options = {name for item in command.params for name in item.opts + item.secondary_opts}
        assert {word for word in words if re.match(r"--\w", word)} <= options, line


def test_the_skill_links_its_three_references_whose_examples_are_valid():
    assert front_matter(SKILL / "SKILL.md")["name"] == SKILL.name
    linked = re.findall(r"\]\((references/.*?)\)", (SKILL / "SKILL.md").read_text())
    assert len(linked) == 3
    assert {SKILL / link for link in linked} == set((SKILL / "references").iterdir())
    backlog = parse(blocks(SKILL / "references/backlog-schema.md", "yaml")[0], "example")
    assert (len(backlog.entries), backlog.problems) == (1, [])
    examples = blocks(SKILL / "references/claude-md-format.md", "markdown")
    assert [sign.layout for text in examples for sign in read_signs(text)] == [
        "section",
        "learning",
    ]


def run_hook(tmp_path, name, *programs):
    """Run the hook as the client does, from a folder with a space, with only these programs."""
    root = shutil.copytree(PLUGIN, tmp_path / "my plugins")
    (tmp_path / "bin").mkdir(exist_ok=True)
    for program in ("sh", *programs):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    [event] = json.loads((root / "hooks/hooks.json").read_text())["hooks"][name]
    env = {"PATH": str(tmp_path / "bin"), "CLAUDE_PLUGIN_ROOT": str(root)}
    command = event["hooks"][0]["command"]
    done = subprocess.run(
        command, shell=True, env=env, cwd=tmp_path, input=b"{}", capture_output=True, timeout=30
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["SessionStart", "SessionEnd"])
def test_a_hook_is_silent_where_signkeeper_is_not_installed(tmp_path, name):
    assert run_hook(tmp_path, name) == (0, b"")


@pytest.mark.parametrize("detacher", ["setsid", "nohup"])
async def test_the_hook_returns_while_the_scan_still_runs(tmp_path, detacher):
    if not shutil.which(detacher):
        pytest.skip(f"this system has no {detacher}")
    (tmp_path / "bin").mkdir()
    os.mkfifo(tmp_path / "gate")
    slow = tmp_path / "bin/signkeeper"
    slow.write_text('#!/bin/sh\necho noise\nread _ < gate\necho "$@" > ran\n')
    slow.chmod(0o755)
    assert run_hook(tmp_path, "SessionEnd", detacher) == (0, b"")
    gate = os.open(tmp_path / "gate", os.O_RDWR)
    os.write(gate, b"go\n")
    ran = tmp_path / "ran"
    assert await until(lambda: ran.exists() and ran.read_text()) == "extract\n"
    os.close(gate)
