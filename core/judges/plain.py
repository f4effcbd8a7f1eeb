"""The plain judge, which needs no model. It words only what it can be sure of."""

from collections.abc import Callable, Iterable

from ..domain.finding import Finding
from .failures import examine, judge_failures
from .history import History
from .statements import judge_statements, statements_in

# By the name that is stored as their lessons' source.
PLAIN_JUDGES: dict[str, Callable[[History], Iterable[Finding]]] = {
    "failures": judge_failures,
    "stated": judge_statements,
}


def fill_memo(history: History) -> None:
    """Do the part of their work that needs only one episode at a time."""
    for failure in history.failures:
        history.memo.call(examine, failure)
    for message in history.messages:
        history.memo.call(statements_in, message)
