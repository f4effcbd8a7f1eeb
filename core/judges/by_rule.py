"""Evidence for a rule that was learned on another machine, where only its words are known."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..domain.episode import FailedCall
from ..domain.finding import Finding, Kind, Sighting
from ..domain.session import Action
from ..extractors.calls.forms import skim
from ..text.negation import CODE, is_negated
from .held import held_in
from .history import History

Form = list[str]  # a program, and the words that follow it


def counted(finding: Finding, history: History) -> Finding | None:
    """The finding with this machine's sessions, or None if its rule turns down no command.

    For "Run `bun run test`, not `rtk bun run test`", a session failed if the second command
    failed in it, and otherwise held if the first one worked.
    """
    rule = finding.rule
    right, wrong, recommended = [], [], []
    for code in CODE.finditer(rule):
        forms = [form.split() for form in skim(code[0].strip("` ")).forms]
        if is_negated(rule, *code.span()):
            wrong += forms
        else:
            right += forms
            recommended.append(code[0])
    if not wrong:
        return None
    failures = [call for call in history.failures if _fit(call, wrong) > _fit(call, right)]
    evidence = tuple(Sighting(call.session, call.ref, call.at, call.error) for call in failures)
    clean = held_in(" ".join(recommended), failures, history) if recommended else ()
    return replace(finding, kind=Kind.GOTCHA, evidence=evidence, clean=clean)


def _fit(call: FailedCall, forms: Sequence[Form]) -> int:
    """The length of the longest of the forms that the call has, or 0."""
    ran = [form.split() for form in skim(call.text).forms] if call.action is Action.SHELL else []
    fitting = (form for form in forms for run in ran if form[0] == run[0] and {*form} <= {*run})
    return max(map(len, fitting), default=0)
