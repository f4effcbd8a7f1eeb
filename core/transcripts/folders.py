"""Where each agent keeps its transcripts."""

from pathlib import Path

from ..config.locations import agent_home
from ..domain.errors import UserError
from ..domain.session import Agent
from .lines import open_lines
from .reader import find_transcripts, read


def transcript_folders() -> dict[Agent, list[Path]]:
    """The folders to look in, whether or not they exist."""
    codex = agent_home(Agent.CODEX)
    return {
        Agent.CLAUDE: [agent_home(Agent.CLAUDE) / "projects"],
        Agent.CODEX: [codex / "sessions", codex / "archived_sessions"],
        Agent.GEMINI: [agent_home(Agent.GEMINI) / "tmp"],
    }


def find_session(session_id: str) -> list[Path]:
    """A session's own file, then its subagents'. Empty if there is none."""
    if not session_id:
        return []
    finders = {Agent.CLAUDE: _claude, Agent.CODEX: _codex, Agent.GEMINI: _gemini}
    found = []
    for agent, folders in transcript_folders().items():
        files = [file for folder in folders if folder.is_dir() for file in find_transcripts(folder)]
        found += finders[agent](session_id, files)
    return found


def _claude(session_id: str, files: list[Path]) -> list[Path]:
    own = [file for file in files if file.stem == session_id]
    homes = {file.parent for file in own}
    below = [file for file in files if _is_under(file, session_id, "subagents")]
    beside = [file for file in files if file.parent in homes and file.name.startswith("agent-")]
    return own + below + [file for file in beside if _id_of(file) == session_id]


def _codex(session_id: str, files: list[Path]) -> list[Path]:
    # A name is `rollout-<time>-<id>`, and a subagent starts no earlier than its parent.
    named = [file for file in files if file.name.partition(".")[0].endswith(f"-{session_id}")]
    own = [file for file in named if _id_of(file) == session_id]
    if not own:
        return []
    since = own[0].name.partition(session_id)[0]
    return own + [file for file in files if file.name >= since and _parent_of(file) == session_id]


def _gemini(session_id: str, files: list[Path]) -> list[Path]:
    named = [file for file in files if file.stem.endswith(f"-{session_id[:8]}")]
    below = [file for file in files if _is_under(file, "chats", session_id)]
    return [file for file in named if _id_of(file) == session_id] + below


def _is_under(file: Path, outer: str, inner: str) -> bool:
    return (outer, inner) in zip(file.parts, file.parts[1:], strict=False)


def _id_of(file: Path) -> str:
    try:
        session = read(file)
    except UserError:
        return ""
    return session.id if session else ""


def _parent_of(rollout: Path) -> str:
    from .codex import parent_session

    try:
        with open_lines(rollout) as lines:
            return parent_session(lines)
    except UserError:
        return ""
