"""Where signkeeper keeps its own files."""

import os
from pathlib import Path

import platformdirs

BACKLOG_PATH = Path(".claude/learnings/backlog.yaml")  # in a project
DATABASE = "signkeeper.db"  # in the state folder


def expand_home(path: str | Path) -> Path:
    """Expand `~`. Unlike `Path.expanduser`, this does not raise for an unknown `~user`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _home_override() -> Path | None:
    home = os.environ.get("SIGNKEEPER_HOME")
    return expand_home(home).absolute() if home else None


def config_file() -> Path:
    return (_home_override() or platformdirs.user_config_path("signkeeper")) / "config.toml"


def state_folder() -> Path:
    return _home_override() or platformdirs.user_data_path("signkeeper")


def execution_logs(state: Path) -> Path:
    """The folder that holds the events that build agents have posted."""
    return state / "executions"
