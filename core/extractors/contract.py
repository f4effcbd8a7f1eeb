"""What an extractor is: two pure functions, with stored notes between them.

`observe` sees one session and keeps the little that matters. Notes outlive the transcript, so
`conclude` can join a failure to a fix that was found months later in another session.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..domain.finding import Finding, Note
from ..domain.session import Session

N = TypeVar("N", bound=Note)


@dataclass(frozen=True)
class Extractor(Generic[N]):
    name: str
    version: int  # raise it when `observe` changes: every transcript is then read again
    note: type[N]
    # The second argument is the root of the checkout that the session ran in.
    observe: Callable[[Session, str], Iterable[N]]
    # One project's notes: sessions by their start, and each session's as they were observed.
    conclude: Callable[[Sequence[N]], Iterable[Finding]]
    offers: bool = True  # false: no finding is ever `offered`, so a preview can skip it
