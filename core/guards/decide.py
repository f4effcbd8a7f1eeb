"""The hook's decision on a call that the index could not rule out: a denial, or nothing."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec

from ..agents.hooks import GUARD_MARK, Json, PlannedCall
from ..agents.loading import read_or_empty
from ..agents.registry import all_agents
from ..config.locations import DATABASE, expand_home
from ..domain.guard import Guard
from ..projects import NoProject, locate
from ..store import blocks
from ..text.clip import clip
from ..text.files import real_path, write_atomically
from ..transcripts.content import as_string
from .index import INDEX
from .matcher import Matcher, below

IF_A_MISTAKE = "If you have reason to think that it works now, send the same command again."
IF_FORBIDDEN = "The user has made this a firm rule: follow it, or ask them. Do not work around it."


def decide(event: Json, folder: Path) -> Json | None:
    """`folder` is the state folder. Any error is raised, and the call then runs."""
    # The default agent is asked last, because other agents' events resemble its own.
    hooks = (agent.hook for agent in reversed(all_agents()) if agent.hook)
    if not (hook := next((hook for hook in hooks if hook.recognises(event)), None)):
        return None
    call = hook.planned_call(event | {"cwd": as_string(event.get("cwd")) or str(Path.cwd())})
    session, call_id, subagent = (
        as_string(event.get(key)) for key in ("session_id", "tool_use_id", "agent_id")
    )
    digest = sha256(ascii((subagent, call.command.split(), call.edited)).encode()).hexdigest()
    with blocks.connected(folder / DATABASE) as db:
        guards = blocks.active_guards(db)
        for guard in guards:
            if not (breach := _breach(guard, call)):
                continue
            if guard.allows_repeat and blocks.was_blocked(db, guard, session, digest):
                return None
            blocks.record(db, guard, session, call_id, digest)
            return hook.denial(_reason(guard, breach))
        if not is_index_current(folder, guards):  # A guard has gone with its sign.
            blocks.lock(db)
            write_index(folder, blocks.active_guards(db))
    return None


def matcher_of(guard: Guard) -> Matcher:
    return msgspec.json.decode(guard.matcher, type=Matcher)


def is_in_force(guard: Guard) -> bool:
    """A line of the user's is enforced only while their file has it, with no condition."""
    if guard.proposal:
        return True
    from .lines import rules_by_line, wording  # slow to import

    rules, words = rules_by_line(read_or_empty(guard.file)).values(), wording(guard.rule)
    return any(wording(rule.text) == words and not rule.condition for rule in rules)


def write_index(folder: Path, guards: Iterable[Guard]) -> None:
    """Call it while holding the database's write lock, so that no older list can replace it."""
    write_atomically(folder / INDEX, _index_text(guards), private=True)


def is_index_current(folder: Path, guards: Iterable[Guard]) -> bool:
    return read_or_empty(folder / INDEX) == _index_text(guards)


def _index_text(guards: Iterable[Guard]) -> str:
    entries = [
        ["" if guard.everywhere else str(guard.root), *needed]
        for guard in guards
        for needed in matcher_of(guard).needed_words()
    ]
    return json.dumps(entries)


def _breach(guard: Guard, call: PlannedCall) -> str:
    relative = partial(_relative, guard)
    breach = matcher_of(guard).breach(call.command, call.edited, call.cwd, relative)
    return breach if breach and is_in_force(guard) else ""


def _relative(guard: Guard, path: str) -> str | None:
    real = real_path(expand_home(path))
    with suppress(NoProject):
        checkout = locate(str(real if real.is_dir() else real.parent), {})
        if guard.everywhere or checkout.root == guard.root:
            return below(str(real), checkout.top)
    return str(real) if guard.everywhere else None


def _reason(guard: Guard, breach: str) -> str:
    then = IF_A_MISTAKE if guard.allows_repeat else IF_FORBIDDEN
    return f"{GUARD_MARK} {guard.rule}\nNothing was run, because of `{clip(breach, 120)}`. {then}"
