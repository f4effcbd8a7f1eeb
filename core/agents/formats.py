"""Notice that an agent has changed its format, from what its newest transcripts read as.

The readers skip whatever they do not know, so a change would otherwise only mean fewer lessons.
"""

import time
from collections.abc import Sequence
from pathlib import Path

from ..domain.errors import UserError
from ..domain.session import Action, Outcome, Session
from .base import Agent, DatabaseAgent, Stamp
from .sessions import read_as_recorded, transcript_stamps, walk

NEWEST = 5  # transcripts
SMALLEST = 1000  # bytes; a session that was opened and closed is smaller
_DAY = 24 * 3600 * 10**9  # nanoseconds


def format_problem(agent: Agent, transcripts: Sequence[Path]) -> str:
    """What looks wrong, as a sentence or more. Empty if nothing does."""
    stamps = transcript_stamps(transcripts)
    if len(others := _newer_files(agent, stamps)) >= 3:
        return _changed(agent, "its newest files are not named like its transcripts", others[0])
    newest, sessions = _newest(stamps), []
    for path in newest:
        try:
            session = read_as_recorded(path)
        except UserError as error:
            return str(error)
        except Exception:
            return _changed(agent, "a transcript could not be read", path)
        if symptom := _symptom(agent, session):
            return _changed(agent, symptom, path)
        sessions.append(session)
    symptom = _shared_symptom(sessions)
    return symptom and _changed(agent, symptom, newest[0])


def _newest(stamps: dict[Path, Stamp], since: int = 0) -> list[Path]:
    sizeable = (path for path, stamp in stamps.items() if stamp.size >= SMALLEST)
    recent = (path for path in sizeable if stamps[path].modified >= since)
    return sorted(recent, key=lambda path: stamps[path].modified, reverse=True)[:NEWEST]


def _newer_files(agent: Agent, transcripts: dict[Path, Stamp]) -> list[Path]:
    """What it has written lately, long after its last transcript: sessions under a new name, say.

    Markdown is left out, because people edit an agent's notes by hand.
    """
    if isinstance(agent, DatabaseAgent):  # Its folder has logs too. A new table is noticed anyway.
        return []
    last = max((stamp.modified for stamp in transcripts.values()), default=0)
    folders = (each for top in agent.transcript_folders() for each in walk(top))
    files = (Path(folder, name) for folder, names in folders for name in names)
    others = (file for file in files if file.suffix != ".md" and not file.name.startswith("."))
    return _newest(transcript_stamps(others), max(last + _DAY, time.time_ns() - 14 * _DAY))


def _changed(agent: Agent, symptom: str, path: Path) -> str:
    return (
        f"{agent.name} may have changed its format: {symptom}. "
        f"Lessons can be missed until you update signkeeper. File: {path}"
    )


def _symptom(agent: Agent, session: Session | None) -> str:
    """What is wrong even in one transcript."""
    if session is None:
        return "" if agent.has_other_files else "a transcript was not recognised"
    commands = [call for call in session.calls if call.action is Action.SHELL]
    if session.newer_format:
        return "a transcript has a newer version than signkeeper knows"
    if session.steps and not (session.cwd or session.cwd_hash):
        return "a session names no folder"
    if session.malformed > len(session.steps):
        return "most of a transcript could not be decoded"
    if commands and not any(call.command for call in commands):
        return "a session's commands are empty"
    # The last one may still be running.
    if len(commands) > 1 and all(call.outcome is Outcome.UNKNOWN for call in commands):
        return "no command of a session has an outcome"
    return ""


def _shared_symptom(read: Sequence[Session | None]) -> str:
    """What is ordinary in one session, and suspect in all of the newest."""
    sessions = [session for session in read if session]
    calls = [call for session in sessions for call in session.calls]
    if read and not any(session.steps for session in sessions):
        return "its newest transcripts seem to be empty"
    if len(read) < 3:
        return ""
    if not calls and len(sessions) == NEWEST:
        return "its newest sessions have no tool call"
    main = [session for session in sessions if session.lineage]
    if len(main) >= 3 and all(len(session.steps) == len(session.calls) for session in main):
        return "its newest sessions have no prompt"
    like_shell = {call.tool for call in calls if {"command", "commands"} & set(call.arguments)}
    if like_shell and not any(call.action is Action.SHELL for call in calls):
        return f"commands run through an unknown tool, {min(like_shell)}"
    return ""
