"""Which instruction files each agent loads. `trials/agents.py` asks the real clients."""

import os
from pathlib import Path

import pytest

from signkeeper.core.agents.loading import WorkingFolder
from signkeeper.core.agents.registry import all_agents
from signkeeper.core.domain.errors import UserError
from signkeeper.core.instructions.targets import choose, describe, is_loaded, resolve_for_adding
from signkeeper.core.instructions.targets import empty_file_hiding as hider
from tests.support.agents import write_opencode1, write_opencode2
from tests.support.sessions import START
from tests.support.signs import lay_out

AGENTS = {agent.id: agent for agent in all_agents()}
IMPORTS = """@line
Read @stop. Then **@bold** and (@bracket) too, but not `cat @code now`.
- Run `cat @item now` first.
```
@fenced
```
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def loaded(agent, root):
    files = AGENTS[agent].loaded_files(WorkingFolder(root, root))
    return [file.relative_to(root).as_posix() for file in files if file.exists()]


@pytest.mark.parametrize(
    ("agent", "imported"),
    [
        ("claude", "line stop bold item"),
        ("gemini", "line"),
        ("qwen", "line item"),
        ("copilot", "line stop bracket"),
        *((agent, "") for agent in ("codex", "opencode", "pi", "droid", "cline")),
    ],
)
def test_each_agent_has_its_own_idea_of_an_import(root, agent, imported):
    names = "line stop bold bracket code item fenced".split()  # noqa: SIM905
    lay_out(root, {AGENTS[agent].default_file: IMPORTS, **dict.fromkeys(names, "x")})
    assert loaded(agent, root)[1:] == imported.split()


def test_claude_follows_four_imports_and_waits_with_a_rule_that_has_paths(root):
    rules = {".claude/rules/a.md": "x", ".claude/rules/b.md": "---\npaths:\n  - api/**\n---\nx"}
    lay_out(root, {"CLAUDE.md": "@1", **{f"{n}": f"@{n + 1}" for n in range(1, 6)}, **rules})
    assert loaded("claude", root) == ["CLAUDE.md", ".claude/rules/a.md", "1", "2", "3", "4"]


def test_only_opencode_1_falls_back_on_claudes_files(root):
    lay_out(root, {"CLAUDE.md": "x"})
    lay_out(Path.home(), {".claude/CLAUDE.md": "x"})
    write_opencode1("s", root, [], at=START)
    assert loaded("opencode", root) == ["CLAUDE.md"]
    assert AGENTS["opencode"].global_file() == Path.home() / ".claude/CLAUDE.md"
    with pytest.raises(UserError, match="stop OpenCode from loading"):
        resolve_for_adding(root, "AGENTS.md", ["opencode"])
    write_opencode2("s", root, [], at=START)
    assert loaded("opencode", root) == []
    assert AGENTS["opencode"].global_file() == Path.home() / ".config/opencode/AGENTS.md"


@pytest.mark.parametrize(
    ("needed_by", "expected"), [("pi", "CLAUDE.md"), ("qwen", "QWEN.md"), ("codex", "CLAUDE.md")]
)
def test_no_file_is_created_for_one_agent_that_hides_one_from_another(root, needed_by, expected):
    lay_out(root, {"CLAUDE.md": "x"})
    assert choose(root, "", ["codex", "pi", "qwen"], needed_by).path.name == expected
    assert choose(root, "", ["claude", "codex", "qwen"], "codex").path.name == "AGENTS.md"


def test_droid_also_loads_the_global_file_that_is_clines(root):
    shared = AGENTS["cline"].global_file()
    assert describe(root, shared, ["pi", "droid", "cline"]).unseen_by == ("pi",)


@pytest.mark.parametrize(
    ("agent", "from_root", "from_api"),
    [("droid", "root api", "root api"), ("qwen", "root", "root api"), ("cline", "root", "api")],
)
def test_what_a_session_loads_depends_on_where_it_starts(root, agent, from_root, from_api):
    lay_out(root, {"AGENTS.md": "x", "api/AGENTS.md": "x"})
    files = {"root": root / "AGENTS.md", "api": root / "api/AGENTS.md"}
    for start, expected in (("", from_root), ("api", from_api)):
        seen = [name for name, file in files.items() if is_loaded(root, file, agent, start)]
        assert seen == expected.split()


def test_an_empty_override_is_named_as_the_cause(root):
    lay_out(root, {"AGENTS.md": "x", "AGENTS.override.md": ""})
    assert hider(root, describe(root, root / "AGENTS.md", ["codex"])).name == "AGENTS.override.md"
    assert hider(root, describe(root, root / "AGENTS.md", ["gemini"])) is None


@pytest.mark.parametrize(("trust", "is_cut_off"), [("trusted", False), ("", True)])
def test_a_trusted_project_may_raise_codexs_limit(root, trust, is_cut_off):
    lay_out(root, {".codex/config.toml": "project_doc_max_bytes = 65536"})
    config = f'[projects."{root}"]\ntrust_level = "{trust}"'
    Path(os.environ["CODEX_HOME"], "config.toml").write_text(config)
    problem = AGENTS["codex"].size_problem(root, root / "AGENTS.md", "x" * 40_000)
    assert bool(problem) == is_cut_off


def test_codex_loads_nothing_of_a_project_that_is_marked_untrusted(root):
    lay_out(root, {"AGENTS.md": "x"})
    config = f'[projects."{root}"]\ntrust_level = "untrusted"'
    Path(os.environ["CODEX_HOME"], "config.toml").write_text(config)
    for agents in (["codex"], ["codex", "pi"]):
        target = choose(root, "", agents, "codex")
        assert (target.path.name, target.unseen_by) == ("AGENTS.md", ("codex",))
