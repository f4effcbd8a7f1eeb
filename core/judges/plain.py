"""The plain judge, which needs no model. It words only what it can be sure of."""

from collections.abc import Callable, Iterable

from ..domain.finding import Finding
from .failures import judge_failures
from .history import History
from .statements import judge_statements

# By the name that is stored as their lessons' source.
PLAIN_JUDGES: dict[str, Callable[[History], Iterable[Finding]]] = {
    "failures": judge_failures,
    "stated": judge_statements,
}
