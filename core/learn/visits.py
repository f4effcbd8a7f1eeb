"""Splitting a session by repository, so that a lesson belongs where it was learned."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..domain.project import Checkout
from ..domain.session import Call, Message, Session
from ..extractors.calls.forms import skim
from ..instructions.git import git_folder
from ..projects import NoProject
from ..text.shell import resolve
from .locator import Locator

# A repository in one of these is a dependency of the project, and not a project of the user's.
_DEPENDENCY = re.compile(r"/(?:node_modules|\.?venv|site-packages|_?deps|\.build|\.cache)/")


def split(
    session: Session, start: Checkout | None, locator: Locator
) -> list[tuple[Checkout, Session]]:
    """The session's steps in each repository, first in the one where it began, if any.

    A step in a folder that is in no repository, such as /tmp, counts for that first one.
    """
    folders = [_folder(step) for step in session.steps]
    away = dict(_visited(set(folders) - {"", session.cwd}, start, locator))
    if not away:
        return [(start, session)] if start else []
    visited = {checkout.root: checkout for checkout in away.values()}
    tops = sorted([*away.values(), *([start] if start else [])], key=lambda c: -len(c.top))
    steps: dict[Path, list[Call | Message]] = {start.root: []} if start else {}
    for step, folder in zip(session.steps, folders, strict=True):
        checkout = away.get(folder, start)
        if isinstance(step, Call) and step.path:  # An edit counts where its file is.
            path = resolve(step.path, step.cwd)
            checkout = next((c for c in tops if f"{path}/".startswith(f"{c.top}/")), checkout)
        if checkout:
            steps.setdefault(checkout.root, []).append(step)
    parts = [(start, replace(session, steps=tuple(steps[start.root])))] if start else []
    for root, taken in steps.items():
        if root in visited:
            there = replace(session, steps=tuple(taken), cwd=visited[root].top, branch="")
            parts.append((visited[root], there))
    return parts


def _folder(step: Call | Message) -> str:
    if isinstance(step, Call) and step.command.startswith("cd "):
        entered = skim(step.command).entered
        if entered.startswith("~/"):
            return posixpath.normpath(f"{Path.home()}{entered[1:]}")
        return resolve(entered, step.cwd) if entered else step.cwd
    return step.cwd


def _visited(
    folders: set[str], start: Checkout | None, locator: Locator
) -> Iterator[tuple[str, Checkout]]:
    for folder in sorted(folders):
        # On this machine, another machine's path may hold some other repository.
        if start and start.inferred and f"{folder}/".startswith(f"{start.top}/"):
            continue
        with suppress(NoProject):
            checkout = locator.checkout(folder)
            is_other = not start or checkout.root != start.root
            if is_other and git_folder(checkout.root) and not _DEPENDENCY.search(checkout.top):
                yield folder, checkout
