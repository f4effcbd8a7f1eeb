"""The reference pages say what the product does."""

import re
import shlex
import tomllib
from typing import get_args

import click
import pytest

from signkeeper.bot.cli import COMMANDS
from signkeeper.bot.cli.group import cli as main
from signkeeper.core.config.schema import Config, Section
from signkeeper.core.instructions.signs import read_signs
from tests.support.examples import CHECKOUT, blocks
from tests.support.running import cli

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def flags(command):
    own = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    below = getattr(command, "commands", {}).values()
    return {flag for flag in own if flag.startswith("--")}.union(*map(flags, below))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_with_its_flags(name):
    rows = (CHECKOUT / "docs/reference/cli.md").read_text().splitlines()
    row = next(row for row in rows if re.match(rf"\|[^|]*`{name}[ `]", row))
    listed = set(re.findall(r"--[\w-]+", row.split("|")[2]))
    assert flags(main.get_command(click.Context(main), name)) <= listed


def test_the_terminal_example_prints_what_it_shows(repo, monkeypatch):
    monkeypatch.chdir(repo)
    [example] = blocks("docs/reference/cli.md", "console")
    for step in example.split("$ signkeeper ")[1:]:
        command, shown = step.split("\n", 1)
        pattern = ".*".join(map(re.escape, shown.split("…")))
        assert re.fullmatch(pattern, cli(*shlex.split(command)).stdout, re.S)


def test_every_config_key_is_listed_and_the_example_is_valid():
    page = (CHECKOUT / "docs/reference/config.md").read_text()
    for table, field in Config.model_fields.items():
        section = next(iter(get_args(field.annotation)), field.annotation)
        if isinstance(section, type) and issubclass(section, Section):
            for key in section.model_fields:
                assert f"`{table}.{key}`" in page or (table == "rules" and f"`{key}`" in page)
    [example] = blocks("docs/reference/config.md", "toml")
    assert Config.model_validate(tomllib.loads(example)).signs.layout == "bullet"


def test_the_layouts_examples_read_as_signs():
    signs = [
        sign for text in blocks("docs/reference/files.md", "markdown") for sign in read_signs(text)
    ]
    assert [sign.layout for sign in signs] == ["bullet", "section", "learning"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!http)([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall(r"^#+ (.+)", (page.parent / link).read_text(), re.M)
        assert not anchor or anchor in [text.lower().replace(" ", "-") for text in headings]
