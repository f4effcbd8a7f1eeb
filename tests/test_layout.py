import ast
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent for top in ("bot", "core") for file in (ROOT / top).rglob("*.py")}
    names = {".".join(("signkeeper", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert names == set(listed)


def test_bot_never_uses_the_store():
    """import-linter checks the imports, but `ctx.store` needs none."""
    uses = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for file in (ROOT / "bot").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "store"
    ]
    assert uses == []


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `(?:…)*+` can match wrongly. Write `(?>(?:…)*)`.

    The usual pattern for a quoted string, whose group ends in an escape, is not affected.
    """
    possessive = re.compile(r"(?<!\()(?<!\|\\\\\.)\)(?:[*+?]|\{[\d,]+\}+)\+")
    sources = [file for folder in ("bot", "core") for file in (ROOT / folder).rglob("*.py")]
    assert [file.name for file in sources if possessive.search(file.read_text())] == []


def test_a_projects_settings_are_asked_of_the_context():
    """The config alone knows only paths, so its answer is wrong once a folder has moved."""
    asks = re.compile(r"ctx\.config\.(signs_for|projects\.wants)")
    sources = [file for folder in ("bot", "core") for file in (ROOT / folder).rglob("*.py")]
    # `doctor` compares the two answers.
    assert [file.name for file in sources if asks.search(file.read_text())] == ["doctor.py"]
