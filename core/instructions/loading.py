"""Which instruction files each agent really loads."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..config.locations import agent_home
from ..domain.session import Agent

CLAUDE, AGENTS, GEMINI = "CLAUDE.md", "AGENTS.md", "GEMINI.md"
PERSONAL, OVERRIDE = "CLAUDE.local.md", "AGENTS.override.md"
CLAUDE_FAMILY = (CLAUDE, f".claude/{CLAUDE}", PERSONAL)
MAX_BYTES = 2 * 1024 * 1024

_CODEX_BUDGET = 32 * 1024
_IMPORT_DEPTH = 5
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")


def real(path: Path) -> Path:
    """The path with links followed. Unlike `Path.resolve`, it bears a loop."""
    return Path(os.path.realpath(path))


def text_of(path: Path) -> str:
    """As much of a file as can be read; never an error."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(MAX_BYTES).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


def speaks(path: Path) -> bool:
    """Whether a file counts: agents pass over one that is blank or holds only comments."""
    return bool(_COMMENT.sub("", text_of(path)).strip())


def only_imports(path: Path) -> bool:
    """Whether a file is a mere pointer, with at most a title and a short line beside `@FILE`."""
    lines = _COMMENT.sub("", text_of(path)).splitlines()
    prose = [line for line in lines if line.strip() and not line.startswith("#")]
    others = [line for line in prose if not _IMPORT.search(line)]
    return len(others) < len(prose) and all("This file provides guidance" in one for one in others)


def with_imports(root: Path, paths: Iterable[Path]) -> list[Path]:
    """The files, and those in the project that they pull in with `@path`."""
    found = list(dict.fromkeys(map(real, paths)))
    latest = list(found)
    for _ in range(_IMPORT_DEPTH):
        named = dict.fromkeys(other for path in latest for other in _imports(path))
        latest = [path for path in named if path.is_relative_to(root) and path not in found]
        found += latest
    return found


def _imports(path: Path) -> list[Path]:
    prose = _FENCED.sub("", _COMMENT.sub("", text_of(path))).replace("\0", "")
    return [real(path.parent / name.partition("#")[0]) for name in _IMPORT.findall(prose)]


def global_files() -> dict[Agent, Path]:
    """The file that each agent loads in every project."""
    codex = agent_home(Agent.CODEX)
    return {
        Agent.CLAUDE: real(agent_home(Agent.CLAUDE) / CLAUDE),
        Agent.CODEX: real(codex / (OVERRIDE if speaks(codex / OVERRIDE) else AGENTS)),
        Agent.GEMINI: real(agent_home(Agent.GEMINI) / gemini_names(None)[0]),
    }


def gemini_names(root: Path | None) -> list[str]:
    """`context.fileName`, from the project's settings or else the user's."""
    folders = [root / ".gemini"] if root else []
    for folder in [*folders, agent_home(Agent.GEMINI)]:
        commented = text_of(folder / "settings.json")
        try:
            settings = json.loads(re.sub(r"(?m)^\s*//.*", "", commented))
            names = settings.get("context", {}).get("fileName") or settings.get("contextFileName")
        except (ValueError, AttributeError, RecursionError):
            continue
        if usable := _markdown_names(names):
            return usable
    return [GEMINI]


def codex_names() -> list[str]:
    fallbacks = _codex_settings().get("project_doc_fallback_filenames")
    return [OVERRIDE, AGENTS, *_markdown_names(fallbacks)]


def codex_budget() -> int:
    budget = _codex_settings().get("project_doc_max_bytes")
    return budget if isinstance(budget, int) else _CODEX_BUDGET


def _codex_settings() -> dict[str, object]:
    try:
        return tomllib.loads(text_of(agent_home(Agent.CODEX) / "config.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _markdown_names(setting: object) -> list[str]:
    names = setting if isinstance(setting, list) else [setting]
    return [one for one in names if isinstance(one, str) and re.fullmatch(r"[\w. -]+\.md", one)]


def has_claude_file(folder: Path) -> bool:
    """Whether a file here or above, even above the repository, switches AGENTS.md off."""
    users_own = {agent_home(Agent.CLAUDE) / CLAUDE, Path.home() / ".claude" / CLAUDE}
    users_own |= {real(path.parent) / CLAUDE for path in users_own}
    paths = (above / name for above in (folder, *folder.parents) for name in CLAUDE_FAMILY)
    return any(speaks(path) for path in paths if path not in users_own)


@dataclass(frozen=True)
class View:
    """What agents load while they work in `folder`, once `written` holds a sign."""

    root: Path
    folder: Path
    written: Path | None = None

    def loaded_by(self, agent: Agent) -> list[Path]:
        if agent == Agent.CODEX:
            chosen = (self._present([folder], codex_names())[:1] for folder in self._chain())
            return [path for one in chosen for path in one]
        if agent == Agent.GEMINI:
            return with_imports(self.root, self._present(self._chain(), gemini_names(self.root)))
        files = self._present(self._chain(), CLAUDE_FAMILY)
        if not files and not has_claude_file(self.folder):
            files = self._present(self._chain(), [AGENTS])
        return with_imports(self.root, files)

    def _chain(self) -> list[Path]:
        downwards = [*reversed(self.folder.parents), self.folder]
        return [folder for folder in downwards if folder.is_relative_to(self.root)]

    def _present(self, folders: list[Path], names: Iterable[str]) -> list[Path]:
        paths = (real(folder / name) for folder in folders for name in names)
        return [path for path in paths if path == self.written or speaks(path)]
