import ast
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from signkeeper.core.agents import registry
from signkeeper.core.agents.base import Agent
from signkeeper.core.agents.registry import agent_name, agent_variables, transcript_folders
from signkeeper.core.agents.sessions import find_session, read
from signkeeper.core.domain.session import Session
from signkeeper.core.extractors.lasting import AGENT_NAME, INSTRUCTION_FILE
from signkeeper.core.extractors.typed import own_words
from signkeeper.core.instructions.targets import Target, choose
from tests.support.sessions import START
from tests.support.transcripts import write_lines


def test_an_unset_or_empty_variable_means_the_agents_default(monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.setenv("CODEX_HOME", "")
    monkeypatch.setenv("GEMINI_CLI_HOME", "~/g")
    home = Path.home()
    assert (
        transcript_folders().items()
        >= {
            "claude": [home / ".claude/projects"],
            "codex": [home / ".codex/sessions", home / ".codex/archived_sessions"],
            "gemini": [home / "g/.gemini/tmp"],
        }.items()
    )


def test_agents_have_names_and_a_build_log_has_none():
    names = [agent_name(agent) for agent in ("claude", "codex", "gemini", "other")]
    assert names == ["Claude Code", "Codex", "Gemini CLI", ""]


@pytest.mark.parametrize("agent", registry.all_agents(), ids=lambda agent: agent.id)
def test_a_person_can_name_each_agent_and_its_files(agent, tmp_path):
    greeting = f"Hi {agent.name.split()[0]}, always use pnpm."
    assert own_words(greeting) == greeting
    for name in agent.file_names(tmp_path):
        assert re.search(INSTRUCTION_FILE, name.lower())


def test_only_the_registry_imports_an_agent():
    names = "|".join(registry._MODULES)
    outside = re.compile(rf"agents(?:\.| import (?:.*, )?)(?:{names})\b")
    beside = re.compile(rf"from \.(?: import (?:.*, )?)?(?:{names})\b")
    folder = Path(registry.__file__).resolve().parent
    sources = [file for top in ("bot", "core") for file in (folder.parents[1] / top).rglob("*.py")]
    assert folder / "base.py" in sources
    for file in sources:
        assert not (beside if file.parent == folder else outside).search(file.read_text()), file


def test_no_other_code_names_an_agent():
    """Comments may, and so may the editor's back ends, which run an agent and do not read one."""
    top, name = Path(registry.__file__).resolve().parents[2], re.compile(rf"\b{AGENT_NAME}\b")
    for file in (file for package in ("bot", "core") for file in (top / package).rglob("*.py")):
        is_own = file.stem in registry._MODULES or file.parent.name == "model"
        if not is_own and name.search(source := file.read_text()):
            nodes = list(ast.walk(ast.parse(source)))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            constants = {node for node in nodes if isinstance(node, ast.Constant)} - docstrings
            assert not any(name.search(str(node.value)) for node in constants), file


class ExampleAgent(Agent):
    """The least that an agent's file must hold."""

    id = "example"
    name = "Example"
    variables = ("EXAMPLE_HOME",)
    default_file = "EXAMPLE.md"

    def transcript_folders(self):
        return [Path.home() / ".example"]

    def recognises(self, record):
        return "example" in record

    def read(self, transcript):
        return Session(
            id=transcript.path.stem, agent=self.id, cwd="/app", started=START, ended=START, steps=()
        )

    def global_file(self):
        return Path.home() / ".example" / self.default_file


@pytest.fixture
def example_agent(monkeypatch):
    module = SimpleNamespace(AGENT=ExampleAgent())
    monkeypatch.setitem(sys.modules, "signkeeper.core.agents.example", module)
    monkeypatch.setattr(registry, "_MODULES", (*registry._MODULES, "example"))
    registry.all_agents.cache_clear()
    yield
    registry.all_agents.cache_clear()


def test_a_new_agent_needs_only_its_module_and_a_line_in_the_registry(example_agent, repo):
    path = write_lines(Path.home() / ".example" / "s1.jsonl", [{"example": 1}])
    assert find_session("s1") == [path]
    assert agent_name(read(path).agent) == "Example"
    assert "EXAMPLE_HOME" in agent_variables()
    assert choose(repo, "", ["example"]) == Target(repo / "EXAMPLE.md", "project")
    assert choose(repo, "", ["claude", "example"]).unseen_by == ("example",)
