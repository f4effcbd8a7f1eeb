"""Where signkeeper keeps its own files."""

import os
from pathlib import Path

import platformdirs


def _chosen_home() -> Path | None:
    home = os.environ.get("SIGNKEEPER_HOME")
    return Path(home).expanduser().absolute() if home else None


def config_file() -> Path:
    return (_chosen_home() or platformdirs.user_config_path("signkeeper")) / "config.toml"


def state_folder() -> Path:
    return _chosen_home() or platformdirs.user_data_path("signkeeper")


def execution_logs(state: Path) -> Path:
    """The folder of the events that build agents have sent."""
    return state / "executions"
