"""The plain judge, which needs no model. It words only what it can be sure of."""

from collections.abc import Callable, Iterable

from ..domain.finding import Finding
from .history import History

# By the name that is stored as their lessons' source.
PLAIN_JUDGES: dict[str, Callable[[History], Iterable[Finding]]] = {}
