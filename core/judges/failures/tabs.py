"""Edits that miss because the text to replace has the wrong number of tabs."""

from ...extractors.calls.forms import TABBED_EDIT
from ...extractors.calls.gather import WRONG_TABS
from .failure import Failure
from .rule import Case, Lesson, Match, Rule

# Every agent miscounts a tab now and then, so a sign pays only where that is common.
_USUAL_SHARE = 0.15


def match(failure: Failure) -> Match | None:
    return Match(failure, "tool:indent", "tabs") if failure.error == WRONG_TABS else None


def word(case: Case) -> Lesson | None:
    editing = {done.session for done in case.history.worked.by_form.get(TABBED_EDIT, ())}
    if case.sessions < _USUAL_SHARE * len(editing):
        return None
    return Lesson(
        "Tabs in edits",
        "Edits fail because the text to replace is given with the wrong indentation.",
        "Source files are indented with tabs: when editing, copy the exact tabs into the text to"
        " replace, or match one short line.",
    )


RULE = Rule(match, word, min_sessions=3, category="edit", built_in_advice=True)
