"""Our entry in an agent's own settings: adding it, checking it, and taking it out."""

import os
import re
import shlex
import site
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..agents.hooks import Hook, Json
from ..agents.loading import read_or_empty
from ..agents.registry import agent_names, all_agents
from ..config.locations import state_folder
from ..context import Context
from ..domain.errors import UserError
from ..instructions import files
from ..instructions.files import Refusal
from ..store import state
from ..text import json_edit
from ..text.files import real_path, write_atomically

DECLINED = "hook_declined"
# In the state folder, for each agent: how many of the keys above our entry were the user's own.
OWN_KEYS = "hook-{}.keys"
# Some failures, such as a missing program, give a status that would block every command.
_FAIL_OPEN = "2>/dev/null || true"
_OURS = re.compile(r"""(?:^|[\s/'"])signkeeper(?:\.bot\.cli)?['"]? guard(?:\s|$)""")


@dataclass(frozen=True)
class AgentSettings:
    """The file in which one agent keeps the user's hooks."""

    agent: str  # its name
    hook: Hook

    @property
    def path(self) -> Path:
        return self.hook.settings_file()

    @property
    def entry(self) -> Json:
        handler = {"type": "command", "command": hook_command(), "timeout": self.hook.timeout}
        return {"matcher": f"^({'|'.join(self.hook.tools)})$", "hooks": [handler]}

    def has_our_hook(self) -> bool:
        """Of any version, and even if the file cannot be parsed."""
        try:
            return any(map(_OURS.search, re.findall(r'"((?:[^"\\]|\\.)*)"', self._read() or "")))
        except Refusal:
            return False

    def is_installed(self) -> bool:
        with suppress(UserError):
            return self.entry in self._entries(self._parsed(self._read()))
        return False

    def problem(self) -> str:
        """Why the agent will not run the hook, and the cure. Empty if it will."""
        try:
            settings = self._parsed(self._read())
        except UserError as error:
            return str(error)
        entries = self._entries(settings)
        if self.entry in entries:
            return self.hook.why_skipped(settings, entries.index(self.entry))
        how = "is not the one for this signkeeper" if self.has_our_hook() else "is not installed"
        return f"The hook {how}. Run `signkeeper enforce --hook` at a terminal."

    def install(self) -> None:
        """Every other byte of the file stays as it is."""
        old = self._read()
        settings = self._parsed(old)
        if self.entry in self._entries(settings):
            return
        text = self._without_ours(old) if old and old.strip("\ufeff \t\r\n") else "{}\n"
        hooks = self._parsed(text).get("hooks")
        own_keys = 0 if hooks is None else 2 if self.hook.event in hooks else 1
        write_atomically(self._own_keys_file, str(own_keys), private=True)
        # Last in the list, because Codex ties its trust in the other hooks to their positions.
        self._replace(old, json_edit.append(text, ("hooks", self.hook.event), self.entry))

    def remove(self) -> None:
        if old := self._read():
            self._parsed(old)
            self._replace(old, self._without_ours(old))

    @property
    def _own_keys_file(self) -> Path:
        return state_folder() / OWN_KEYS.format(self.agent.lower().replace(" ", "-"))

    def _read(self) -> str | None:
        return files.read(real_path(self.path))

    def _replace(self, old: str | None, new: str) -> None:
        if new != old:
            self._parsed(new)
            files.refuse_if_unwritable(real_path(self.path))
            files.replace(real_path(self.path), old, new)

    def _parsed(self, text: str | None) -> Json:
        try:
            settings = json_edit.parse(text) if text and text.strip("\ufeff \t\r\n") else {}
        except (ValueError, RecursionError) as error:
            raise Refusal(self.path, f"is not valid JSON ({error})", "Mend it") from None
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not (isinstance(hooks, dict) and isinstance(hooks.get(self.hook.event, []), list)):
            raise Refusal(self.path, f"has hooks in a form that {self.agent} refuses", "Mend it")
        return dict(settings)

    def _entries(self, settings: Json) -> list[Any]:
        return list(settings.get("hooks", {}).get(self.hook.event, []))

    def _without_ours(self, text: str) -> str:
        entries = self._entries(self._parsed(text))
        own_keys = {"1": 1, "2": 2}.get(read_or_empty(self._own_keys_file), 0)
        for position, entry in reversed(list(enumerate(entries))):
            handlers = entry.get("hooks") if isinstance(entry, dict) else None
            ours = [_is_ours(handler) for handler in handlers] if isinstance(handlers, list) else []
            place = "hooks", self.hook.event, position
            if ours and all(ours):
                text = json_edit.remove(text, place, own_keys)
                continue
            for index in reversed(range(len(ours))):  # The user has put their own beside ours.
                text = json_edit.remove(text, (*place, "hooks", index)) if ours[index] else text
        return text


def agents_here() -> list[AgentSettings]:
    """Of the agents that have a hook, those that have been used on this machine."""
    every = (AgentSettings(agent.name, agent.hook) for agent in all_agents() if agent.hook)
    return [settings for settings in every if os.path.isdir(settings.path.parent)]  # noqa: PTH112


def hook_problems() -> list[str]:
    """Where guards will not work, and why."""
    if not (here := agents_here()):
        names = agent_names(agent.id for agent in all_agents() if agent.hook)
        return [f"Guards work only in {names}, and none of them has been used here."]
    return [f"{each.agent}: {problem}" for each in here if (problem := each.problem())]


def hook_command() -> str:
    """A repository's settings can set variables for hooks, so the command depends on none.

    It names the state folder itself, and has Python ignore PYTHONPATH and the working folder.
    """
    variables, isolated = {"SIGNKEEPER_HOME": str(state_folder())}, ["-I"]
    if Path(__file__).is_relative_to(site.getusersitepackages()):  # which -I would hide
        variables["PYTHONUSERBASE"], isolated = site.getuserbase(), ["-E", "-P"]
    python = Path(sys.executable)
    with suppress(OSError):  # One name, whichever this process was started by.
        python = usual if (usual := python.with_name("python3")).samefile(python) else python
    script = python.with_name("signkeeper")  # quicker than -m
    if "PYTHONUSERBASE" in variables:
        script = Path(site.getuserbase(), "bin/signkeeper")
    program = [str(script)] if script.is_file() else ["-m", "signkeeper.bot.cli"]
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return f"{settings} {shlex.join([str(python), *isolated, *program])} guard {_FAIL_OPEN}"


async def was_declined(ctx: Context) -> bool:
    return bool(await state.get(ctx.store.read, DECLINED))


async def remember_answer(ctx: Context, *, declined: bool) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, DECLINED, ctx.now() if declined else "")


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))
