import os
from pathlib import Path

import pytest

from signkeeper.core.domain.errors import UserError
from signkeeper.core.domain.session import OTHER_AGENT
from signkeeper.core.instructions.targets import (
    Target,
    alternatives,
    choose,
    describe,
    instruction_files,
    loaded_text,
    resolve_for_adding,
)
from tests.support.git import git
from tests.support.signs import lay_out

C, X, G = "claude", "codex", "gemini"
OTHERS = ["opencode", "copilot", "pi", "qwen", "droid", "cline"]
CLAUDE, AGENTS, GEMINI = "CLAUDE.md", "AGENTS.md", "GEMINI.md"
GEMINI_READS_AGENTS = {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project" / "api").mkdir(parents=True)
    return tmp_path / "project"


@pytest.mark.parametrize(
    ("files", "agents", "expected", "unseen_by"),
    [
        ({}, [], CLAUDE, []),
        ({}, [OTHER_AGENT], CLAUDE, []),
        ({}, [X], AGENTS, []),
        ({}, [G], GEMINI, []),
        ({}, [C, X], AGENTS, []),
        ({GEMINI: "x"}, [], GEMINI, []),
        ({AGENTS: "x"}, [C], AGENTS, []),
        ({AGENTS: "x", CLAUDE: " \n<!-- none -->\n"}, [C], AGENTS, []),
        ({AGENTS: "x", CLAUDE: "# Title"}, [C], CLAUDE, []),
        ({AGENTS: "x", CLAUDE: "y"}, [], CLAUDE, [X]),
        ({AGENTS: "x", CLAUDE: "y"}, [X], AGENTS, []),
        ({AGENTS: "x", CLAUDE: "-> AGENTS.md"}, [C], AGENTS, []),
        ({CLAUDE: "x", AGENTS: "-> CLAUDE.md"}, [C, X], CLAUDE, []),
        ({"docs/rules.md": "x", CLAUDE: "-> docs/rules.md"}, [], "docs/rules.md", []),
        ({AGENTS: "x", CLAUDE: "@AGENTS.md"}, [], AGENTS, []),
        ({AGENTS: "", CLAUDE: "# Rules\n\nSee @./AGENTS.md\n"}, [C], AGENTS, []),
        ({AGENTS: "x", CLAUDE: "@AGENTS.md\nBe brief.\n"}, [C], CLAUDE, []),
        ({AGENTS: "x", CLAUDE: "@AGENTS.md\nBe brief.\n"}, [C, X], AGENTS, []),
        ({AGENTS: "x", CLAUDE: "```\n@AGENTS.md\n```\n"}, [C, X], CLAUDE, [X]),
        ({".claude/CLAUDE.md": "x"}, [C], ".claude/CLAUDE.md", []),
        ({".claude/CLAUDE.md": "@../AGENTS.md", AGENTS: "x"}, [C], AGENTS, []),
        ({AGENTS: "x", "AGENTS.override.md": "y"}, [X], "AGENTS.override.md", []),
        ({AGENTS: "x", "AGENTS.override.md": ""}, [X], "AGENTS.override.md", []),
        ({AGENTS: "x", "AGENTS.override.md": ""}, [C, X], AGENTS, [X]),
        ({AGENTS: "x"}, [C, X, G], AGENTS, [G]),
        ({GEMINI: "x", **GEMINI_READS_AGENTS}, [G], GEMINI, []),
        ({".claude/AGENTS.md": "x"}, [C], ".claude/AGENTS.md", []),
        ({}, [C, X, *OTHERS], AGENTS, []),
        *(({}, [agent], AGENTS, []) for agent in OTHERS),
        ({CLAUDE: "x"}, [C, "copilot", "pi", "droid"], CLAUDE, []),
        ({CLAUDE: "x"}, ["qwen", "cline", "droid"], AGENTS, []),
        ({CLAUDE: "x"}, ["pi", "qwen", "cline"], CLAUDE, ["qwen", "cline"]),
        ({CLAUDE: "x"}, ["opencode"], AGENTS, []),
        ({"QWEN.md": "x"}, [], "QWEN.md", []),
        ({".github/copilot-instructions.md": "x"}, [C, "copilot"], CLAUDE, []),
        ({AGENTS: "x", **GEMINI_READS_AGENTS}, [C, X, G], AGENTS, []),
        ({".gemini/settings.json": "[1"}, [G], GEMINI, []),
        ({AGENTS: "x", "../CLAUDE.md": "y"}, [C], CLAUDE, []),
        ({AGENTS: "x", "CLAUDE.local.md": "y"}, [C], CLAUDE, []),
        ({"../AGENTS.md": "x"}, [C], AGENTS, []),
        ({"api/AGENTS.md": "x"}, [C], AGENTS, []),
    ],
)
def test_the_file_is_the_one_that_the_agents_load(root, files, agents, expected, unseen_by):
    lay_out(root, files)
    target = choose(root, "", agents)
    assert target == Target(root / expected, "project", tuple(unseen_by))
    assert describe(root, target.path, agents) == target
    assert resolve_for_adding(root, target.path) == target.path


@pytest.mark.parametrize(
    ("files", "folder", "agents", "expected"),
    [
        ({CLAUDE: "x"}, "api", [C], "api/CLAUDE.md"),
        ({AGENTS: "x"}, "api", [], "api/AGENTS.md"),
        ({AGENTS: "x"}, "api", [X], AGENTS),
        ({AGENTS: "x", "api/AGENTS.md": "y"}, "api", [C, X], "api/AGENTS.md"),
        ({CLAUDE: "x", "api/AGENTS.md": "y"}, "api", [C], "api/CLAUDE.md"),
        ({CLAUDE: "x", "api/CLAUDE.md": "-> ../CLAUDE.md"}, "api", [C], CLAUDE),
        ({CLAUDE: "x"}, "gone", [C], CLAUDE),
        ({CLAUDE: "x"}, "..", [C], CLAUDE),
        ({CLAUDE: "x", ".git/x": ""}, ".git", [C], CLAUDE),
    ],
)
def test_a_folders_lesson_goes_to_its_file_if_that_is_loaded(root, files, folder, agents, expected):
    lay_out(root, files)
    scope = "folder" if "/" in expected else "project"
    assert choose(root, folder, agents) == Target(root / expected, scope)


def test_the_users_global_file_does_not_switch_agents_md_off(monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    lay_out(Path.home(), {".claude/CLAUDE.md": "x", "app/AGENTS.md": "y"})
    assert choose(Path.home() / "app", "", [C]).path.name == AGENTS


def test_alternatives_cover_folder_root_personal_and_global(root):
    lay_out(root, {CLAUDE: "x"})
    found = alternatives(root, "api", [C, X, G])
    assert found[0] == choose(root, "api", [C, X, G])
    assert {(target.path, target.scope) for target in found} >= {
        (root / "api" / CLAUDE, "folder"),
        (root / CLAUDE, "project"),
        (root / AGENTS, "project"),
        (root / "CLAUDE.local.md", "personal"),
        (Path(os.environ["CLAUDE_CONFIG_DIR"], CLAUDE), "global"),
        (Path(os.environ["CODEX_HOME"], AGENTS), "global"),
        (Path(os.environ["GEMINI_CLI_HOME"], ".gemini", GEMINI), "global"),
    }


def test_no_alternative_hides_agents_md(root):
    lay_out(root, {AGENTS: "x"})
    inside = [target.path for target in alternatives(root, "api", [C]) if target.scope != "global"]
    assert inside == [root / "api" / AGENTS, root / AGENTS]


@pytest.mark.parametrize(
    ("files", "path", "error"),
    [
        ({}, "../CLAUDE.md", "outside the project"),
        ({}, "~/CLAUDE.md", "outside the project"),
        ({}, ".git/CLAUDE.md", "under .git"),
        ({}, "api/.GIT/hooks/CLAUDE.md", "under .git"),
        ({CLAUDE: "-> .git/notes.md"}, CLAUDE, "under .git"),
        ({CLAUDE: "-> ../other.md"}, CLAUDE, "link that leaves"),
        ({CLAUDE: "-> ../other.md", "../other.md": "x"}, ".", "link that leaves"),
        ({"out": "-> .."}, "out/CLAUDE.md", "link that leaves"),
        ({"README.md": "x"}, "README.md", "not an instruction file"),
        ({"run.sh": "x", CLAUDE: "-> run.sh"}, CLAUDE, "not an instruction file"),
        ({}, "x" * 5000, "not an instruction file"),
        ({}, "a\0/CLAUDE.md", "not a file name"),
        ({AGENTS: "x"}, CLAUDE, "stop .* from loading"),
        ({AGENTS: "x", CLAUDE: ""}, CLAUDE, "stop .* from loading"),
        ({AGENTS: "x"}, "CLAUDE.local.md", "stop .* from loading"),
        ({AGENTS: "x"}, ".claude/CLAUDE.md", "stop .* from loading"),
        ({AGENTS: "x"}, "api/CLAUDE.md", "stop .* from loading"),
        ({AGENTS: "x"}, "AGENTS.override.md", "stop .* from loading"),
        ({"api/AGENTS.md": "x"}, CLAUDE, "stop .* from loading"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_target_is_refused(root, files, path, error):
    lay_out(root, files)
    with pytest.raises(UserError, match=error):
        resolve_for_adding(root, path)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("api", "api/CLAUDE.md"),
        (".", "docs/a.md"),
        (CLAUDE, "docs/a.md"),
        ("docs/a.md", "docs/a.md"),
    ],
)
def test_a_good_target_gives_the_real_file(root, path, expected):
    lay_out(root, {"docs/a.md": "x", CLAUDE: "-> docs/a.md"})
    assert resolve_for_adding(root, path) == root / expected


def test_a_global_file_passes_only_when_allowed(root):
    path = Path(os.environ["CODEX_HOME"], AGENTS)
    assert resolve_for_adding(root, path, allow_global=True) == path
    for refused, allowed in [(path, False), (path.with_name(CLAUDE), True)]:
        with pytest.raises(UserError, match="outside"):
            resolve_for_adding(root, refused, allow_global=allowed)


@pytest.mark.parametrize("is_repository", [True, False])
def test_the_projects_instruction_files_are_listed_once(root, is_repository):
    names = [AGENTS, "CLAUDE.local.md", ".claude/CLAUDE.md", "api/é [x]/GEMINI.md"]
    lay_out(root, dict.fromkeys([*names, "node_modules/kit/CLAUDE.md", "README.md"], "x"))
    lay_out(root, {CLAUDE: "-> AGENTS.md", ".gitignore": "node_modules\n*.local.md\n"})
    if is_repository:
        git(root, "init", "-q")
    assert instruction_files(root) == [root / name for name in names]


def test_loaded_text_follows_imports_only_within_the_project(root):
    files = {
        CLAUDE: "one @docs/a.md @../secret.md @gone.md @api @" + "x" * 5000,
        "docs/a.md": "two @../CLAUDE.md",
        "../secret.md": "outside",
        ".claude/rules/db/r.md": "three",
        "api/CLAUDE.md": "four",
        "web/CLAUDE.md": "unrelated",
        GEMINI: "-> GEMINI.md",
    }
    lay_out(root, files)
    (root / AGENTS).write_bytes(b"five \xff")
    words = set(loaded_text(root, root / "api" / CLAUDE).split())
    assert words >= {"one", "two", "three", "four", "five"}
    assert not words & {"outside", "unrelated"}
