import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent for top in ("bot", "core") for file in (ROOT / top).rglob("*.py")}
    names = {".".join(("signkeeper", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert names == set(listed)
