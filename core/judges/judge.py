"""Both judges together: from a project's episodes to its findings."""

import logging
from dataclasses import dataclass
from itertools import chain

from ..domain.editor_state import Dropped, EditorState
from ..domain.finding import Finding
from ..domain.lesson import EDITOR
from .editor.digest import Item, items_of
from .editor.findings import Recurrences, joined
from .gate import objection, with_safe_problem
from .history import History
from .plain import PLAIN_JUDGES

log = logging.getLogger(__name__)

RECURS = 3  # sessions


@dataclass(frozen=True)
class Judgement:
    found: dict[str, list[Finding]]  # by source; a judge that failed is left out
    dropped: list[Dropped]
    items: list[Item]
    recurrences: Recurrences

    @property
    def unexplained(self) -> int:
        """How many failures recur, and have no lesson."""
        findings = (finding for found in self.found.values() for finding in found)
        explained = {seen.ref for finding in findings for seen in finding.evidence}
        return sum(
            item.is_failure and item.has_fix and len(item.sessions) >= RECURS
            for item in self.items
            if not item.refs & explained
        )


def judge(history: History, state: EditorState) -> Judgement:
    """The editor's part comes from its stored answers, so this asks no model."""
    dropped = list(state.refused)
    plain: dict[str, list[Finding]] = {}
    for source, plain_judge in PLAIN_JUDGES.items():
        try:
            worded = (with_safe_problem(finding, history) for finding in plain_judge(history))
            checked = [(finding, objection(finding, history)) for finding in worded]
        except Exception:
            log.exception("The judge of %s failed", source)
            continue
        plain[source] = [finding for finding, reason in checked if not reason]
        dropped += [Dropped(finding.rule, reason) for finding, reason in checked if reason]
    items = items_of(history)
    recurrences = Recurrences(items, history)
    edited, changed = joined(state.lessons, [*chain(*plain.values())], recurrences)
    found = {EDITOR: edited}
    for source, findings in plain.items():
        found[source] = [new for old in findings if (new := changed.get(old.key, old))]
    for source, findings in found.items():
        found[source] = [finding for finding in findings if finding.key not in state.vetoes]
        dropped += [
            Dropped(finding.rule, f"the editor vetoed it: {state.vetoes[finding.key]}")
            for finding in findings
            if finding.key in state.vetoes
        ]
    dropped += [Dropped(f.rule, "it was seen in only one session") for f in edited if not f.offered]
    return Judgement(found, dropped, items, recurrences)
