"""Ignored lines: sessions that had the line broke it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from ..domain.duplicates import normalised
from ..domain.finding import Sighting
from ..domain.sign import LIST_MARKER
from ..guards.lines import rules_by_line
from ..guards.matcher import Matcher
from ..guards.trial import PastSession, Trial
from ..instructions import git
from .advice import PREFERS
from .finding import Fix, Flaw, LineFinding, with_sentence
from .passages import Document, Passage
from .tree import Tree

FEWEST_SESSIONS = 2  # One slip may have been at the user's request.
_STRESSED = re.compile(r"\b(?:IMPORTANT|CRITICAL|NEVER|MUST|ALWAYS)\b")
_BLAME = re.compile(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+)[^\t]*?^committer-time (\d+)$")


class Readers:
    """Which sessions had a line: by what they recorded, or else by when the line was written."""

    def __init__(self, tree: Tree, sessions: Mapping[str, PastSession]) -> None:
        self._tree, self._sessions = tree, sessions
        self._written: dict[Document, dict[int, datetime]] = {}
        texts = {text for session in sessions.values() for text in session.instructions}
        self._words = {text: f" {normalised(text)} " for text in texts}

    def of(self, passage: Passage) -> set[str]:
        words = f" {normalised(passage.text)} "
        having = {text for text, all_words in self._words.items() if words in all_words}
        return {
            name
            for name, session in self._sessions.items()
            if (
                having & session.instructions
                if session.instructions
                else self._had(session, passage)
            )
        }

    def _had(self, session: PastSession, passage: Passage) -> bool:
        document = passage.document
        if session.agent not in document.agents or not document.always_loaded:
            return False
        if document not in self._written:
            self._written[document] = self._blame(document)
        times = self._written[document]
        is_older = all(line in times and times[line] <= session.started for line in passage.lines)
        return is_older and (document.scope == "global" or self._was_on(session, passage))

    def _was_on(self, session: PastSession, passage: Passage) -> bool:
        """A branch that is still there shows whether it has the line."""
        root = self._tree.root
        if session.branch in ("", git.current_branch(root)):
            return True
        name = git.name_in(root, passage.document.path)
        text = git.stored_text(root, f"refs/heads/{session.branch}", name)
        return text is None or normalised(passage.text) in normalised(text)

    def _blame(self, document: Document) -> dict[int, datetime]:
        """When each line got its present words. One that is not committed, when it was saved."""
        with suppress(OSError):
            saved = datetime.fromtimestamp(document.path.stat().st_mtime, UTC)
            times = dict.fromkeys(range(len(document.outline.lines)), saved)
            if name := git.name_in(self._tree.root, document.path):
                blame = self._tree.git("blame", "-w", "--line-porcelain", "--", name).text
                for commit, line, seconds in _BLAME.findall(blame):
                    if commit.strip("0"):
                        times[int(line) - 1] = min(saved, datetime.fromtimestamp(int(seconds), UTC))
            return times
        return {}


def by_trial(
    passage: Passage, matcher: Matcher, trial: Trial, readers: Readers
) -> LineFinding | None:
    if not trial.hits:
        return None
    seen = (Sighting(hit.session, hit.ref, hit.at, f"`{hit.text}`") for hit in trial.hits)
    written = rules_by_line(passage.document.text).get(passage.lines.start + 1)
    is_exact = bool(written and not written.condition and not PREFERS.search(passage.text))
    return ignored(passage, seen, readers, _stressed(passage, matcher), can_enforce=is_exact)


def ignored(
    passage: Passage,
    seen: Iterable[Sighting],
    readers: Readers,
    fix: Fix | None,
    *,
    can_enforce: bool,
) -> LineFinding | None:
    had_it = readers.of(passage)
    evidence = sorted((each for each in seen if each.session in had_it), key=lambda e: e.at)
    broken = len({each.session for each in evidence})
    if broken < FEWEST_SESSIONS:
        return None
    return LineFinding(
        kind=Flaw.IGNORED,
        passage=passage,
        line=passage.lines.start,
        why=f"It was broken in {broken} of {len(had_it)} sessions that had it.",
        fix=fix,
        exception=f"IMPORTANT: {passage.text}",
        evidence=tuple(evidence),
        sessions=len(had_it),
        can_enforce=can_enforce,
    )


def _stressed(passage: Passage, matcher: Matcher) -> Fix | None:
    """A firmer wording that still means the same, and can still be enforced."""
    if not _STRESSED.search(passage.text):
        first = passage.lines.start
        text = passage.document.outline.lines[first]
        marker = LIST_MARKER.findall(text)[0]
        return Fix(range(first, first + 1), (f"{marker}IMPORTANT: {text.removeprefix(marker)}",))
    reminder = f"Check every {'command' if matcher.commands else 'edit'} against this rule."
    return None if reminder in passage.text else with_sentence(passage, reminder)
