"""An environment that hides the user's own agents, settings and bot from a trial."""

import shutil
from pathlib import Path

HOME_VARIABLES = ("HOME", "SIGNKEEPER_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
# The only programs on PATH. They are looked up now, before a trial replaces its own environment.
PROGRAMS = {name: shutil.which(name) or name for name in ("git", "sleep")}


def scratch_environment(folder: Path) -> dict[str, str]:
    """Make the home folders in `folder`. Use the result instead of the environment, not with it."""
    environment = {name: str(folder / name) for name in (*HOME_VARIABLES, "PATH")}
    for path in environment.values():
        Path(path).mkdir(parents=True)
    for name, program in PROGRAMS.items():
        (folder / "PATH" / name).symlink_to(program)
    (folder / "HOME/.gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.org\n")
    return environment | {"GIT_CONFIG_NOSYSTEM": "1", "PYTHONUTF8": "1"}
