"""What an extractor is: two pure functions, with stored notes between them.

`observe` sees one session and keeps the little that matters. Notes outlive the transcript, so
`conclude` can join a failure to a fix that was found months later in another session.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..domain.finding import Finding, Note
from ..domain.session import Session

Migration = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]
N = TypeVar("N", bound=Note)


@dataclass(frozen=True)
class Extractor(Generic[N]):
    name: str
    # Raise it when `observe` changes: every transcript that is still there is then read again.
    version: int
    note: Any  # the class of its notes, or a union of tagged classes
    # The second argument is the root of the checkout that the session ran in.
    observe: Callable[[Session, str], Iterable[N]]
    # One project's notes: sessions by their start, and each session's as they were observed.
    # None for episodes, which the judges read.
    conclude: Callable[[Sequence[N]], Iterable[Finding]] | None
    # For notes whose transcripts are gone. `migrations[2]` turns a note of version 2, as JSON,
    # into any number of notes of version 3. A version that changed no field needs none.
    migrations: Mapping[int, Migration] = field(default_factory=dict)
    # Extractors of earlier releases whose notes this one takes over, each with the
    # migration of such a note to version 1 of ours.
    predecessors: Mapping[str, Migration] = field(default_factory=dict)
    settings: str = ""  # whatever else `observe` depends on; a change has transcripts read again
