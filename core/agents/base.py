"""What signkeeper needs to know about a coding agent.

To add one, write `core/agents/NAME.py` with a subclass of `Agent`, end it with
`AGENT = TheSubclass()`, and add NAME to the list in `registry.py`.
"""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..domain.session import Action, AgentId, Session
from ..transcripts.builder import SessionBuilder
from ..transcripts.steps import ToolTable, TranscriptClock
from .hooks import Hook
from .loading import (
    AGENTS_MD,
    ImportSyntax,
    WorkingFolder,
    has_content,
    with_imports,
    without_paths,
)


@dataclass(frozen=True)
class TranscriptFile:
    """An open transcript, with what is needed to turn its lines into steps."""

    path: Path
    lines: Iterable[bytes]
    clock: TranscriptClock
    tools: ToolTable

    def builder(self, *, unique_ids: bool = False) -> SessionBuilder:
        """With `unique_ids`, each id that it is given becomes a step's ref as it is."""
        return SessionBuilder(self.clock, self.tools, unique_ids=unique_ids)


class Stamp(NamedTuple):
    """What can be known of a transcript without reading it."""

    size: int  # In bytes. For a session in a database, an estimate.
    modified: int  # Nanoseconds since 1970.
    detail: str = ""  # Anything else that changes when its content does.


class SizeProblem(NamedTuple):
    problem: str  # Follows the file's name: "AGENTS.md is cut off by…".
    cure: str


class Plugin(NamedTuple):
    """signkeeper's plugin, where it is installed in an agent."""

    name: str
    project: str  # Empty if it is installed for every project.
    uninstall: list[str]  # The command, to run in that project.


class TranscriptReader(ABC):
    """Reads one format of transcript."""

    id: ClassVar[AgentId]  # Stored in the database and shown in JSON, so it never changes.
    tools: ClassVar[Mapping[Action, str]] = {}  # The names of its tools, separated by spaces.
    # Its names for the arguments `path`, `content`, `old_string` and `new_string`, if they differ.
    argument_names: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def recognises(self, record: dict[str, Any]) -> bool:
        """Whether this record, from near the start of a file, shows the file to be this format."""

    @abstractmethod
    def read(self, transcript: TranscriptFile) -> Session: ...

    def starting_folder(self, transcript: TranscriptFile) -> str:
        """The folder that the session started in, or "". It is given only the first lines."""
        return self.read(transcript).cwd


class Agent(TranscriptReader):
    """A coding agent: where its transcripts are, and which instruction files it loads."""

    name: ClassVar[str]  # As people know it.
    variables: ClassVar[tuple[str, ...]]  # The environment variables that move its folders.
    # Its transcripts, relative to each of its folders. With none, every file is tried.
    transcript_globs: ClassVar[tuple[str, ...]] = ()
    # True if it also keeps files among its transcripts that hold no conversation.
    has_other_files: ClassVar[bool] = False
    # True if a rewind deletes records. A transcript that has shrunk then replaces the longer one.
    deletes_on_rewind: ClassVar[bool] = False
    default_file: ClassVar[str] = AGENTS_MD  # Unless its settings name another.
    personal_file: ClassVar[str] = ""  # An instruction file that is never committed.
    rules_folder: ClassVar[str] = ""  # A folder of the project, whose Markdown files hold rules.
    imports: ClassVar[ImportSyntax | None] = None  # None if it leaves `@path` as it is.
    # False if it loads a subfolder's instruction file only when it is started in that folder.
    loads_subfolder_files: ClassVar[bool] = True
    hook: ClassVar[Hook | None] = None  # None if guards do not work in it.

    def installed_plugins(self) -> list[Plugin]:
        return []

    # Transcripts

    @abstractmethod
    def transcript_folders(self) -> list[Path]:
        """Where it keeps its transcripts, whether or not the folders exist."""

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        """Which of a folder's file names (in lower case) may be transcripts, besides `*.jsonl`."""
        return ()

    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        """Among its transcripts, the session's own file and then those of its subagents.

        `id_of` reads a whole file to get its session's id, so narrow the files by name first.
        """
        named = [file for file in files if session_id in "/".join(file.parts[-2:])]
        named.sort(key=lambda file: (session_id not in file.name, len(file.name)))
        return [file for file in named if id_of(file) == session_id]

    # Instruction files

    def preferred_file(self, root: Path) -> str:
        """The name of the instruction file to create for it in this project."""
        return self.default_file

    def file_names(self, root: Path) -> list[str]:
        """Every instruction file that it looks for in a folder, relative to that folder."""
        return [self.default_file]

    @abstractmethod
    def global_file(self) -> Path:
        """The user's instruction file, which it loads in every project."""

    def global_files(self) -> list[Path]:
        """That file, and any other agent's that it loads too."""
        return [self.global_file()]

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """The project's instruction files that it loads in that folder, the root's first."""
        files = working.files(self.file_names(working.root))
        return self.with_rules_and_imports(working, files)

    def with_rules_and_imports(self, working: WorkingFolder, files: list[Path]) -> list[Path]:
        files = [*files, *without_paths(self.rule_files(working))]
        return with_imports(working.root, files, self.imports) if self.imports else files

    def rule_files(self, working: WorkingFolder) -> list[Path]:
        """The files in its `rules_folder`. A sign goes to one only if a person names it."""
        return working.markdown_under(self.rules_folder) if self.rules_folder else []

    def file_hidden_by(self, path: Path, project_files: Callable[[], list[Path]]) -> Path | None:
        """A file that it loads today, and would stop loading if `path` were created."""
        before = self.loaded_files(WorkingFolder(path.parent, path.parent))
        after = self.loaded_files(WorkingFolder(path.parent, path.parent, planned_file=path))
        return next((file for file in before if file not in after and has_content(file)), None)

    def size_problem(self, root: Path, path: Path, text: str) -> SizeProblem | None:
        """If `path` began with `text`, why it would stop reading before the end of that text."""
        return None


class DatabaseAgent(Agent):
    """An agent that keeps all of its sessions in one SQLite database.

    Each session has a path of its own, `DATABASE/NAME`, and is then read like a file.
    """

    tables: ClassVar[tuple[str, ...]]  # SQLite refuses to read any other.

    @abstractmethod
    def list_sessions(self, db: sqlite3.Connection) -> dict[str, Stamp] | None:
        """By name, or None if the database is not its own. Every scan asks, so use indexes."""

    @abstractmethod
    def session_lines(self, db: sqlite3.Connection, name: str) -> Iterator[bytes]:
        """The session's rows as JSON lines, for `read`."""
