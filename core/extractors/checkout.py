"""Paths as a teammate would write them: relative to the root of whichever checkout holds them."""

import re

from ..domain.session import Session
from ..text.shell import resolve

# `.worktrees/NAME/` inside the root, or `ROOT.worktrees/NAME/` beside it.
_WORKTREE = re.compile(r"(?:/(?:\.\w+/)?\.?|[._-]+)worktrees?/[^/]+/")
_NOT_OURS = re.compile(r"(?:^|/)(?:\.git|node_modules|\.?venv|site-packages|te?mp)/")


class CheckoutPaths:
    def __init__(self, session: Session, root: str) -> None:
        self._root = root.rstrip("/")
        # A worktree's name may hold slashes, so only the session knows where it ends.
        below = f"{session.cwd}/".removeprefix(self._root)
        self._own = f"{session.cwd if _WORKTREE.match(below) else self._root}/"
        self._known: dict[tuple[str, str], str] = {}

    def relative(self, path: str, cwd: str) -> str:
        """Empty for the root itself, and for whatever is not one of the project's own files."""
        if not path:
            return ""
        if (found := self._known.get((path, cwd))) is None:
            inside = self._inside(resolve(path, cwd))
            found = self._known[path, cwd] = "" if _NOT_OURS.search(f"{inside}/") else inside
        return found

    def _inside(self, absolute: str) -> str:
        path = f"{absolute}/"
        # Windows gives the drive's letter in either case.
        if not path.lower().startswith(self._root.lower()):
            return ""
        if self._own != f"{self._root}/" and path.startswith(self._own):
            return path[len(self._own) : -1]
        below = path[len(self._root) :]
        if worktree := _WORKTREE.match(below):
            return below[worktree.end() : -1]
        return below[1:-1] if below.startswith("/") else ""
