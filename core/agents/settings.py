"""Reading an agent's own variables and settings files. Nothing here raises."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..config.locations import expand_home
from ..transcripts.records import parse_json
from .loading import read_or_empty

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//.*|/\*(?s:.*?)(?:\*/|\Z)')


def folder_from(variable: str, default: str | Path) -> Path:
    return expand_home(os.environ.get(variable) or default)


def json_settings(path: Path) -> dict[str, Any]:
    """The object in a JSON file, which may have comments. Empty if it cannot be read."""
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", read_or_empty(path))
    settings = parse_json(text)
    return settings if isinstance(settings, dict) else {}


def toml_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_or_empty(path))
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def nested(settings: Any, *keys: str) -> Any:
    """`settings[key][key]…`, or None if something on the way is missing."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def markdown_names(setting: object) -> list[str]:
    """The plain `*.md` file names in a setting that holds one name or a list."""
    names = setting if isinstance(setting, list) else [setting]
    return [name for name in names if isinstance(name, str) and re.fullmatch(r"[\w. -]+\.md", name)]


def context_file_names(*folders: Path) -> list[str]:
    """`context.fileName`, from the first of these folders whose `settings.json` has it."""
    for folder in folders:
        settings = json_settings(folder / "settings.json")
        setting = nested(settings, "context", "fileName") or settings.get("contextFileName")
        if names := markdown_names(setting):
            return names
    return []
