"""What is remembered of the editor's work on one project."""

from msgspec import Struct


class EditorLesson(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str
    rule: str
    title: str
    problem: str
    refs: tuple[str, ...]  # the episodes that the editor cited
    personal: bool = False
    lasting: bool = False  # the editor says that the person meant it to last
    sure: bool = True  # false if the editor doubts that it is worth a line: it then gets no card


class Dropped(Struct, frozen=True):
    """A lesson that is not proposed, and why."""

    rule: str
    reason: str


class EditorState(Struct, frozen=True, kw_only=True, omit_defaults=True):
    read: frozenset[str] = frozenset()  # the refs of the episodes that it has dealt with
    lessons: tuple[EditorLesson, ...] = ()
    vetoes: dict[str, str] = {}  # its reasons, by the key of the lesson
    refused: tuple[Dropped, ...] = ()  # the latest of its lessons that the gate refused
    bytes_sent: int = 0  # in the questions that it answered, less what later ones had to repeat
    failed_calls: int = 0  # in a row, with no usable answer
    typed_only: bool = False  # it was last shown only what people typed
    has_read_history: bool = False  # it has once come to the end of the episodes
